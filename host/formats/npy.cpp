#include "host/formats/npy.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <map>

#include "host/formats/npy_header.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 1 << 16;
constexpr std::size_t kHeaderAlignment = 64;
constexpr std::size_t kChunkElements = 1 << 14;

struct ElementType {
  std::size_t bytes;
  void (*convert)(char* raw, bool swap, std::span<float> out);
};

template <class T>
constexpr ElementType kElement{sizeof(T), [](char* raw, bool swap, std::span<float> out) {
                                 for (float& value : out) {
                                   std::array<char, sizeof(T)> bytes{};
                                   std::memcpy(bytes.data(), std::exchange(raw, raw + sizeof(T)), sizeof(T));
                                   if (swap) std::ranges::reverse(bytes);
                                   value = static_cast<float>(std::bit_cast<T>(bytes));
                                 }
                               }};

ElementType element_type(std::string_view name) {
  const std::map<std::string_view, ElementType> types{
      {"b1", kElement<std::uint8_t>},  {"u1", kElement<std::uint8_t>},  {"u2", kElement<std::uint16_t>},
      {"u4", kElement<std::uint32_t>}, {"u8", kElement<std::uint64_t>}, {"i1", kElement<std::int8_t>},
      {"i2", kElement<std::int16_t>},  {"i4", kElement<std::int32_t>},  {"i8", kElement<std::int64_t>},
      {"f2", kElement<Eigen::half>},   {"f4", kElement<float>},         {"f8", kElement<double>}};
  const auto found = types.find(name.substr(std::min(name.find_first_not_of("<>|="), name.size())));
  if (found == types.end()) {
    fail(
        "its elements have the type '{}', not a boolean, integer or float of up to 64 bits\n  save it with "
        ".astype(numpy.float32)",
        name);
  }
  return found->second;
}

std::string read_text(std::istream& in, std::size_t count) {
  std::string text(count, '\0');
  if (!in.read(text.data(), static_cast<std::streamsize>(count))) fail("it is cut off inside its header");
  return text;
}

NpyHeader read_header(std::istream& in) {
  std::string magic(kMagic.size(), '\0');
  in.read(magic.data(), static_cast<std::streamsize>(magic.size()));
  if (magic.starts_with("PK"))
    fail("it is a ZIP archive, perhaps an .npz, and not one array\n  save one with numpy.save");
  if (magic != kMagic) fail("it is not a .npy file: it does not begin with \\x93NUMPY");
  const int version = static_cast<unsigned char>(read_text(in, 2)[0]);
  if (version < 1 || version > 3) fail("it has version {} of the .npy format, and Catena reads 1 to 3", version);
  const std::string digits = read_text(in, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  if (length > kLongestHeader)
    fail("its header claims {} bytes, but the limit is {}", grouped(length), grouped(kLongestHeader));
  return parse_npy_header(read_text(in, length));
}

/// In Fortran order the first axis varies fastest.
std::vector<float> from_fortran_order(const Tensor& tensor) {
  const Dimensions& shape = tensor.shape;
  Dimensions strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  std::vector<float> ordered(tensor.data.size());
  Dimensions at(shape.size());
  Index target = 0;
  for (const float value : tensor.data) {
    ordered[target] = value;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      target += strides[axis];
      if (++at[axis] < shape[axis]) break;
      target -= strides[axis] * std::exchange(at[axis], 0);
    }
  }
  return ordered;
}

Tensor read_file(const std::filesystem::path& path, bool values) {
  std::error_code error;
  const std::uintmax_t file_bytes = std::filesystem::file_size(path, error);
  if (error) fail("{}", error.message());
  std::ifstream in{path, std::ios::binary};
  if (!in) fail("{}", std::generic_category().message(errno));
  const NpyHeader header = read_header(in);
  const ElementType type = element_type(header.type);
  const auto count = static_cast<std::size_t>(count_elements(header.shape, "its array"));
  const std::uintmax_t present = file_bytes - static_cast<std::uintmax_t>(in.tellg());
  if (present < count * type.bytes) {
    fail("it is cut off: {} needs {} bytes of data, but only {} are there", describe(header.shape),
         grouped(count * type.bytes), grouped(present));
  }
  Tensor tensor{header.shape, std::vector<float>(values ? count : 0)};
  std::vector<char> raw(kChunkElements * type.bytes);
  for (std::span<float> rest = tensor.data; !rest.empty();) {
    const std::size_t chunk = std::min(rest.size(), kChunkElements);
    if (!in.read(raw.data(), static_cast<std::streamsize>(chunk * type.bytes))) fail("it could not be read to its end");
    type.convert(raw.data(), header.type[0] == '>', rest.first(chunk));
    rest = rest.subspan(chunk);
  }
  if (header.fortran_order && !tensor.data.empty()) tensor.data = from_fortran_order(tensor);
  return tensor;
}

}  // namespace

Tensor read_npy(const std::filesystem::path& path, bool values) {
  try {
    return read_file(path, values);
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

void write_npy(std::ostream& out, const Tensor& tensor) {
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
  const std::size_t prefix = kMagic.size() + 4;
  header.append(kHeaderAlignment - 1 - (prefix + header.size()) % kHeaderAlignment, ' ').push_back('\n');
  out << kMagic << '\1' << '\0' << static_cast<char>(header.size() & 0xff) << static_cast<char>(header.size() >> 8)
      << header;
  out.write(reinterpret_cast<const char*>(tensor.data.data()),
            static_cast<std::streamsize>(tensor.data.size() * sizeof(float)));
}

}  // namespace catena

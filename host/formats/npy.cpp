#include "host/formats/npy.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>

#include "host/formats/elements.hpp"
#include "host/formats/input_file.hpp"

namespace catena {
namespace {

constexpr std::size_t kLongestHeader = 1 << 16;
constexpr std::size_t kHeaderAlignment = 64;

std::string read_text(std::istream& in, std::size_t count) {
  std::string text(count, '\0');
  if (!in.read(text.data(), static_cast<std::streamsize>(count))) fail("it is cut off inside its header");
  return text;
}

}  // namespace

NpyHeader read_npy_header(std::istream& in) {
  std::string magic(kNpyMagic.size(), '\0');
  in.read(magic.data(), static_cast<std::streamsize>(magic.size()));
  if (magic.starts_with("PK"))
    fail("it is a ZIP archive, perhaps an .npz, and not one array\n  save one with numpy.save");
  if (magic != kNpyMagic) fail("it is not a .npy file: it does not begin with \\x93NUMPY");
  const int version = static_cast<unsigned char>(read_text(in, 2)[0]);
  if (version < 1 || version > 3) fail("it has version {} of the .npy format, and Catena reads 1 to 3", version);
  const std::string digits = read_text(in, version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  if (length > kLongestHeader)
    fail("its header claims {} bytes, but the limit is {}", grouped(length), grouped(kLongestHeader));
  return parse_npy_header(read_text(in, length));
}

Tensor read_npy_values(std::istream& in, const NpyHeader& header) {
  Tensor tensor{header.shape, zeroed_floats(count_elements(header.shape, "its array"))};
  ElementType{header.type}.read(in, tensor.data);
  if (!header.fortran_order) return tensor;
  // The first axis varies fastest, so this is the transpose.
  std::ranges::reverse(tensor.shape);
  Dimensions axes(tensor.shape.size());
  std::ranges::iota(std::views::reverse(axes), 0);
  return transposed(tensor, axes);
}

Tensor read_npy(std::istream& in, std::uint64_t bytes, bool values) {
  const NpyHeader header = read_npy_header(in);
  need_bytes(header.shape, ElementType{header.type}, bytes - static_cast<std::uint64_t>(in.tellg()));
  return values ? read_npy_values(in, header) : Tensor{header.shape};
}

Tensor read_npy(const std::filesystem::path& path, bool values) {
  return about(path.string(), [&] {
    std::ifstream in = open_input(path);
    return read_npy(in, std::filesystem::file_size(path), values);
  });
}

void write_npy_header(std::ostream& out, const Dimensions& shape) {
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::size_t prefix = kNpyMagic.size() + 4;
  header.append(kHeaderAlignment - 1 - (prefix + header.size()) % kHeaderAlignment, ' ').push_back('\n');
  out << kNpyMagic << '\1' << '\0' << static_cast<char>(header.size() & 0xff) << static_cast<char>(header.size() >> 8)
      << header;
}

void write_npy_values(std::ostream& out, std::span<const float> values) {
  out.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size_bytes()));
}

void write_npy(std::ostream& out, const Tensor& tensor) {
  write_npy_header(out, tensor.shape);
  write_npy_values(out, tensor.data);
}

}  // namespace catena

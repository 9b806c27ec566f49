#include "host/formats/elements.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "sim/error.hpp"

namespace catena {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kChunkElements = 1 << 14;
constexpr Index kLargestEmpty = 1 << 24;

template <class T, bool kSwap>
void convert_all(const char* raw, std::span<float> out) {
  for (float& value : out) {
    std::array<char, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), std::exchange(raw, raw + sizeof(T)), sizeof(T));
    if constexpr (kSwap) std::ranges::reverse(bytes);
    value = static_cast<float>(std::bit_cast<T>(bytes));
  }
}

template <class T>
constexpr std::pair kElement{sizeof(T), +[](const char* raw, bool swap, std::span<float> out) {
                               (swap ? convert_all<T, true> : convert_all<T, false>)(raw, out);
                             }};

}  // namespace

ElementType::ElementType(std::string_view name) : swap_{name.starts_with('>')} {
  static const std::map<std::string_view, std::pair<std::size_t, decltype(convert_)>> kTypes{
      {"b1", kElement<std::uint8_t>},  {"u1", kElement<std::uint8_t>},  {"u2", kElement<std::uint16_t>},
      {"u4", kElement<std::uint32_t>}, {"u8", kElement<std::uint64_t>}, {"i1", kElement<std::int8_t>},
      {"i2", kElement<std::int16_t>},  {"i4", kElement<std::int32_t>},  {"i8", kElement<std::int64_t>},
      {"f2", kElement<Eigen::half>},   {"f4", kElement<float>},         {"f8", kElement<double>}};
  const auto found = kTypes.find(name.substr(std::min(name.find_first_not_of("<>|="), name.size())));
  if (found == kTypes.end()) {
    fail(
        "its elements have the type '{}', not a boolean, integer or float of up to 64 bits\n  save it with "
        ".astype(numpy.float32)",
        name);
  }
  std::tie(bytes_, convert_) = found->second;
}

void ElementType::read(std::istream& in, std::span<float> out) const {
  std::vector<char> raw(std::min(out.size(), kChunkElements) * bytes_);
  while (!out.empty()) {
    const std::size_t chunk = std::min(out.size(), kChunkElements);
    if (!in.read(raw.data(), static_cast<std::streamsize>(chunk * bytes_))) fail("it is cut off inside its data");
    convert(raw.data(), out.first(chunk));
    out = out.subspan(chunk);
  }
}

void need_bytes(const Dimensions& shape, ElementType type, std::uint64_t present) {
  const std::uint64_t needed = count_elements(shape, "its array") * type.bytes();
  // No data bounds the other axes of an empty array.
  Dimensions others = shape;
  std::erase(others, 0);
  if (needed == 0 && count_elements(others, "its array") > kLargestEmpty)
    fail("it is empty, but claims the shape {}", describe(shape));
  if (present < needed) {
    fail("it is cut off: {} needs {} bytes of data, but only {} are there", describe(shape), grouped(needed),
         grouped(present));
  }
}

}  // namespace catena

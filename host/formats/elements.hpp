#pragma once
// Numbers as files store them.

#include <istream>

#include "host/formats/tensor.hpp"

namespace catena {

/// A boolean, an integer or a float, in either byte order.
class ElementType {
 public:
  /// `name` is NumPy's, such as "<f4" or "u1". Throws an Error for any other kind of type.
  explicit ElementType(std::string_view name);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// `raw` has bytes() for each element of `out`.
  void convert(const char* raw, std::span<float> out) const { convert_(raw, swap_, out); }
  /// Throws an Error if the stream ends first.
  void read(std::istream& in, std::span<float> out) const;

 private:
  std::size_t bytes_;
  bool swap_;
  void (*convert_)(const char* raw, bool swap, std::span<float> out);
};

/// Throws an Error unless `present` bytes hold a tensor of this shape.
void need_bytes(const Dimensions& shape, ElementType type, std::uint64_t present);

}  // namespace catena

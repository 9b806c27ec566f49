#pragma once
// What the kernels compute. Tensors are float32, dense and row-major.

#include <array>
#include <cstdint>
#include <span>

namespace catena {

using Index = std::int64_t;

/// No tensor, padded or not, has more elements than this (16 GiB).
inline constexpr Index kMostElements = Index{1} << 32;

constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

/// The product of `sizes`. Throws an Error that names `what` if it is above kMostElements.
Index count_elements(std::span<const Index> sizes, const char* what);

struct Size2 {
  Index height = 1;
  Index width = 1;

  [[nodiscard]] Index area() const { return height * width; }
  bool operator==(const Size2&) const = default;
};

/// A cross-correlation of NCHW input with OIHW weights, padded with zeros on every side.
struct ConvShape {
  Index batch = 1;
  Index channels = 1;
  Size2 image;
  Index filters = 1;
  Size2 kernel;
  Size2 stride;
  Size2 pad{0, 0};
  Size2 dilation;
  Index groups = 1;
  bool bias = false;

  [[nodiscard]] Size2 padded() const { return {image.height + 2 * pad.height, image.width + 2 * pad.width}; }
  /// The input that one output pixel spans.
  [[nodiscard]] Size2 reach() const {
    return {(kernel.height - 1) * dilation.height + 1, (kernel.width - 1) * dilation.width + 1};
  }
  [[nodiscard]] Size2 output() const {
    return {(padded().height - reach().height) / stride.height + 1,
            (padded().width - reach().width) / stride.width + 1};
  }
  /// The products in one output's sum.
  [[nodiscard]] Index terms() const { return channels / groups * kernel.area(); }
  [[nodiscard]] Index input_size() const { return batch * channels * image.area(); }
  [[nodiscard]] Index output_size() const { return batch * filters * output().area(); }
  [[nodiscard]] std::uint64_t macs() const { return static_cast<std::uint64_t>(output_size()) * terms(); }
};

/// C[rows][columns] = A[rows][depth] × B[depth][columns].
struct MatmulShape {
  Index rows = 1;
  Index depth = 1;
  Index columns = 1;

  [[nodiscard]] std::uint64_t macs() const { return static_cast<std::uint64_t>(rows * columns) * depth; }
};

/// A kernel's tensors. They may all be empty for a run without values.
struct Operands {
  std::span<const float> first;   ///< the input, or A
  std::span<const float> second;  ///< the weights, or B
  std::span<const float> bias;
  std::span<float> output;
};

/// Each throws an Error that says what does not fit.
void validate(const ConvShape& shape);
void validate(const MatmulShape& shape);
void validate(const ConvShape& shape, const Operands& operands);
void validate(const MatmulShape& shape, const Operands& operands);

}  // namespace catena

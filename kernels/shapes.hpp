#pragma once
// What the kernels compute. Tensors are float32, dense and row-major.

#include <array>
#include <cstdint>
#include <limits>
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
  bool relu = false;
  Size2 extra_pad{0, 0};  ///< at the bottom and right, beyond `pad`; from -pad upwards

  [[nodiscard]] Size2 pad_after() const { return {pad.height + extra_pad.height, pad.width + extra_pad.width}; }
  [[nodiscard]] Size2 padded() const {
    return {pad.height + image.height + pad_after().height, pad.width + image.width + pad_after().width};
  }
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
  bool operator==(const ConvShape&) const = default;
};

/// C[rows][columns] = A[rows][depth] × B[depth][columns], and with `bias` and `relu` a linear layer.
struct MatmulShape {
  Index rows = 1;
  Index depth = 1;
  Index columns = 1;
  bool binary = false;  ///< multiplies the signs, with zero as +1. B counts as a layer's weights.
  bool bias = false;    ///< one for each column
  bool relu = false;
  bool weights = false;  ///< B is a layer's weights, so packing it is one-time

  [[nodiscard]] std::uint64_t macs() const { return static_cast<std::uint64_t>(rows * columns) * depth; }
  bool operator==(const MatmulShape&) const = default;
};

/// The maximum or mean of each window of each plane. Padding never wins a maximum, and counts as zeros in a mean.
struct PoolShape {
  enum class Kind : std::uint8_t { kMax, kAverage };
  Kind kind = Kind::kMax;
  Index planes = 1;  ///< batch × channels
  Size2 image;
  Size2 window;
  Size2 stride;
  Size2 pad{0, 0};
  bool ceil = false;      ///< adds a last window that hangs over the edge, if it begins before the image ends
  Size2 extra_pad{0, 0};  ///< as in a ConvShape

  /// The depthwise convolution with the same windows, without `ceil`.
  [[nodiscard]] ConvShape as_conv() const {
    return {1, planes, image, planes, window, stride, pad, {}, planes, false, false, extra_pad};
  }
  [[nodiscard]] Size2 output() const;
  bool operator==(const PoolShape&) const = default;
};

/// max(first, 0), or first + second.
struct ElementwiseShape {
  enum class Kind : std::uint8_t { kRelu, kAdd };
  Kind kind = Kind::kRelu;
  Index size = 1;
  bool relu = false;                                       ///< after an add
  float ceiling = std::numeric_limits<float>::infinity();  ///< of a ReLU's results, as the 6 of ReLU6

  [[nodiscard]] bool rectifies() const { return relu || kind == Kind::kRelu; }
  [[nodiscard]] bool clips() const { return ceiling != std::numeric_limits<float>::infinity(); }
  bool operator==(const ElementwiseShape&) const = default;
};

/// input × weights[channel] + bias[channel], as in a batch norm: a depthwise 1×1 convolution.
constexpr ConvShape scale_and_shift(Index batch, Index channels, Size2 image, bool relu = false) {
  return {batch, channels, image, channels, {}, {}, {0, 0}, {}, channels, true, relu};
}

/// A kernel's tensors. They may all be empty for a run without values.
struct Operands {
  std::span<const float> first;   ///< the input, or A
  std::span<const float> second;  ///< the weights, or B
  std::span<const float> bias;
  std::span<float> output;
};

/// The elements of each of the Operands.
struct TensorSizes {
  Index first = 0;
  Index second = 0;
  Index bias = 0;
  Index output = 0;
};

TensorSizes tensor_sizes(const ConvShape& shape);
TensorSizes tensor_sizes(const MatmulShape& shape);
TensorSizes tensor_sizes(const PoolShape& shape);
TensorSizes tensor_sizes(const ElementwiseShape& shape);

/// Each throws an Error that says what does not fit.
void validate(const ConvShape& shape);
void validate(const MatmulShape& shape);
void validate(const PoolShape& shape);
void validate(const ElementwiseShape& shape);
void validate(const TensorSizes& sizes, const Operands& operands);

template <class Shape>
void validate(const Shape& shape, const Operands& operands) {
  validate(shape);
  validate(tensor_sizes(shape), operands);
}

}  // namespace catena

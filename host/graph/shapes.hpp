#pragma once
// What shape each operator gives, and the kernel that it amounts to.

#include "host/graph/operations.hpp"

namespace catena {

inline constexpr std::size_t kMostAxes = 8;

/// Throws an Error that says what the operator expected.
Dimensions output_shape(const Operation& operation, std::span<const Dimensions> inputs);

ConvShape kernel_shape(const op::Conv& conv, const Dimensions& input, Index samples = 1);
MatmulShape kernel_shape(const op::Linear& linear, const Dimensions& input, Index samples = 1);
/// Without the pool's dilation, which no kernel has.
PoolShape kernel_shape(const op::Pool& pool, const Dimensions& input, Index samples = 1);

/// For each output pixel of a mean, how many values its window counts.
std::vector<float> window_counts(const op::Pool& pool, Size2 image, Size2 output);

/// Which index of the input an index of a padded axis reads; −1 for the constant.
Index pad_source(op::Pad::Mode mode, Index index, Index size);

/// `shape` with sizes of 1 in front, to make `axes` in all.
Dimensions widened(Dimensions shape, std::size_t axes);

/// A model's input shape, with each size of −1 taken from the last axes of the data, whose channels may come first or
/// last. An open batch axis becomes 1.
Dimensions settled(Dimensions declared, const Dimensions& data);

/// The elements before an axis, along it and after it.
struct Around {
  Index outer;
  Index along;
  Index inner;
};
Around around(const Dimensions& shape, Index axis, Index samples = 1);

}  // namespace catena

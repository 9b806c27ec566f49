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

/// The elements before an axis, along it and after it.
struct Around {
  Index outer;
  Index along;
  Index inner;
};
Around around(const Dimensions& shape, Index axis, Index samples = 1);

}  // namespace catena

#pragma once
// The algebra on weights by which one operator becomes part of another.

#include "host/graph/operations.hpp"

namespace catena {

/// The first operator and then `after`, as one.
op::Conv folded(const op::Conv& conv, const op::ScaleShift& after);
op::Linear folded(const op::Linear& linear, const op::ScaleShift& after);
op::ScaleShift folded(const op::ScaleShift& first, const op::ScaleShift& after);

/// Weights that are signs or whole numbers give exact sums, whose ties a folded scale would break. They take only a
/// shift.
bool may_fold(const op::ScaleShift& after, const Tensor& weights, bool binary);

/// Adds zeros around an image to the window's own. False, and no change, for any other padding.
bool fold(const op::Pad& before, op::Window& window);

/// The sign of `scale`'s result, with zero as +1.
op::Threshold threshold_of(const op::ScaleShift& scale);

/// Arithmetic between a value of `shape` and a constant that varies along axis 1 at most. Nothing for any other.
std::optional<op::ScaleShift> as_scale(const op::Arithmetic& arithmetic, const Tensor& constant, bool value_first,
                                       const Dimensions& shape);

/// What `scale` multiplies everything by, if that is all that it does; otherwise 0.
float common_factor(const op::ScaleShift& scale);

/// If each output's weights have one magnitude: what is left to do after the product of the signs, for inputs of
/// ±`size`.
std::optional<op::ScaleShift> beside_signs(const op::Linear& linear, float size);

/// A linear layer's weights for the input as it was before a transpose to `shape`, which keeps axis 0 in place.
Weights rows_before(const op::Transpose& transpose, const Dimensions& shape, const Tensor& weights);

}  // namespace catena

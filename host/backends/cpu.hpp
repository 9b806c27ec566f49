#pragma once
// The operators on the host's own processor: the `cpu` backend, the layers that the array cannot run, and constants.

#include "host/backends/layer.hpp"

namespace catena {

/// With the bias, but without signs or ReLU.
void bare_product(const ConvShape& shape, const Operands& operands);
void bare_product(const MatmulShape& shape, const Operands& operands);

/// Zero counts as +1.
std::vector<float> signs_of(std::span<const float> values);
/// A NaN passes.
void apply_relu(std::span<float> values);

void evaluate(const Layer& layer);
/// The result of an operation on constants. Throws an Error if the shapes do not fit.
Tensor evaluate(const Operation& operation, const std::vector<Weights>& inputs);

}  // namespace catena

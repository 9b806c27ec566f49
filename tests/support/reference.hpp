#pragma once
// The kernels as their definitions, in float64.

#include <vector>

#include "kernels/run.hpp"

namespace catena::test {

std::vector<double> reference(const ConvShape& shape, const Operands& operands);
std::vector<double> reference(const MatmulShape& shape, const Operands& operands);

/// The largest difference over the reference's largest magnitude; infinite if there is a NaN.
double relative_error(std::span<const float> values, std::span<const double> expected);

/// Seeded random tensors for a shape. The output starts as NaNs, so that an element left unwritten shows.
struct Tensors {
  explicit Tensors(const ConvShape& shape);
  explicit Tensors(const MatmulShape& shape);

  Operands operands() { return {first, second, bias, output}; }

  std::vector<float> first, second, bias, output;
};

}  // namespace catena::test

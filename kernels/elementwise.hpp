#pragma once

#include "kernels/plan.hpp"

namespace catena {

/// The plans worth costing for ReLU or add: eight floats an iteration, with and without overlap, on few or many chips.
std::vector<std::unique_ptr<Plan>> elementwise_plans(const ElementwiseShape& shape, const Machine& machine);
/// Plans that apply ReLU to the output of a kernel with these tensors, where it lies.
std::vector<std::unique_ptr<Plan>> relu_stages(const TensorSizes& tensors, const Machine& machine);

}  // namespace catena

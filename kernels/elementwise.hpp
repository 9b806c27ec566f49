#pragma once

#include "kernels/plan.hpp"

namespace catena {

/// The plans worth costing for ReLU or add: eight floats an iteration, with and without overlap, on few or many chips.
std::vector<std::unique_ptr<Plan>> elementwise_plans(const ElementwiseShape& shape, const Machine& machine);

}  // namespace catena

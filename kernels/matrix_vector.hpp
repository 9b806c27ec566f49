#pragma once

#include "kernels/plan.hpp"

namespace catena {

/// Plans for a product with one column, which read A where it lies.
std::vector<std::unique_ptr<Plan>> matrix_vector_plans(const MatmulShape& shape, const Machine& machine);

}  // namespace catena

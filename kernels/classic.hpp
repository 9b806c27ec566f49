#pragma once
// The hand mappings that IMAX's authors published, made to take any size. docs/kernels.md draws them.

#include "kernels/run.hpp"

namespace catena {

/// One filter tap in each row, one filter in each column, and further filters on further chips.
std::unique_ptr<Plan> classic_plan(const ConvShape& shape, const Machine& machine);

/// One line of B in each row, eight columns of C in each iteration, and further lines of C on further chips.
std::unique_ptr<Plan> classic_plan(const MatmulShape& shape, const Machine& machine);

}  // namespace catena

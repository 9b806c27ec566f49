#pragma once

#include "kernels/tiling.hpp"

namespace catena {

/// The few tilings with the fewest estimated cycles, best first. None if the machine is too small.
/// It need not find any that take more cycles than `limit`.
std::vector<Tiling> search_tilings(const Problem& problem, const Machine& machine, double limit);

}  // namespace catena

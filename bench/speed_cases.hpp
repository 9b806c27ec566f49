#pragma once

#include <string>
#include <vector>

#include "kernels/planner.hpp"

namespace catena {

struct SpeedCase {
  std::string name;
  Kernel kernel;
};

/// Well-known layers, of every family of kernels.
std::vector<SpeedCase> fixed_cases();
/// A small and a large shape of each family.
std::vector<SpeedCase> drawn_cases(std::uint32_t seed);

}  // namespace catena

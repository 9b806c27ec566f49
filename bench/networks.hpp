#pragma once

#include <string>
#include <vector>

#include "kernels/planner.hpp"

namespace catena {

struct Layer {
  std::string name;
  Kernel kernel;
  int count = 1;  ///< how often the network has it
};

struct Network {
  std::string name;
  std::vector<Layer> layers;
};

/// The layers of some well-known networks, as their papers define them.
std::vector<Network> networks(Index batch);

}  // namespace catena

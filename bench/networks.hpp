#pragma once

#include <string>
#include <vector>

#include "kernels/planner.hpp"

namespace catena {

struct ListedLayer {
  std::string name;
  Kernel kernel;
  int count = 1;  ///< how often the network has it
};

struct ListedNetwork {
  std::string name;
  std::vector<ListedLayer> layers;
};

/// The layers of some well-known networks, as their papers define them.
std::vector<ListedNetwork> networks(Index batch);

}  // namespace catena

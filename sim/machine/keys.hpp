#pragma once

#include <string>
#include <variant>
#include <vector>

#include "sim/machine/machine.hpp"

namespace catena {

/// One key of a machine file, bound to its field.
struct MachineKey {
  std::string name;  ///< dotted, such as "host.warm.load"
  std::variant<std::string*, int*, double*> field;
  double least = 0;
  double most = 1e9;
};

/// The keys in the order of a file.
std::vector<MachineKey> keys_of(Machine& machine);

}  // namespace catena

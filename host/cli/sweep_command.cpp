#include "host/cli/command.hpp"

namespace catena {

Command add_sweep(CLI::App& /*app*/) { return {}; }

}  // namespace catena

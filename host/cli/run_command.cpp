#include "host/cli/command.hpp"

namespace catena {

Command add_run(CLI::App& /*app*/) { return {}; }

}  // namespace catena

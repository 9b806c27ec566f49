#include "host/cli/command.hpp"

namespace catena {

Command add_why(CLI::App& /*app*/) { return {}; }

}  // namespace catena

#include "host/cli/command.hpp"

namespace catena {

Command add_inspect(CLI::App& /*app*/) { return {}; }

}  // namespace catena

#pragma once

#include <functional>

namespace CLI {
class App;
}

namespace catena {

/// A subcommand that has been added to the command line.
struct Command {
  const CLI::App* options;
  std::function<int()> run;  ///< once the options are parsed; returns the exit status
};

Command add_conv(CLI::App& app);
Command add_matmul(CLI::App& app);
Command add_machines(CLI::App& app);
Command add_run(CLI::App& app);
Command add_inspect(CLI::App& app);
Command add_sweep(CLI::App& app);

}  // namespace catena

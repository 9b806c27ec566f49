#pragma once

#include "host/options/simulation_options.hpp"
#include "sim/trace/events.hpp"

namespace catena {

/// The --trace-… options, parsed. They serve every format.
struct ChosenWindow : TraceWindow {
  explicit ChosenWindow(const SimulationOptions& options);

  std::string layer;  ///< or region; empty for all
  int lane;
  bool launches_given;  ///< else each format has a default of its own
};

}  // namespace catena

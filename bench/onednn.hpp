#pragma once

#include <functional>

#include "host/backends/backend.hpp"

namespace catena {

/// The yardstick: oneDNN's kernel for a workload, on tensors already in the layouts that it prefers.
struct Yardstick {
  std::function<void()> run;
  /// Copies the last run's result to the operands' output.
  std::function<void()> fetch;
};

Yardstick onednn(const Workload& workload, const Operands& operands);

}  // namespace catena

#pragma once

#include <functional>

#include "kernels/planner.hpp"

namespace catena {

/// The yardstick: oneDNN's kernel for a shape, on tensors already in the layouts that it prefers.
struct Yardstick {
  std::function<void()> run;
  /// Copies the last run's result to the operands' output.
  std::function<void()> fetch;
};

/// A binary product is computed as a float one.
Yardstick onednn(const Kernel& kernel, const Operands& operands);

}  // namespace catena

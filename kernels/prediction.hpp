#pragma once

#include "kernels/plan.hpp"

namespace catena {

/// Cycles. The three resources work side by side in part, so they add up to `total` or more.
struct Prediction {
  double total = 0;
  double compute = 0;
  double transfer = 0;
  double host = 0;  ///< the driver's code, register writes and packing

  void add(const Script& script, double times = 1);
};

/// What a run of the plan will cost. It puts about `samples` launches, and at least one of each kind, through the
/// driver and the cost functions, so its own time does not grow with the tensors.
Prediction predict(const Plan& plan, const Machine& machine, Index samples = 1000);

}  // namespace catena

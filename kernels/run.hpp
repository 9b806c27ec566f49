#pragma once

#include "kernels/staging.hpp"
#include "sim/device/device.hpp"

namespace catena {

struct RunOptions {
  bool values = true;
  int threads = 1;  ///< never changes a bit or a cycle
  EngineKind engine = EngineKind::kVector;
  Tracer* trace = nullptr;
  const PackedWeights* weights = nullptr;  ///< from pack_weights(); without them, each run packs the weights again
  std::function<void()> poll;              ///< called before each launch, on any thread; it may throw to stop the run
  Scratch* scratch = nullptr;              ///< spares a series of runs the cost of fresh memory
};

struct Outcome {
  Counters counters;  ///< with several lanes, the cycles of the slowest and the traffic of all
  std::uint64_t setup_cycles = 0;
  int threads = 0;  ///< that computed values
  HazardLog hazards;
};

/// The cores that this process may use.
int available_threads();

Outcome run(const Plan& plan, const Machine& machine, const Operands& operands, const RunOptions& options = {});

}  // namespace catena

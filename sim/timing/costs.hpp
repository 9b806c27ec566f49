#pragma once
// How long each thing takes, as pure functions in array cycles. The platform decides what overlaps with what.

#include <vector>

#include "sim/memory/driver.hpp"
#include "sim/timing/counters.hpp"

namespace catena {

inline constexpr int kCyclesPerIteration = kColumns;  ///< a unit serves its columns in turn
inline constexpr int kCyclesPerRow = 8;

/// Work that the host does on data: padding, packing, or an operator that the array cannot run.
struct HostWork {
  std::uint64_t bytes = 0;  ///< read and written
  std::uint64_t operations = 0;
};

double execution_cycles(const Program& program, std::uint64_t iterations);
double transfer_cycles(const Machine& machine, int chips, const Transfer& transfer);
double host_cycles(const Machine& machine, HostWork work);

/// One thing that the host does. It does them in order.
struct Step {
  enum class Action : std::uint8_t {
    kWork,      ///< runs its own code for `cycles`
    kTransfer,  ///< starts the DMA engine, which needs `cycles`, and waits for it
    kStart,     ///< starts the array, which needs `cycles`, and goes on
    kAwait,     ///< waits for the array
  };
  Action action = Action::kWork;
  Phase phase = Phase::kHost;
  double cycles = 0;
  Transfer transfer;
};
using Script = std::vector<Step>;

void add_launch(Script& script, const Machine& machine, const Launch& launch, const Schedule& schedule);
void add_drain(Script& script, const Machine& machine, int chips, const Schedule& schedule);

}  // namespace catena

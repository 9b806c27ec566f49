#pragma once
// Area and energy, scaled from one published chip. They are estimates, and every report calls them so.
// Each is absent where the machine has no such figure.

#include <optional>

#include "sim/machine/machine.hpp"

namespace catena {

/// The size of all the machine's chips, in chips like the reference.
inline double reference_chips(const Machine& machine) {
  const ReferenceChip& chip = machine.reference;
  const double unit = 1 - chip.memory_share + chip.memory_share * machine.lmm_kib / chip.lmm_kib;
  return unit * machine.units / chip.units * machine.chips * machine.lanes;
}

inline std::optional<double> estimated_mm2(const Machine& machine) {
  if (machine.reference.mm2 == 0) return {};
  return machine.reference.mm2 * reference_chips(machine);
}

/// Every chip draws its full power in every cycle. The host and its memory are left out.
inline std::optional<double> estimated_joules(const Machine& machine, std::uint64_t cycles) {
  const ReferenceChip& chip = machine.reference;
  if (chip.watts == 0) return {};
  return chip.watts / (chip.clock_mhz * 1e6) * reference_chips(machine) * static_cast<double>(cycles);
}

}  // namespace catena

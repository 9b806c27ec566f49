#pragma once

#include <cmath>
#include <span>

#include "sim/timing/costs.hpp"

namespace catena {

/// The platform counts time in ticks, so that the costs' fractions of a cycle add up exactly.
inline constexpr std::uint64_t kTicksPerCycle = 100;
inline std::uint64_t to_ticks(double cycles) { return std::llround(cycles * kTicksPerCycle); }
constexpr std::uint64_t to_cycles(std::uint64_t ticks) { return (ticks + kTicksPerCycle / 2) / kTicksPerCycle; }

/// Time in ticks.
struct Elapsed {
  std::array<std::uint64_t, kPhaseNames.size()> phases{};
  std::uint64_t array_busy = 0;
  std::uint64_t dma_busy = 0;
  std::span<std::uint64_t> steps;  ///< if not empty, it is given how long the host spends in each step of the script
};

/// Where scripts take their time.
class Platform {
 public:
  Platform() = default;
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  virtual ~Platform() = default;

  /// Returns when the script has ended, with its time added to `elapsed`.
  virtual void follow(std::span<const Step> script, Elapsed& elapsed) = 0;
};

/// The process's one SystemC platform, which elaborates when it gets its first script. Any thread may use it.
Platform& hidden_platform();

}  // namespace catena

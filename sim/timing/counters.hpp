#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <numeric>
#include <string_view>

namespace catena {

/// Where the time goes. `kHost` is the host's work between launches; the others are the phases of a launch.
enum class Phase : std::uint8_t { kConf, kRegv, kRange, kLoad, kExec, kDrain, kHost };
inline constexpr std::array<std::string_view, 7> kPhaseNames{"conf", "regv", "range", "load", "exec", "drain", "host"};

/// What a device has done. Cycles are array clocks.
struct Counters {
  std::array<std::uint64_t, kPhaseNames.size()> cycles{};
  std::uint64_t array_busy = 0;  ///< cycles in which the array executed
  std::uint64_t dma_busy = 0;    ///< cycles in which a transfer ran, under execution or not
  std::uint64_t launches = 0;
  std::uint64_t bytes_loaded = 0;
  std::uint64_t bytes_drained = 0;
  std::uint64_t transfers_loaded = 0;
  std::uint64_t transfers_drained = 0;

  std::uint64_t operator[](Phase phase) const { return cycles[static_cast<std::size_t>(phase)]; }
  [[nodiscard]] std::uint64_t total() const { return std::accumulate(cycles.begin(), cycles.end(), std::uint64_t{0}); }
  bool operator==(const Counters&) const = default;

  Counters& operator+=(const Counters& other) { return combine(other, std::plus{}); }
  Counters& operator-=(const Counters& other) { return combine(other, std::minus{}); }

 private:
  template <class Combine>
  Counters& combine(const Counters& other, Combine both) {
    for (std::size_t phase = 0; phase < cycles.size(); ++phase)
      cycles[phase] = both(cycles[phase], other.cycles[phase]);
    for (const auto count : {&Counters::array_busy, &Counters::dma_busy, &Counters::launches, &Counters::bytes_loaded,
                             &Counters::bytes_drained, &Counters::transfers_loaded, &Counters::transfers_drained}) {
      this->*count = both(this->*count, other.*count);
    }
    return *this;
  }
};

}  // namespace catena

#pragma once

#include <chrono>
#include <deque>
#include <mutex>

#include "host/cc/runtime/process_memory.hpp"
#include "host/cc/runtime/summary.hpp"
#include "host/trace/recording.hpp"
#include "sim/device/device.hpp"

namespace catena::cc {

inline constexpr int kMostLanes = 8;

/// A region as the compiler left it in the program.
struct RegionSource {
  const char* text;
  int units;  ///< 0 if any depth will do
  int chips;
  bool lanes;  ///< built for EMAX7
  ProgramPtr program;
};

/// A lane's timers, which live in the program: ARM, DRAIN, CONF, REGV, RANGE, LOAD, EXEC and their total.
struct Timers {
  std::uint64_t* totals = nullptr;
  std::uint64_t* reading = nullptr;
  bool csim = false;  ///< they count the host's cycles, as under the authors' simulator, and not nanoseconds
};

/// Everything that a program built by `catena cc` has of the machine. Each lane may be used by its own thread.
class Session {
 public:
  /// Reads CATENA_OPTS. The machine is settled on first use, when every region is known.
  Session();

  RegionSource* add_region(RegionSource region);
  const Machine& machine();
  /// How many lanes a program that asks for `wanted` gets.
  int open_lanes(int wanted);

  void launch(RegionSource& region, int lane, std::uint64_t outer, std::uint64_t inner, const std::uint64_t* slots);
  void drain(int lane);
  void watch(int lane, Timers timers, bool reset);
  /// Modelled time as `timers` would count it.
  std::uint64_t now(int lane, bool csim);

  /// Prints the summary and writes the files. Returns whether a check failed. Lanes stay locked, as the process ends.
  bool finish(bool interrupted);

 private:
  using Clock = std::chrono::steady_clock;

  struct Lane {
    std::mutex mutex;
    std::optional<Device> device;
    std::optional<Launch> launch;
    Timers timers;
    Counters counted;  ///< what the timers hold
    Clock::duration busy{};
    Clock::time_point last_use;
    std::map<const Program*, std::uint64_t> iterations;
  };

  template <class Work>
  void use(int lane, Work work);
  void settle_machine();
  [[nodiscard]] bool is_set(std::string_view key) const;
  const ProgramPtr& program_of(RegionSource& region);
  [[nodiscard]] std::uint64_t timer_units(std::uint64_t cycles, bool csim) const;
  void update_timers(Lane& lane) const;

  SimulationOptions options_;
  Recording recording_{options_};
  Clock::time_point start_ = Clock::now();
  ProcessMemory memory_;
  std::mutex mutex_;  ///< for the regions
  std::deque<RegionSource> regions_;
  Clock::duration translating_{};
  std::once_flag settled_;
  Machine machine_;
  std::array<Lane, kMostLanes> lanes_;
};

}  // namespace catena::cc

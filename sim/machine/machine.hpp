#pragma once

#include <cstdint>
#include <string>

namespace catena {

/// What the host's driver code spends on one launch. A `descriptor` is a range that it examines in that phase.
struct LaunchCosts {
  double drain = 0;
  double drain_descriptor = 0;
  double drain_transfer = 0;
  double final_drain = 0;  ///< an explicit drain, in place of `drain` and `drain_descriptor`
  double final_drain_transfer = 0;
  double conf = 0;
  double conf_descriptor = 0;
  double conf_least = 0;
  double register_word = 0;
  double register_chip_word = 0;  ///< on top, for a word that differs by chip
  double range = 0;
  double range_word = 0;
  double range_descriptor = 0;
  double load = 0;
  double load_descriptor = 0;
  double chip_descriptor = 0;  ///< on top, for a loaded range that differs by chip
  double load_transfer = 0;
  double exec = 0;
};

struct HostModel {
  LaunchCosts cold;  ///< a program's first launch, and its first explicit drain
  LaunchCosts warm;
  double second_launch = 0;  ///< the first visit to the drain code
  double shift = 0;
  double overlap_word = 0;
  double overlap_descriptor = 0;
  double between = 0;  ///< the program's own pointer arithmetic
  double between_descriptor = 0;
  double bytes_per_cycle = 0;  ///< packing
  double operation = 0;
};

/// The path between the host and the chips. A beat is 32 bytes. Each `serial_` cost is divided by `lanes`.
struct LinkModel {
  int lanes = 1;
  double load_beat = 0;
  double drain_beat = 0;
  double load_latency = 0;
  double drain_latency = 0;
  double serial_load_beat = 0;
  double serial_drain_beat = 0;
  double serial_word = 0;  ///< one register write

  /// Whether a beat takes just one cycle.
  [[nodiscard]] bool ideal() const { return load_beat + drain_beat + serial_load_beat + serial_drain_beat <= 2; }
};

/// A chip whose area and power are published, from which estimates.hpp scales. A figure of 0 is unknown.
struct ReferenceChip {
  double mm2 = 0;
  double watts = 0;
  double clock_mhz = 900;
  int units = 64;
  int lmm_kib = 64;
  double memory_share = 0.5;  ///< of area and power, the part that grows with local memory
};

/// A machine, as a plain value. docs/machines.md describes each key.
struct Machine {
  std::string name;
  std::string description;
  int chips = 1;
  int lanes = 1;
  int units = 64;
  int lmm_kib = 128;
  double clock_mhz = 150;
  int driver = 2024;
  /// The clock in whose cycles the host's and the link's costs are given; 0 if they follow the array's.
  double cost_clock_mhz = 0;
  LinkModel link;
  HostModel host;
  ReferenceChip reference;

  [[nodiscard]] std::uint32_t lmm_bytes() const { return static_cast<std::uint32_t>(lmm_kib) * 1024; }
  /// Float multiply-adds a cycle: each unit does two.
  [[nodiscard]] double peak_macs() const { return 2.0 * units * chips * lanes; }
  [[nodiscard]] double seconds(std::uint64_t cycles) const { return static_cast<double>(cycles) / (clock_mhz * 1e6); }
};

}  // namespace catena

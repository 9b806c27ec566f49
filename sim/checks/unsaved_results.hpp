#pragma once

#include <list>

#include "sim/checks/hazard.hpp"
#include "sim/memory/array_memory.hpp"

namespace catena {

/// Follows each stored range from its first store until it is safe in host memory.
class UnsavedResults {
 public:
  UnsavedResults(ArrayMemory& memory, HazardLog& log) : memory_{memory}, log_{log} {}

  /// An area is about to be stored to. `as_in_host` if it has just been fetched, and `covered` if every byte will be
  /// written. Returns where the engine must mark the bytes that it writes, or null if that does not matter.
  std::byte* expect_stores(const Area& area, int chip, Interval range, ConstBytes window, bool as_in_host,
                           bool covered);

  /// Whether this range's latest values are in this very area.
  [[nodiscard]] bool holds(const Area& area, int chip, Interval range);
  /// Whether an earlier launch's results for some of `range` are still in the array.
  [[nodiscard]] bool overlaps(Interval range) const;
  /// Lays those results over `bytes`, a copy of `range`.
  void overlay(Interval range, Bytes bytes) const;

  void before_load(const Program& program, const std::vector<Share>& shares);
  void before_write_back(const Program& program, const std::vector<Share>& shares, bool running);
  /// Results that the launch neither saved nor kept are lost.
  void end_launch();
  /// All results are lost, for this reason.
  void abandon(HazardKind reason);

 private:
  struct Entry {
    const Area* area;
    LocalMemory* memory;
    Interval range;
    Block host;     ///< what host memory held when the first store came, if a check may need that
    Block written;  ///< 0xff for each byte stored to; empty if all were, or if the rest equal the host's
    std::uint64_t first_launch;
    std::uint64_t last_launch;
  };

  [[nodiscard]] bool lies_in(const Entry& entry, const Area& area, int chip);
  bool check_answers(const Program& program, const std::vector<Share>& shares);
  void check_saved(const Entry& entry, Interval part, ConstBytes local);
  void report_lost(const Entry& entry, HazardKind reason);
  [[nodiscard]] std::vector<std::byte> host_copy(Interval range) const;

  ArrayMemory& memory_;
  HazardLog& log_;
  std::list<Entry> entries_;
  std::uint64_t launch_ = 0;
};

}  // namespace catena

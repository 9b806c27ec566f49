#pragma once

#include "host/trace/journal.hpp"

namespace catena::cc {

/// What one region did on one lane.
struct RegionTotals {
  ProgramPtr program;
  int lane = 0;
  Counters counters;
  std::uint64_t iterations = 0;
};

/// A whole run of a program.
struct Summary {
  Machine machine;
  std::size_t regions_compiled = 0;
  std::vector<RegionTotals> regions;
  HazardLog hazards;
  double planning_seconds = 0;  ///< laying the regions out
  double simulation_seconds = 0;
  double program_seconds = 0;  ///< the wall-clock time of the program's own C
};

std::string summary_text(const Summary& summary);
std::string summary_json(const Summary& summary);
/// For a Recording of this lane.
RunVerdict summary_verdict(const Summary& summary, int lane);

}  // namespace catena::cc

#pragma once
// What the writers of traces and reports know of a run besides its events.

#include "host/backends/comparison.hpp"
#include "host/formats/tensor.hpp"

namespace catena {

/// A kernel that is about to run on the array.
struct TracedLayer {
  std::string name;
  std::string op;
  Kernel kernel;
  std::uint64_t macs = 0;
  Dimensions output;  ///< its shape, as the user indexes it
  bool last = true;   ///< no later layer of the network runs on the array
};

/// A layer or a region, and what it took.
struct RunPart {
  std::string name;
  std::string op;  ///< of a region, where it begins
  std::uint64_t macs = 0;
  Counters counters;
  std::uint64_t begin = 0;
  std::string mapping;
  Roofline roofline;
  std::optional<TracedLayer> layer;  ///< none for a region, or for a layer on the host
};

/// A time in which a program stays in one region.
struct Visit {
  const Program* region = nullptr;  ///< none where several are summed
  std::uint64_t begin = 0;
  std::uint64_t cycles = 0;

  [[nodiscard]] std::string_view name() const {
    return region == nullptr ? std::string_view{"several regions"} : region->name;
  }
};

struct Journal {
  enum class Kind : std::uint8_t { kKernel, kNetwork, kProgram };
  Kind kind = Kind::kKernel;
  Machine machine;
  std::vector<RunPart> layers;    ///< so far; a program has none
  std::vector<Visit> visits;      ///< of a program
  std::optional<RunPart> others;  ///< at the end, the batches that were not recorded
};

/// How a whole run ended.
struct RunVerdict {
  std::string title;
  std::uint64_t macs = 0;
  Counters counters;  ///< of all batches
  HazardLog hazards;
  std::map<std::string, Check> checks;  ///< by backend
  double tolerance = 0;
  std::uint64_t images = 0;  ///< that a network ran on
  std::optional<double> accuracy;
  std::string bound;             ///< as the JSON names it; if empty, it follows from the counters
  std::vector<RunPart> regions;  ///< of a program
};

/// The names of the parts that had a launch, as a list for a message.
std::string names_on_array(const std::vector<RunPart>& parts);

}  // namespace catena

#pragma once
// What a sweep times, and what it costs on one machine.

#include "host/graph/graph.hpp"
#include "host/network/results.hpp"

namespace catena {

struct SweepWorkload {
  std::string title;
  std::variant<Graph, Workload> work;  ///< a simplified graph, whose weights need no data; or a kernel
  Index batch = 1;                     ///< of a graph
  Mapping mapping = Mapping::kAuto;    ///< of a kernel
};

struct LayerCost {
  std::string name;
  std::string op;
  Cost cost;
};
/// A kernel is one layer.
using LayerCosts = std::vector<LayerCost>;

/// Timing only, on the calling thread. `poll` is as in RunOptions.
LayerCosts evaluate(const SweepWorkload& workload, const Machine& machine, const std::function<void()>& poll = {});

}  // namespace catena

#pragma once

#include <span>

#include "sim/engine/chains.hpp"

namespace catena {

/// The order in which a strip's nodes run, and the buffers that hold their values. Buffers are reused as soon as
/// possible, so that a strip stays in the first-level cache.
struct StripPlan {
  struct Step {
    LaneId node;
    int reads_chain = -1;  ///< the node is this chain's result
    int ends_chain = -1;   ///< the step is not needed if this chain does its own store
  };

  std::vector<Step> steps;  ///< all but the stores, which come when a whole strip is computed
  std::vector<Step> stores;
  std::vector<LaneId> uniforms;  ///< their buffers are filled once a launch
  std::vector<int> buffer;       ///< by node; -1 for none, as for an affine node that only serves as an address
  int buffers = 0;
};

/// The given chains are computed elsewhere.
StripPlan plan_strips(const LaneGraph& graph, const Accesses& accesses, std::span<const Chain> chains);

}  // namespace catena

#pragma once

#include "sim/engine/strip.hpp"

namespace catena {

/// The pointers and keys that a mex hands to its next iteration, by port.
struct MergeState {
  std::array<Word, 2> pointers;
  std::array<Word, 2> keys;
};

/// Fills the buffers of the kMerge node `id` and of its second result for a strip.
void walk_merge(const Program& program, const LaneNode& node, LaneId id, const StripValues& values, const Strip& strip,
                ChipMemory& memory, MergeState& state);

}  // namespace catena

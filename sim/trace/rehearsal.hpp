#pragma once

#include "sim/memory/array_memory.hpp"
#include "sim/trace/events.hpp"

namespace catena {

/// Shows `tracer` the iterations that it wants of a launch that is about to run on `chip`.
///
/// The step engine runs them aside, leaving local memory, the generator and the host as they were. So a trace costs
/// only the iterations up to its window's end, and the launch itself still runs on the engine that was chosen.
void rehearse(Tracer& tracer, const LaunchEvent& event, int chip, std::uint64_t start, ArrayMemory& memory,
              const Stochastic& generator);

}  // namespace catena

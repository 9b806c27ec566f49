#pragma once

#include "host/backends/backend.hpp"
#include "kernels/plan.hpp"

namespace catena {

/// A plan as a stand-alone IMAX C program, with its packing, its driver loop and a check against the definition. The
/// program's three operands are the random tensors of `seed` and the next two seeds. Nothing but numbers goes into the
/// text from outside. Throws an Error if the authors' tools could not build it for this machine.
std::string emit_c(const Plan& plan, const Workload& workload, const Machine& machine, std::uint32_t seed);

}  // namespace catena

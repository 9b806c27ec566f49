#pragma once

#include "kernels/plan.hpp"
#include "sim/trace/events.hpp"

namespace catena {

/// Tells a tracer which element each address holds, through the plan's packings. The plan must outlive the result.
KernelLayout layout_of(const Plan& plan, const Addresses& addresses);

}  // namespace catena

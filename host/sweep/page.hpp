#pragma once

#include "host/sweep/sweep.hpp"

namespace catena {

/// A finished sweep as one self-contained page, with its Pareto fronts and its table.
void write_page(std::ostream& out, const Sweep& sweep);

}  // namespace catena

#pragma once
// A sweep's values as one line of text, for workers elsewhere and for the journal. Only the same version of Catena
// reads it back. Weights travel as their shapes.

#include "host/sweep/workload.hpp"

namespace catena {

std::string to_wire(const SweepWorkload& workload);
std::string to_wire(const LayerCosts& costs);

/// Each throws an Error if the text is damaged or of another version.
SweepWorkload workload_from_wire(std::string_view text);
LayerCosts costs_from_wire(std::string_view text);

}  // namespace catena

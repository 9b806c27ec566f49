#pragma once

#include "host/trace/journal.hpp"

namespace catena {

/// For people. `title` names the workload.
std::string comparison_text(std::string_view title, const Comparison& comparison);
/// The plan in words and as a drawing, what bounds it, and how far it is from the roofline.
std::string explanation_text(const Simulation& array);
/// For programs. docs/commands.md lists the keys.
std::string comparison_json(const Machine& machine, const Comparison& comparison);

/// For a Recording, before and after the comparison.
TracedLayer traced_layer(const Workload& workload, Dimensions output);
RunVerdict verdict_of(std::string title, const Comparison& comparison);

}  // namespace catena

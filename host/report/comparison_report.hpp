#pragma once

#include "host/backends/comparison.hpp"

namespace catena {

/// For people. `title` names the workload.
std::string comparison_text(std::string_view title, const Comparison& comparison);
/// For programs. docs/commands.md lists the keys.
/// The plan in words, what bounds it, and how far it is from the roofline.
std::string explanation_text(const Simulation& array);
std::string comparison_json(const Machine& machine, const Comparison& comparison);

}  // namespace catena

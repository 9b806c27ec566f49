#pragma once

#include "host/trace/provenance.hpp"

namespace catena {

/// The causes of `root` as a table, from the store backwards. The longest chain goes straight down and the other inputs
/// branch off it. With `floats` the stored value is one, whatever operation made it.
std::string cause_tree(const std::vector<Cause>& causes, int root, std::string_view element, bool floats);

}  // namespace catena

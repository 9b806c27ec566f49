#pragma once

#include <optional>

#include "host/cc/region/tokens.hpp"

namespace catena::cc {

/// Replaces each region and drain in preprocessed C by a call to the runtime, and keeps everything else on its line.
/// `units` fixes the depth of the array; without it regions must fit 64 units, and are laid out again at run time.
std::string convert(std::string_view preprocessed, std::optional<int> units, Warnings& warnings);

/// `text` as a C string.
std::string c_string(std::string_view text);

}  // namespace catena::cc

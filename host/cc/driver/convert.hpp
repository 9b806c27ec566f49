#pragma once

#include <optional>

#include "host/cc/region/tokens.hpp"
#include "sim/program/program.hpp"

namespace catena::cc {

/// Replaces each region and drain in preprocessed C by a call to the runtime, and keeps everything else on its line.
/// `units` fixes the depth of the array; without it regions must fit 64 units, and are laid out again at run time.
std::string convert(std::string_view preprocessed, std::optional<int> units, Warnings& warnings);

/// The programs of the regions that `convert` would replace, laid out for 64 units.
std::vector<ProgramPtr> programs_of(std::string_view preprocessed, Warnings& warnings);

/// `text` as a C string.
std::string c_string(std::string_view text);

}  // namespace catena::cc

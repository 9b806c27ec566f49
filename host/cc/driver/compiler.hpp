#pragma once

#include <optional>
#include <string>
#include <vector>

namespace catena::cc {

/// `catena cc`: takes the arguments of `cc` and returns its exit status.
int compile(const std::vector<std::string>& arguments);

/// Converts the regions of a preprocessed file, and prints any warnings.
std::string convert_and_warn(std::string_view preprocessed, std::optional<int> units);

}  // namespace catena::cc

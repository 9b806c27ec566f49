#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace catena::cc {

/// `catena cc`: takes the arguments of `cc` and returns its exit status.
int compile(const std::vector<std::string>& arguments);

/// Converts the regions of a preprocessed file, and prints any warnings.
std::string convert_and_warn(std::string_view preprocessed, std::optional<int> units);

/// A drawing of each region in a C file. Only the preprocessor runs, with options such as -D and -I.
std::string describe_source(const std::filesystem::path& source, const std::vector<std::string>& compiler_options);

}  // namespace catena::cc

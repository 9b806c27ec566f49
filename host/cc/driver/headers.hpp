#pragma once
// The files that IMAX programs include.

#include <filesystem>
#include <string>
#include <vector>

namespace catena::cc {

/// emax6.h, emax6lib.h, emax6lib.c, the same three for EMAX7, and the files that those include.
std::vector<std::string> supplied_headers();
bool is_supplied_header(std::string_view name);
void write_headers(const std::filesystem::path& folder);

}  // namespace catena::cc

#pragma once

#include <string>

#include "sim/program/program.hpp"

namespace catena {

/// The program as a grid for a terminal: each cell's operations, how many results each row passes down, and how its
/// local memory is divided. It begins with a heading.
std::string draw_mapping(const Program& program);

inline constexpr std::string_view kMappingKey =
    "↺ accumulates; ↓ counts the results that go on to later rows.\n"
    "Memory, by quarter: L loaded, S stored, U both, P prefetched, D post-drained, b buffer.\n";

}  // namespace catena

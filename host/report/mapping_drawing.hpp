#pragma once

#include <string>

#include "sim/program/program.hpp"

namespace catena {

/// The program as a grid for a terminal: each cell's operations, how many results each row passes down, and how its
/// local memory is divided. It begins with a heading and ends with a key.
std::string draw_mapping(const Program& program);

}  // namespace catena

#pragma once

#include <string>

#include "sim/program/program.hpp"

namespace catena {

struct RegionText {
  std::string declarations;  ///< of the registers, counters and offsets; not of the arguments
  std::string region;        ///< from its `begin` marker to its `end`
};

/// A generated program as an IMAX C region. Its loop counts are the variables `outer_count` and `inner_count`, and its
/// arguments are variables of their own names. The program may use `exe` and single loads and stores.
/// `suffix` follows the region's name.
RegionText region_text(const Program& program, std::string_view suffix);

}  // namespace catena

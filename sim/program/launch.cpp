#include "sim/program/launch.hpp"

#include <limits>

#include "sim/error.hpp"

namespace catena {

void Launch::set_loops(std::uint64_t outer, std::uint64_t inner) {
  constexpr std::uint64_t kLimit = std::numeric_limits<std::uint32_t>::max();
  if (outer > kLimit || inner > kLimit || outer * inner > kLimit) {
    fail("{}: {} × {} iterations are too many; a launch runs at most {}", program_->name, grouped(outer),
         grouped(inner), grouped(kLimit));
  }
  if (outer != 1 && !program_->outer_loop) fail("{}: the program has no outer loop", program_->name);
  outer_ = static_cast<std::uint32_t>(outer);
  inner_ = static_cast<std::uint32_t>(inner);
}

void Launch::refuse(int chip) const {
  fail("{}: this value is not an argument that can be set for chip {}", program_->name, chip);
}

}  // namespace catena

#pragma once

#include "sim/checks/hazard.hpp"
#include "sim/memory/driver.hpp"

namespace catena {

/// The hazards that a launch's ranges show, without a look at data.
void check_ranges(const Machine& machine, const Launch& launch, const Descriptors& descriptors, HazardLog& log);

/// Whether two ranges of `size` bytes whose tops are `apart` put different addresses in one place of a partition.
constexpr bool buffers_collide(Address size, Address apart, Address capacity) {
  const Address ahead = apart % capacity;
  return (ahead < size && apart != ahead) || capacity - ahead < size;
}

/// Whether an area's stores have lost their descriptor to a load of the same range, and so are never written back.
bool store_is_merged_away(const Program& program, const Area& area);

}  // namespace catena

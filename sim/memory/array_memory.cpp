#include "sim/memory/array_memory.hpp"

#include <algorithm>

namespace catena {
namespace {

bool takes_part(const Program& program, const Area& area, Transfer::Direction direction) {
  const bool answers = area.role == Area::Role::kStore || area.role == Area::Role::kPostDrain;
  if (direction == Transfer::Direction::kDrain) return answers;
  const Value force = area.range.force;
  return !answers || (force && (program[force].kind == ValueInfo::Kind::kArgument || program[force].literal != 0));
}

}  // namespace

ArrayMemory::ArrayMemory(const Machine& machine, HostMemory& host)
    : units_{machine.units},
      host_{host},
      memories_(static_cast<std::size_t>(machine.chips) * machine.units, LocalMemory{machine.lmm_bytes()}) {}

const std::vector<Share>& ArrayMemory::snoop(const Program& program, const Descriptors& descriptors,
                                             const Transfer& transfer, bool running) {
  shares_.clear();
  const auto before = [&](const Area& area) { return area.site.cell.column < transfer.column; };
  for (auto area = std::partition_point(program.areas.begin(), program.areas.end(), before);
       area != program.areas.end() && area->site.cell.column == transfer.column; ++area) {
    const auto index = static_cast<int>(area - program.areas.begin());
    for (int chip = 0; chip < program.chips; ++chip) {
      const Descriptor& descriptor = descriptors.at(index, chip);
      const Interval part = transfer.addresses & (running && !descriptor.other.empty() ? descriptor.other : descriptor.range);
      if (!part.empty() && takes_part(program, *area, transfer.direction)) shares_.push_back({index, chip, part});
    }
  }
  return shares_;
}

void ArrayMemory::load(const Program& program, const std::vector<Share>& shares) {
  Block block;
  Interval held;
  for (const Share& share : shares) {
    if (share.addresses != held) {
      held = share.addresses;
      block = Block{held.size()};
      host_.read(held.begin, block.bytes());
    }
    const Area& area = program.areas[share.area];
    under(share.chip, area.site.cell.row).receive(area.partition, held.begin, block);
  }
}

ConstBytes ArrayMemory::contents(const Program& program, const Share& share) {
  const Area& area = program.areas[share.area];
  LocalMemory& memory = under(share.chip, area.site.cell.row);
  if (share.addresses.size() <= memory.capacity(area.partition)) {
    return {memory.view(area.partition, share.addresses), share.addresses.size()};
  }
  wrapped_.resize(share.addresses.size());
  memory.read(area.partition, share.addresses.begin, wrapped_);
  return wrapped_;
}

void ArrayMemory::write_back(const Program& program, const std::vector<Share>& shares) {
  for (const Share& share : shares) host_.write(share.addresses.begin, contents(program, share));
}

}  // namespace catena

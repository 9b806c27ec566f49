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
  const int chips = program.chips;
  for (int area = program.column_areas[transfer.column]; area < program.column_areas[transfer.column + 1]; ++area) {
    for (int chip = 0; chip < chips; ++chip) {
      const Descriptor& descriptor = descriptors.at(area, chip);
      const Interval part = transfer.addresses & (running && !descriptor.other.empty() ? descriptor.other : descriptor.range);
      if (!part.empty() && takes_part(program, program.areas[area], transfer.direction)) shares_.push_back({area, chip, part});
    }
  }
  return shares_;
}

void ArrayMemory::load(const Program& program, const std::vector<Share>& shares) {
  Block block;
  Interval held;
  for (auto share = shares.begin(); share != shares.end(); ++share) {
    const Area& area = program.areas[share->area];
    LocalMemory& memory = under(share->chip, area.site.cell.row);
    if (share->addresses != held) {
      const bool alone = share + 1 == shares.end() || share[1].addresses != share->addresses;
      if (std::byte* const own = alone ? memory.find(area.partition, share->addresses, true) : nullptr) {
        host_.read(share->addresses.begin, {own, share->addresses.size()});
        continue;
      }
      held = share->addresses;
      block = Block{held.size()};
      host_.read(held.begin, block.bytes());
    }
    memory.receive(area.partition, held.begin, block);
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

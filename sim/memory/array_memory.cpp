#include "sim/memory/array_memory.hpp"

#include <algorithm>

namespace catena {

ArrayMemory::ArrayMemory(const Machine& machine, HostMemory& host)
    : units_{machine.units},
      host_{host},
      memories_(static_cast<std::size_t>(machine.chips) * machine.units, LocalMemory{machine.lmm_bytes()}) {}

const std::vector<Share>& ArrayMemory::snoop(const Program& program, const Descriptors& descriptors,
                                             const Transfer& transfer, bool running) {
  shares_.clear();
  const int chips = program.chips;
  const Interval addresses = transfer.addresses;
  const bool load = transfer.direction == Transfer::Direction::kLoad;
  const auto range_of = running ? &Descriptor::other : &Descriptor::range;
  const int begin = program.column_areas[transfer.column] * chips;
  const std::span<const Descriptor> column{
      descriptors.all().subspan(begin, program.column_areas[transfer.column + 1] * chips - begin)};
  for (const Descriptor& descriptor : column) {
    const Interval& range = (descriptor.*range_of).end == 0 ? descriptor.range : descriptor.*range_of;
    if (range.begin >= addresses.end || range.end <= addresses.begin) continue;
    const int index = begin + static_cast<int>(&descriptor - column.data());
    const Share share{chips == 1 ? index : index / chips, chips == 1 ? 0 : index % chips, addresses & range,
                      (addresses & range) != range};
    const Area& area = program.areas[share.area];
    if (load ? area.takes_loads : area.role == Area::Role::kStore || area.role == Area::Role::kPostDrain)
      shares_.push_back(share);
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
      const Interval wanted = share->addresses;
      const bool alone = share + 1 == shares.end() || share[1].addresses != wanted;
      if (const std::byte* const fixed = host_.constant({wanted.begin, wanted.end + Block::kSlack})) {
        block = Block::borrowed(fixed, wanted.size());
      } else if (std::byte* const own = alone ? memory.find(area.partition, wanted, true) : nullptr) {
        host_.read(wanted.begin, {own, wanted.size()});
        continue;
      } else {
        block = Block{wanted.size()};
        host_.read(wanted.begin, block.bytes());
      }
      held = wanted;
    }
    // Ranges that overlap their neighbours' would otherwise be cut to pieces by the same bytes.
    if (share->part && memory.holds(area.partition, held, block.data.get())) continue;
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

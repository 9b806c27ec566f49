#include "sim/memory/local_memory.hpp"

#include <algorithm>
#include <cstring>

#include "sim/memory/huge_pages.hpp"

namespace catena {
namespace {

constexpr std::size_t kCacheLine = 64;
/// With more extents than this, one flat copy is quicker.
constexpr std::size_t kMostExtents = 512;
/// An extent this many times smaller than its block gets a copy of its own, so that scraps do not pin memory.
constexpr std::size_t kLargestWaste = 8;

}  // namespace

Block::Block(std::size_t bytes) : size{bytes} {
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
  const std::size_t room = (bytes + kSlack + alignment - 1) / alignment * alignment;
  auto storage = std::make_shared_for_overwrite<std::byte[]>(room + alignment);  // NOLINT(*-avoid-c-arrays)
  std::byte* const start = storage.get() + (-reinterpret_cast<std::uintptr_t>(storage.get()) & (alignment - 1));
  prefer_huge_pages(start, room);
  std::memset(start + bytes, 0, kSlack);
  data = {std::move(storage), start};
}

Block Block::borrowed(const std::byte* bytes, std::size_t size) {
  Block block;
  block.data = {std::shared_ptr<void>{}, const_cast<std::byte*>(bytes)};  // NOLINT(*-const-cast)
  block.size = size;
  return block;
}

/// The bytes from `address` to the point where the partition wraps.
std::uint32_t LocalMemory::room(Partition partition, Address address) const {
  return capacity(partition) - (address & (capacity(partition) - 1));
}

LocalMemory::Extents::const_iterator LocalMemory::first_after(std::uint32_t index) const {
  return std::ranges::partition_point(extents_, [&](const Extent& extent) { return extent.end <= index; });
}

std::size_t LocalMemory::insert(Extent extent, bool compact) {
  const auto trim = [&](Extent& old, std::uint32_t begin, std::uint32_t end) {
    old.data += begin - old.begin;
    old.begin = begin;
    old.end = end;
    if (!compact || (end - begin) * kLargestWaste >= old.block.size || old.block.data.use_count() == 0) return;
    Block scrap{end - begin};
    old.data = static_cast<std::byte*>(std::memcpy(scrap.data.get(), old.data, scrap.size));
    old.block = std::move(scrap);
  };
  auto first = extents_.begin() + (first_after(extent.begin) - extents_.begin());
  if (first != extents_.end() && first->begin < extent.begin) {
    if (first->end > extent.end) first = extents_.insert(first, Extent{*first});
    trim(*first, first->begin, extent.begin);
    ++first;
  }
  const auto last = std::find_if(first, extents_.end(), [&](const Extent& old) { return old.end > extent.end; });
  if (last != extents_.end() && last->begin < extent.end) trim(*last, extent.end, last->end);
  const auto place = static_cast<std::size_t>(first - extents_.begin());
  if (first == last) {
    extents_.insert(first, std::move(extent));
  } else {
    *first = std::move(extent);
    extents_.erase(first + 1, last);
  }
  return place;
}

void LocalMemory::install(Partition partition, Address address, const Block& block, bool compact) {
  for (std::size_t done = block.size - std::min<std::size_t>(block.size, capacity(partition)); done < block.size;) {
    const auto count =
        static_cast<std::uint32_t>(std::min<std::size_t>(block.size - done, room(partition, address + done)));
    const std::uint32_t begin = index(partition, address + done);
    recent_[partition.first_quarter] = insert({begin, begin + count, block.data.get() + done, block}, compact);
    done += count;
  }
}

void LocalMemory::receive(Partition partition, Address address, const Block& block) {
  if (extents_.size() > kMostExtents) view({}, {0, size_});
  install(partition, address, block, true);
}

void LocalMemory::read(Partition partition, Address address, Bytes into) const {
  while (!into.empty()) {
    const std::uint32_t at = index(partition, address);
    std::size_t count = std::min<std::size_t>(into.size(), room(partition, address));
    const auto extent = first_after(at);
    if (extent != extents_.end() && extent->begin <= at) {
      count = std::min<std::size_t>(count, extent->end - at);
      std::memcpy(into.data(), extent->data + (at - extent->begin), count);
    } else {
      if (extent != extents_.end()) count = std::min<std::size_t>(count, extent->begin - at);
      std::memset(into.data(), 0, count);
    }
    into = into.subspan(count);
    address += count;
  }
}

std::byte* LocalMemory::find(Partition partition, Interval addresses, bool exclusive) {
  std::size_t& place = recent_[partition.first_quarter];
  const auto covering = [&](Address address, std::size_t count) -> std::byte* {
    const std::uint32_t at = index(partition, address);
    const auto extent = first_after(at);
    place = extent - extents_.begin();
    return extent != extents_.end() && extent->begin <= at && at + count <= extent->end
               ? extent->data + (at - extent->begin)
               : nullptr;
  };
  const std::size_t head = std::min<std::size_t>(addresses.size(), room(partition, addresses.begin));
  const bool wraps = head < addresses.size();
  std::byte* const data = covering(addresses.begin, head);
  if (data == nullptr || (wraps && covering(addresses.begin + head, addresses.size() - head) != data + head))
    return nullptr;
  return !exclusive || extents_[place].block.data.use_count() == (wraps ? 2 : 1) ? data : nullptr;
}

std::byte* LocalMemory::contiguous(Partition partition, Interval addresses, bool exclusive) {
  if (std::byte* const data = find(partition, addresses, exclusive)) return data;
  const Block gathered{addresses.size()};
  read(partition, addresses.begin, gathered.bytes());
  install(partition, addresses.begin, gathered, false);
  return gathered.data.get();
}

}  // namespace catena

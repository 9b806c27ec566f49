#pragma once

#include <memory>
#include <vector>

#include "sim/memory/host_memory.hpp"
#include "sim/program/program.hpp"

namespace catena {

/// Storage that several local memories may share. Vector loads may run kSlack bytes past its end.
struct Block {
  static constexpr std::size_t kSlack = 128;

  Block() = default;
  /// The contents are left unset.
  explicit Block(std::size_t bytes);
  /// Stands for bytes that outlive it and never change. It has no owner, so it is never taken as one's own to edit.
  static Block borrowed(const std::byte* bytes, std::size_t size);

  [[nodiscard]] Bytes bytes() const { return {data.get(), size}; }
  [[nodiscard]] std::span<float> floats() const { return {reinterpret_cast<float*>(data.get()), size / sizeof(float)}; }

  std::shared_ptr<std::byte> data;
  std::size_t size = 0;
};

/// One unit's local memory. Like the hardware's it has no tags: a host address falls on its partition's start plus
/// the address modulo the partition's size. It starts as zeros.
///
/// A transfer reaches many units, and copying it into each would cost more than the arithmetic. So the memory is a
/// list of extents that point into shared blocks, which are copied only when a unit stores to one.
class LocalMemory {
 public:
  explicit LocalMemory(std::uint32_t bytes) : size_{bytes} {}

  [[nodiscard]] std::uint32_t capacity(Partition partition) const { return size_ / 4 * partition.quarters; }

  /// Takes in a transfer. If it is larger than the partition, later bytes overwrite earlier ones.
  /// This ends the life of the pointers that `view` and `edit` gave.
  void receive(Partition partition, Address address, const Block& block);

  /// The bytes at `addresses`, which fit the partition, side by side. Views of separate bytes may be held together.
  const std::byte* view(Partition partition, Interval addresses) {
    const Extent* const extent = recent(partition, addresses);
    return extent == nullptr ? contiguous(partition, addresses, false)
                             : extent->data + (index(partition, addresses.begin) - extent->begin);
  }
  std::byte* edit(Partition partition, Interval addresses) { return contiguous(partition, addresses, true); }

  /// Whether `addresses` already stand for `bytes`, in one piece.
  [[nodiscard]] bool holds(Partition partition, Interval addresses, const std::byte* bytes) const {
    const std::uint32_t at = index(partition, addresses.begin);
    const auto extent = first_after(at);
    return extent != extents_.end() && extent->begin <= at && addresses.size() <= extent->end - at &&
           extent->data + (at - extent->begin) == bytes;
  }
  /// Takes `block` as the bytes from `address`, for this unit alone. Other views stay valid.
  void adopt(Partition partition, Address address, const Block& block) { install(partition, address, block, false); }

  /// What `view` or, if `exclusive`, `edit` would give without having to copy; else null.
  std::byte* find(Partition partition, Interval addresses, bool exclusive);

  /// Copies bytes out, wrapping round the partition as often as needed.
  void read(Partition partition, Address address, Bytes into) const;

 private:
  struct Extent {
    std::uint32_t begin;
    std::uint32_t end;
    std::byte* data;
    Block block;
  };
  using Extents = std::vector<Extent>;

  [[nodiscard]] std::uint32_t index(Partition partition, Address address) const {
    return size_ / 4 * partition.first_quarter + (address & (capacity(partition) - 1));
  }
  /// The extent that this partition used last, if it holds `addresses` and they do not wrap.
  [[nodiscard]] const Extent* recent(Partition partition, Interval addresses) const {
    const std::size_t place = recent_[partition.first_quarter];
    if (place >= extents_.size()) return nullptr;
    const std::uint32_t at = index(partition, addresses.begin);
    const Address end = at + (addresses.end - addresses.begin);
    const bool inside = end <= size_ / 4 * partition.first_quarter + capacity(partition);
    return inside && extents_[place].begin <= at && end <= extents_[place].end ? &extents_[place] : nullptr;
  }
  [[nodiscard]] std::uint32_t room(Partition partition, Address address) const;
  [[nodiscard]] Extents::const_iterator first_after(std::uint32_t index) const;
  std::byte* contiguous(Partition partition, Interval addresses, bool exclusive);
  void install(Partition partition, Address address, const Block& block, bool compact);
  /// Returns its place in the list.
  std::size_t insert(Extent extent, bool compact);

  std::uint32_t size_;
  Extents extents_;                             ///< sorted and disjoint
  std::array<std::size_t, kColumns> recent_{};  ///< by a partition's first quarter, the extent most likely wanted
};

}  // namespace catena

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace catena {

using Address = std::uint64_t;
using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// Consecutive bytes of host memory.
struct Interval {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::size_t size() const { return empty() ? 0 : end - begin; }
  bool operator==(const Interval&) const = default;
  /// The bytes that both hold.
  Interval operator&(const Interval& other) const {
    return {begin > other.begin ? begin : other.begin, end < other.end ? end : other.end};
  }
};

/// The memory that the DMA engine sees. Where nothing is mapped it reads as zeros and ignores writes.
class HostMemory {
 public:
  HostMemory() = default;
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  virtual ~HostMemory() = default;

  virtual void read(Address address, Bytes into) const = 0;
  virtual void write(Address address, ConstBytes from) = 0;
  [[nodiscard]] virtual bool equals(Address address, ConstBytes bytes) const = 0;
  /// Where these bytes lie, if they never change, so that local memories need no copy of them; else null.
  [[nodiscard]] virtual const std::byte* constant(Interval /*addresses*/) const { return nullptr; }
  /// Whether anything but a device may write to these bytes.
  [[nodiscard]] virtual bool may_change(Interval /*addresses*/) const { return true; }
  /// OP_TR: calls the host function at `function`.
  virtual void call(Address function, const std::array<std::uint64_t, 4>& arguments) = 0;
};

/// Gives buffers addresses that depend only on the order and sizes of the calls: 32-byte aligned, never reused, and
/// with gaps between them. So cycles do not depend on malloc, and a recycled buffer never looks already loaded.
/// A buffer must outlive the devices' work. Devices on several threads may share one space.
class AddressSpace final : public HostMemory {
 public:
  /// An input must not change while a device uses the space, and the array's writes to it are ignored.
  Address map_input(ConstBytes buffer);
  Address map_output(Bytes buffer);
  /// An output that only devices write to, which spares the check for a lost write of the host's.
  Address map_result(Bytes buffer);
  /// Addresses that read as zeros.
  Address reserve(std::size_t bytes);

  void read(Address address, Bytes into) const override;
  void write(Address address, ConstBytes from) override;
  [[nodiscard]] bool equals(Address address, ConstBytes bytes) const override;
  [[nodiscard]] const std::byte* constant(Interval addresses) const override;
  [[nodiscard]] bool may_change(Interval addresses) const override;
  void call(Address function, const std::array<std::uint64_t, 4>& arguments) override;

 private:
  struct Mapping {
    Interval addresses;
    const std::byte* readable;
    std::byte* writable;
    bool left_alone = false;
  };

  /// The mappings that share bytes with `wanted`.
  [[nodiscard]] std::span<const Mapping> touching(Interval wanted) const;

  std::vector<Mapping> mappings_;
  Address next_ = 0x10000;
};

}  // namespace catena

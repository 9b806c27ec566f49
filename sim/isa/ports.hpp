#pragma once
// The meaning of the memory ports: which bytes a load returns, where a store lands, how `mex` pointers move.

#include <array>
#include <optional>

#include "sim/isa/opcodes.hpp"

namespace catena {

/// Where lane `lane` of an aligned access at `address` lies.
template <class Address>
constexpr Address lane_address(const MemoryOpInfo& op, Address address, int lane) {
  return (address & ~Address{op.bytes - 1}) + 4 * static_cast<Address>(lane);
}

/// Lane `lane` of a load. `read` returns the word at an aligned address. An unaligned OP_LDR shifts its double word
/// down; on port 0 it fills up from the double word at `upper`, the address of the cell's other OP_LDR.
template <class Address, class Read>
Word load_lane(const MemoryOpInfo& op, Address address, std::optional<Address> upper, int lane, Read read) {
  if (op.code == MemoryOp::kLdbr) return read(address & ~Address{3}) >> (address & 3) * 8 & 0xff;
  if (op.code != MemoryOp::kLdr) return read(lane_address(op, address, lane));
  const auto word = [&](int index) -> Word {
    if (index < 2) return read(lane_address(op, address, index));
    return upper ? read(lane_address(op, *upper, index - 2)) : 0;
  };
  const int first = static_cast<int>(address & 7) / 4 + lane;
  const auto shift = static_cast<int>(address & 3) * 8;
  return shift == 0 ? word(first) : word(first) >> shift | word(first + 1) << (32 - shift);
}

/// The two pointers of a `mex`, indexed by port. They walk two sorted lists in step.
struct Merge {
  std::array<Advance, 2> advance{};
  std::array<Word, 2> step{};
  /// 0 for a sparse product. For a merge sort, port 1 covers 0..limit and port 0 limit..2 * limit.
  Word limit = 0;

  /// The pointers after an iteration whose loads returned `key` in their high lanes.
  template <class Address>
  [[nodiscard, gnu::always_inline]] constexpr std::array<Address, 2> next(std::array<Address, 2> at,
                                                                          std::array<Word, 2> key) const {
    const std::array<bool, 2> behind{key[0] <= key[1], key[1] <= key[0]};
    const auto stepped = [&](int port, bool go) -> Address { return at[port] + (step[port] & -lane::flag(go)); };
    const auto move = [&](int port) -> Address {
      if (advance[port] <= Advance::kAlways) return stepped(port, advance[port] == Advance::kAlways);
      if (limit == 0) return stepped(port, (lane::flag(behind[port]) & lane::flag(key[port] != kEndKey)) != 0);
      const std::array<Address, 2> end{Address{limit} * 2, limit};
      const std::array<Word, 2> done{lane::flag(at[0] == end[0]), lane::flag(at[1] == end[1])};
      if (((done[1] & lane::flag(at[0] + step[0] == end[0])) | (done[0] & lane::flag(at[1] + step[1] == end[1]))) != 0)
        return end[port] - limit;
      return stepped(port, (~done[port] & (done[1 - port] | lane::flag(behind[port]))) != 0);
    };
    return {move(0), move(1)};
  }
};

}  // namespace catena

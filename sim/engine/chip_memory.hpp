#pragma once
// What an engine sees of one chip's local memories.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "sim/isa/stochastic.hpp"

namespace catena {

/// An area's bytes, side by side, followed by Block::kSlack that may be read. Only the low 32 bits of an address count.
struct Window {
  std::byte* data = nullptr;
  Word first = 0;  ///< the address of `data`
  Word size = 0;
  Word period = 0;               ///< the partition's size: addresses this far apart are the same byte
  Word mask = ~Word{0};          ///< where an area has no range, its window is the partition and addresses wrap
  std::byte* written = nullptr;  ///< if set, a store also sets the matching bytes here to 0xff

  [[nodiscard]] bool ranged() const { return mask == ~Word{0}; }
  [[nodiscard]] Word offset(Word address) const { return (address - first) & mask; }
};

/// Legal, but seldom meant.
enum class Oddity : std::uint8_t {
  kOvertakenStore,  ///< a load ran before the last iteration's store to its address had landed
  kUnpairedLoad,    ///< an unaligned OP_LDR that is not half of a proper pair
  kIgnoredLoad,     ///< an accumulator starts from a load whose address moves
};

/// Engines use the windows directly, and call out only for what lies outside them.
class ChipMemory {
 public:
  ChipMemory() = default;
  ChipMemory(const ChipMemory&) = delete;
  ChipMemory& operator=(const ChipMemory&) = delete;
  virtual ~ChipMemory() = default;

  std::vector<Window> windows;  ///< by area
  Stochastic generator;
  std::vector<std::array<std::uint64_t, 4>> host_calls;  ///< the arguments of this run's OP_TRs, which are results too

  /// The word at an aligned address.
  Word read(int area, int statement, Word address) {
    const Window& window = windows[area];
    const Word offset = window.offset(address);
    if (offset >= window.size) [[unlikely]] {
      return read_outside(statement, address);
    }
    Word word = 0;
    std::memcpy(&word, window.data + offset, sizeof word);
    return word;
  }

  /// Stores a word, or its lowest byte.
  void write(int area, int statement, Word address, Word data, bool byte) {
    const Window& window = windows[area];
    const Word offset = window.offset(address);
    if (offset >= window.size) [[unlikely]] {
      return write_outside(statement, address, data, byte);
    }
    put(window.data + offset, data, byte);
    if (window.written != nullptr) put(window.written + offset, ~Word{0}, byte);
  }

  static void put(std::byte* target, Word data, bool byte) {
    if (byte) {
      *target = static_cast<std::byte>(data);
    } else {
      std::memcpy(target, &data, sizeof data);
    }
  }

  virtual Word read_outside(int statement, Word address) = 0;
  virtual void write_outside(int statement, Word address, Word data, bool byte) = 0;
  virtual Word read_host(std::uint64_t address) = 0;
  virtual void call_host(std::uint64_t function, const std::array<std::uint64_t, 4>& arguments) = 0;
  virtual void note(Oddity oddity, int statement) = 0;
};

}  // namespace catena

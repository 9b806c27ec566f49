#pragma once
// A device with buffers, for tests that build their own programs.

#include <algorithm>
#include <deque>

#include "sim/device/device.hpp"
#include "sim/machine/machine_file.hpp"
#include "sim/program/builder.hpp"

namespace catena::test {

/// A host buffer that both the test and the array may change.
struct Buffer {
  std::vector<Word> words;
  Address address = 0;

  [[nodiscard]] Address at(int word) const { return address + 4 * static_cast<Address>(word); }
};

class Bench {
 public:
  explicit Bench(const std::vector<std::string>& settings = {}, EngineKind engine = EngineKind::kVector)
      : device{load_machine("imax2", settings), space, {.engine = engine}} {}

  /// Word i holds first + i × step.
  Buffer& buffer(std::size_t size, Word first = 0, Word step = 0) {
    Buffer& made = buffers_.emplace_back(Buffer{std::vector<Word>(size)});
    for (Word& word : made.words) word = std::exchange(first, first + step);
    made.address = space.map_output(std::as_writable_bytes(std::span{made.words}));
    return made;
  }

  AddressSpace space;
  Device device;

 private:
  std::deque<Buffer> buffers_;
};

}  // namespace catena::test

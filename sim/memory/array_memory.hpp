#pragma once

#include <vector>

#include "sim/memory/driver.hpp"
#include "sim/memory/local_memory.hpp"

namespace catena {

/// The part of a transfer that one area of one chip takes in or answers.
struct Share {
  int area;
  int chip;
  Interval addresses;
  bool part = false;  ///< of the area's range
};

/// The local memories of every unit, and the transfers between them and the host.
class ArrayMemory {
 public:
  ArrayMemory(const Machine& machine, HostMemory& host);

  /// Moves the program along the ring. The memories stay where they are.
  void rotate(int rows) { rotation_ = (rotation_ + rows) % units_; }
  LocalMemory& under(int chip, int row) {
    const int unit = row + rotation_;
    return memories_[chip * units_ + (unit < units_ ? unit : unit - units_)];
  }
  HostMemory& host() { return host_; }

  /// Every area on the transfer's column whose range covers some of it takes part, whether it asked or not.
  /// While the array runs, an area with a second range listens for that one.
  const std::vector<Share>& snoop(const Program& program, const Descriptors& descriptors, const Transfer& transfer,
                                  bool running);

  void load(const Program& program, const std::vector<Share>& shares);
  void write_back(const Program& program, const std::vector<Share>& shares);

  /// A share's bytes in local memory, until the next call.
  ConstBytes contents(const Program& program, const Share& share);

 private:
  int units_;
  int rotation_ = 0;
  HostMemory& host_;
  std::vector<LocalMemory> memories_;
  std::vector<Share> shares_;
  std::vector<std::byte> wrapped_;
};

}  // namespace catena

#pragma once

#include "sim/memory/host_memory.hpp"

namespace catena::cc {

/// The running program's own memory. A board's DMA window absorbs a range that runs past an allocation, and programs
/// rely on that. So here a page that faults reads as zeros and ignores writes.
class ProcessMemory final : public HostMemory {
 public:
  void read(Address address, Bytes into) const override;
  void write(Address address, ConstBytes from) override;
  [[nodiscard]] bool equals(Address address, ConstBytes bytes) const override;
  void call(Address function, const std::array<std::uint64_t, 4>& arguments) override;
};

/// For the handler of SIGSEGV and SIGBUS, which must not block them. If the fault is a ProcessMemory's, this does
/// not return.
void resume_after_fault();

}  // namespace catena::cc

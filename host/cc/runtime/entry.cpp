// What converted regions and catena_library.h call, and the services of the authors' simulator.

#include <sys/mman.h>

#include <bit>

#include "host/cc/runtime/lifetime.hpp"
#include "sim/error.hpp"

namespace catena::cc {
namespace {

/// `struct emax_info`: the physical, kernel and user address of each of four windows.
struct DeviceInfo {
  struct Window {
    Address physical, kernel, user;
  };
  Window dma, registers, local_memory, shared_memory;
};

constexpr Address kCsimRegisters = 0x50100000;
constexpr std::size_t kRegisterBytes = 1 << 18;
constexpr std::size_t kSharedBytes = std::size_t{4} << 30;
/// Programs read a little before their memory. It is also the alignment, so that every run meets the same indices.
constexpr std::size_t kMargin = 16 << 20;

Address map(Address at, std::size_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at != 0 ? MAP_FIXED_NOREPLACE : 0);
  void* const wanted = reinterpret_cast<void*>(at);  // NOLINT(performance-no-int-to-ptr)
  const void* const memory = mmap(wanted, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    fail("cannot map the device's {} bytes: {}", grouped(bytes), std::generic_category().message(errno));
  }
  return reinterpret_cast<Address>(memory);
}

/// The status register has the depth as 8 << code in bits 11-8, and local memory as 32 KiB << code in bits 15-12.
Address map_registers(Address at) {
  const Machine& machine = session().machine();
  const auto code = [](int size, int unit) -> std::uint64_t {
    return std::bit_width(static_cast<unsigned>(std::max(size / unit, 1))) - 1;
  };
  const Address registers = map(at, kRegisterBytes);
  auto* const status = reinterpret_cast<std::uint64_t*>(registers);  // NOLINT(performance-no-int-to-ptr)
  *status = std::min<std::uint64_t>(code(machine.units, 8), 3) << 8 | code(machine.lmm_kib, 32) << 12;
  return registers;
}

int open_device(DeviceInfo* lanes, int wanted, bool csim) {
  const auto window = [](Address address) { return DeviceInfo::Window{address, address, address}; };
  static const Address registers = map_registers(csim ? kCsimRegisters : 0);
  const int count = session().open_lanes(wanted);
  for (DeviceInfo& lane : std::span{lanes, static_cast<std::size_t>(count)}) {
    lane.dma = lane.registers = window(registers);
    if (csim) continue;
    static const Address shared = (map(0, kSharedBytes + 2 * kMargin) / kMargin + 2) * kMargin;
    lane.shared_memory = window(shared);
  }
  return count;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): they must not clash with users' names

CATENA_EXPORT void* __catena_register(const char* text, int units, int chips, int lanes) {
  return at_boundary([&] { return session().add_region({text, units, chips, lanes != 0}); });
}

CATENA_EXPORT void __catena_launch(void* region, int lane, std::uint64_t outer, std::uint64_t inner,
                                   const std::uint64_t* slots) {
  at_boundary([&] { session().launch(*static_cast<RegionSource*>(region), lane, outer, inner, slots); });
}

CATENA_EXPORT void __catena_drain(int lane) {
  at_boundary([&] { session().drain(lane); });
}

/// A call to this only makes the compiler warn.
CATENA_EXPORT void __catena_odd_step() {}

CATENA_EXPORT int __catena_open(DeviceInfo* lanes, int wanted, int csim) {
  return at_boundary([&] { return open_device(lanes, wanted, csim != 0); });
}

// NOLINTNEXTLINE(readability-non-const-parameter): the session writes through both
CATENA_EXPORT void __catena_timers(int lane, std::uint64_t* totals, std::uint64_t* reading, int csim, int reset) {
  at_boundary([&] { session().watch(lane, {totals, reading, csim != 0}, reset != 0); });
}

CATENA_EXPORT void __catena_show_timers(const std::uint64_t* totals, int csim) {
  std::string line = csim != 0 ? "SIML_cycle/1000:" : "usec:";
  for (const std::string_view name : {"ARM", "DRAIN", "CONF", "REGV", "RANGE", "LOAD", "EXEC", "total"}) {
    line += fmt::format(" {}:{}", name, *totals++ / 1000);
  }
  std::puts(line.c_str());
}

// The authors' simulator has a clock, a statistics dump and a window. Only the clock means anything here.
CATENA_EXPORT std::uint64_t _getclk() {
  return at_boundary([] { return session().now(0, true); });
}
CATENA_EXPORT void _getpa() {}
CATENA_EXPORT void _copyX() {}
CATENA_EXPORT void _updateX() {}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace catena::cc

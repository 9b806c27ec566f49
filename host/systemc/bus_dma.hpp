#pragma once

#include <exception>

#include "sim/timing/modules.hpp"

namespace catena {

/// A DMA engine whose memory lies behind a socket, and may call `wait`.
///
/// A device computes a launch's values first, and its time afterwards. So as the device's HostMemory this reads through
/// the debug interface and holds writes back; as the DMA engine it then makes each transfer in timed bursts, which
/// deliver those writes.
class BusDma final : public sc_core::sc_module, public HostMemory {
 public:
  SC_HAS_PROCESS(BusDma);
  BusDma(const sc_core::sc_module_name& name, Clock clock, std::uint32_t burst_bytes);

  tlm_utils::simple_target_socket<BusDma> commands{"commands"};
  tlm_utils::simple_initiator_socket<BusDma> memory{"memory"};
  Address offset = 0;  ///< is added to the device's addresses

  [[nodiscard]] const sc_core::sc_event& done() const { return done_; }
  /// After a launch's time has passed: forgets the writes, and throws an Error if the memory refused a burst.
  void settle();
  /// Reads or writes at once, in no time.
  void access(tlm::tlm_command command, Address address, Bytes bytes) const;

  void read(Address address, Bytes into) const override;
  void write(Address address, ConstBytes from) override;
  [[nodiscard]] bool equals(Address address, ConstBytes bytes) const override;
  void call(Address function, const std::array<std::uint64_t, 4>& arguments) override;

 private:
  void accept(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void serve();
  void transfer();
  void describe(tlm::tlm_generic_payload& payload, tlm::tlm_command command, Address address, Bytes bytes) const;

  Clock clock_;
  Address burst_bytes_;
  tlm_utils::simple_initiator_socket<BusDma>& debug_ = memory;  ///< for the reads, which are const
  Step step_;
  sc_core::sc_event go_;
  sc_core::sc_event done_;
  std::vector<std::pair<Address, std::vector<std::byte>>> held_;
  std::exception_ptr refusal_;
};

}  // namespace catena

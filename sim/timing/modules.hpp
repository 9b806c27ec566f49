#pragma once
// The SystemC model: a host that follows a script, a link, a DMA engine and the array. There is one event for each
// step of the script and none for a cycle. Every process is an SC_METHOD, so none is tied to a thread, and none throws.
//
//   Host ──► Link ──► Array   (start)
//              └────► Dma     (transfer)

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <span>
#include <systemc>
#include <tlm>

#include "sim/timing/costs.hpp"
#include "sim/timing/platform.hpp"

namespace catena {

/// Between ticks and SystemC's time. The hidden platform counts in ticks; someone else's has real time.
struct Clock {
  double resolutions_per_tick = 1;

  [[nodiscard]] sc_core::sc_time duration(const Step& step) const {
    return sc_core::sc_time::from_value(
        std::llround(static_cast<double>(to_ticks(step.cycles)) * resolutions_per_tick));
  }
  [[nodiscard]] std::uint64_t ticks(const sc_core::sc_time& time) const {
    return std::llround(time.to_double() / resolutions_per_tick);
  }
};

/// Something that runs one command at a time, behind a command register: the array, or the DMA engine.
/// The data of a write is a Step. Its delay is the wait for earlier commands.
class Unit : public sc_core::sc_module {
 public:
  explicit Unit(const sc_core::sc_module_name& name, Clock clock = {});

  tlm_utils::simple_target_socket<Unit> commands{"commands"};

  [[nodiscard]] bool busy() const { return sc_core::sc_time_stamp() < idle_at_; }
  /// The interrupt at the end of the last command.
  [[nodiscard]] const sc_core::sc_event& done() const { return done_; }

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);

  Clock clock_;
  sc_core::sc_time idle_at_;
  sc_core::sc_event done_;
};

/// Routes the host's writes by address.
class Link : public sc_core::sc_module {
 public:
  static constexpr std::uint64_t kDmaRegisters = 0x50000000;
  static constexpr std::uint64_t kArrayRegisters = 0x50100000;

  explicit Link(const sc_core::sc_module_name& name);

  tlm_utils::simple_target_socket<Link> host{"host"};
  tlm_utils::simple_initiator_socket<Link> dma{"dma"};
  tlm_utils::simple_initiator_socket<Link> array{"array"};

 private:
  void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
};

/// Follows a script, and books the time that each step takes to the step's phase.
class Host : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Host);
  Host(const sc_core::sc_module_name& name, const sc_core::sc_event& dma_done, const Unit& array, Clock clock = {});

  tlm_utils::simple_initiator_socket<Host> bus{"bus"};

  /// Begins in the next delta cycle.
  void follow(std::span<const Step> script, Elapsed& elapsed);
  [[nodiscard]] const sc_core::sc_event& finished() const { return finished_; }

 private:
  void resume();
  /// Returns whether the host now waits.
  bool begin(const Step& step);
  void command(std::uint64_t address, Step step);

  const sc_core::sc_event& dma_done_;
  const Unit& array_;
  Clock clock_;
  sc_core::sc_event go_;
  sc_core::sc_event finished_;
  std::span<const Step> script_;
  const Step* first_ = nullptr;
  Elapsed* elapsed_ = nullptr;
  const Step* waiting_ = nullptr;
  sc_core::sc_time since_;
  tlm::tlm_generic_payload payload_;
};

}  // namespace catena

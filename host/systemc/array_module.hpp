#pragma once
// The array as a module of someone else's SystemC platform. docs/systemc.md has an example.

#include "host/systemc/bus_dma.hpp"
#include "kernels/planner.hpp"

namespace catena {

/// One lane of a machine, with its host's driver, its link and its DMA engine. Time passes in the platform's own
/// simulation, and Catena's hidden platform never starts.
///
/// `launch`, `drain` and `run` block, so call them from an SC_THREAD, one at a time. Bad input and a memory's refusal
/// throw an Error there.
class ArrayModule : public sc_core::sc_module, private Platform {
 public:
  /// The registers behind `control`, of 4 or 8 bytes in the host's byte order.
  enum Register : std::uint8_t {
    kStart = 0x00,   ///< write a job's number to start it; refused while one runs
    kBusy = 0x08,    ///< reads 1 while a job runs
    kCycles = 0x10,  ///< reads the cycles of the last job
  };

  SC_HAS_PROCESS(ArrayModule);
  /// No burst crosses a multiple of `burst_bytes`.
  ArrayModule(const sc_core::sc_module_name& name, const Machine& machine, std::uint32_t burst_bytes = 256);

  /// To the memory, which needs b_transport and transport_dbg.
  tlm::tlm_initiator_socket<> memory{"memory"};
  /// From a processor. It may stay unbound.
  tlm_utils::simple_target_socket_optional<ArrayModule> control{"control"};

  /// A program of your own, whose addresses are those of the platform.
  void launch(const Launch& launch);
  void drain();
  /// What those launches took, and their mistakes.
  Counters counters() { return device_.counters(); }
  [[nodiscard]] const HazardLog& hazards() const { return device_.hazards(); }

  /// A kernel. The operands and their packed copies pass through `workspace`, which begins at a multiple of 32.
  Outcome run(const Plan& plan, const Operands& operands, Interval workspace);

  /// Returns the number for kStart. The job runs on the module's own thread, and makes any of the calls above.
  std::uint32_t add_job(std::function<void()> job);
  /// The interrupt at the end of a job.
  [[nodiscard]] const sc_core::sc_event& done() const { return done_; }

 private:
  void follow(std::span<const Step> script, Elapsed& elapsed) override;
  /// Does `work` on a device, and lets its time pass.
  void perform(Device& device, Address offset, const std::function<void()>& work);
  void run_stage(const Plan& stage, const Operands& operands, Interval workspace, Outcome& outcome);
  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  void run_jobs();

  Clock clock_;
  BusDma dma_;
  Unit array_{"array", clock_};
  Link link_{"link"};
  Host host_{"host", dma_.done(), array_, clock_};
  Device device_;
  bool in_use_ = false;

  std::vector<std::function<void()>> jobs_;
  std::function<void()> job_;  ///< the one that runs
  std::uint64_t job_cycles_ = 0;
  sc_core::sc_event go_;
  sc_core::sc_event done_;
};

}  // namespace catena

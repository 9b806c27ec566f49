#include "host/systemc/array_module.hpp"

#include <cstring>

#include "kernels/sequencer.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

using sc_core::sc_time;

Clock clock_of(const Machine& machine) {
  const Clock clock{machine.seconds(1) / kTicksPerCycle / sc_core::sc_get_time_resolution().to_seconds()};
  if (clock.resolutions_per_tick < 1) {
    fail("a clock of {} MHz needs a finer time resolution than {}\n  call sc_set_time_resolution first",
         machine.clock_mhz, sc_core::sc_get_time_resolution().to_string());
  }
  if (machine.lanes != 1)
    fail("a module is one lane, but {} has {}\n  make a module for each", machine.name, machine.lanes);
  return clock;
}

}  // namespace

ArrayModule::ArrayModule(const sc_core::sc_module_name& name, const Machine& machine, std::uint32_t burst_bytes)
    : sc_module{name},
      clock_{clock_of(machine)},
      dma_{"dma", clock_, burst_bytes},
      device_{machine, dma_, {.platform = this}} {
  host_.bus.bind(link_.host);
  link_.dma.bind(dma_.commands);
  link_.array.bind(array_.commands);
  dma_.memory.bind(memory);
  control.register_b_transport(this, &ArrayModule::access);
  SC_THREAD(run_jobs);
}

void ArrayModule::follow(std::span<const Step> script, Elapsed& elapsed) {
  host_.follow(script, elapsed);
  sc_core::wait(host_.finished());
}

void ArrayModule::perform(Device& device, Address offset, const std::function<void()>& work) {
  if (std::exchange(in_use_, true)) fail("{}: another thread is using the array", name());
  const std::unique_ptr<bool, void (*)(bool*)> release{&in_use_, [](bool* flag) { *flag = false; }};
  dma_.offset = offset;
  work();
  device.counters();
  dma_.settle();
}

void ArrayModule::launch(const Launch& launch) {
  perform(device_, 0, [&] { device_.launch(launch); });
}

void ArrayModule::drain() {
  perform(device_, 0, [&] { device_.drain(); });
}

void ArrayModule::run_stage(const Plan& stage, const Operands& operands, Interval workspace, Outcome& outcome) {
  Staging staging{stage, &operands, nullptr, 1};
  // The gaps between the buffers come along, since a range may reach into them.
  const Interval used{AddressSpace{}.reserve(0), staging.space.reserve(0)};
  if (used.size() > workspace.size())
    fail("{}: the kernel needs a workspace of {} bytes, not {}", name(), grouped(used.size()),
         grouped(workspace.size()));
  std::vector<std::byte> image(used.size());
  staging.space.read(used.begin, image);

  Device device{device_.machine(), dma_, {.platform = this}};
  const auto step = [&](const std::function<void()>& work) { perform(device, workspace.begin - used.begin, work); };
  step([&] {
    dma_.access(tlm::TLM_WRITE_COMMAND, used.begin, image);
    device.work(stage.host_work());
  });
  Sequencer sequencer{stage, device.machine(), staging.addresses};
  for (Index index = sequencer.begin(); index < sequencer.end(); ++index) {
    const Sequencer::Item item = sequencer.at(index);
    if (item.drain_first) step([&] { device.drain(); });
    step([&] { device.launch(item.launch); });
  }
  step([&] { device.drain(); });
  device.finish();
  dma_.access(tlm::TLM_READ_COMMAND, used.begin, image);
  staging.space.write(used.begin, image);
  staging.unpack();

  outcome.counters += device.counters();
  outcome.setup_cycles += std::llround(host_cycles(device.machine(), stage.setup_work()));
  outcome.hazards.merge(device.hazards());
}

Outcome ArrayModule::run(const Plan& plan, const Operands& operands, Interval workspace) {
  if (workspace.begin % 32 != 0) fail("{}: the workspace at {:#x} is not aligned to 32 bytes", name(), workspace.begin);
  Outcome outcome{.threads = 1};
  for (const Plan* stage : plan.stages()) run_stage(*stage, operands, workspace, outcome);
  return outcome;
}

std::uint32_t ArrayModule::add_job(std::function<void()> job) {
  jobs_.push_back(std::move(job));
  return jobs_.size() - 1;
}

void ArrayModule::access(tlm::tlm_generic_payload& payload, sc_time& delay) {
  const std::uint64_t address = payload.get_address();
  const unsigned size = payload.get_data_length();
  std::uint64_t value = 0;
  tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  if (address != kStart && address != kBusy && address != kCycles) {
    status = tlm::TLM_ADDRESS_ERROR_RESPONSE;
  } else if ((size != 4 && size != 8) || payload.get_streaming_width() < size) {
    status = tlm::TLM_BURST_ERROR_RESPONSE;
  } else if (payload.get_byte_enable_ptr() != nullptr) {
    status = tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
  } else if (payload.get_command() != (address == kStart ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND)) {
    status = tlm::TLM_COMMAND_ERROR_RESPONSE;
  } else if (address != kStart) {
    value = address == kBusy ? static_cast<std::uint64_t>(job_ != nullptr) : job_cycles_;
    std::memcpy(payload.get_data_ptr(), &value, size);
  } else if (std::memcpy(&value, payload.get_data_ptr(), size); job_ || value >= jobs_.size()) {
    status = tlm::TLM_GENERIC_ERROR_RESPONSE;
  } else {
    job_ = jobs_[value];
    go_.notify(delay);
  }
  payload.set_response_status(status);
}

void ArrayModule::run_jobs() {
  while (true) {
    wait(go_);
    const std::uint64_t start = clock_.ticks(sc_core::sc_time_stamp());
    job_();
    job_ = nullptr;
    job_cycles_ = to_cycles(clock_.ticks(sc_core::sc_time_stamp()) - start);
    done_.notify(sc_core::SC_ZERO_TIME);
  }
}

}  // namespace catena

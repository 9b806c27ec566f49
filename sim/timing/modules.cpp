#include "sim/timing/modules.hpp"

#include <algorithm>
#include <cstring>

namespace catena {

using sc_core::sc_time;

Unit::Unit(const sc_core::sc_module_name& name, Clock clock) : sc_module{name}, clock_{clock} {
  commands.register_b_transport(this, &Unit::transport);
}

void Unit::transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
  Step step;
  std::memcpy(&step, payload.get_data_ptr(), sizeof step);
  const sc_time& now = sc_core::sc_time_stamp();
  const sc_time start = std::max(now + delay, idle_at_);
  idle_at_ = start + clock_.duration(step);
  delay = start - now;
  done_.cancel();
  done_.notify(idle_at_ - now);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

Link::Link(const sc_core::sc_module_name& name) : sc_module{name} { host.register_b_transport(this, &Link::transport); }

void Link::transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
  (payload.get_address() < kArrayRegisters ? dma : array)->b_transport(payload, delay);
}

Host::Host(const sc_core::sc_module_name& name, const sc_core::sc_event& dma_done, const Unit& array, Clock clock)
    : sc_module{name}, dma_done_{dma_done}, array_{array}, clock_{clock} {
  SC_METHOD(resume);
  sensitive << go_;
  dont_initialize();
}

void Host::follow(std::span<const Step> script, Elapsed& elapsed) {
  script_ = script;
  first_ = script.data();
  elapsed_ = &elapsed;
  go_.notify(sc_core::SC_ZERO_TIME);
}

void Host::command(std::uint64_t address, Step step) {
  payload_.set_write();
  payload_.set_address(address);
  payload_.set_data_ptr(reinterpret_cast<unsigned char*>(&step));
  payload_.set_data_length(sizeof step);
  payload_.set_streaming_width(sizeof step);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  sc_time delay;
  bus->b_transport(payload_, delay);
}

bool Host::begin(const Step& step) {
  switch (step.action) {
    case Step::Action::kWork: next_trigger(clock_.duration(step)); return true;
    case Step::Action::kTransfer:
      command(Link::kDmaRegisters, step);
      next_trigger(dma_done_);
      return true;
    case Step::Action::kStart:
      command(Link::kArrayRegisters, step);
      if (step.phase == Phase::kExec) elapsed_->array_busy += to_ticks(step.cycles);
      return false;
    case Step::Action::kAwait:
      if (array_.busy()) next_trigger(array_.done());
      return array_.busy();
  }
  return false;
}

void Host::resume() {
  if (waiting_ != nullptr) {
    const std::uint64_t ticks = clock_.ticks(sc_core::sc_time_stamp() - since_);
    if (waiting_->action == Step::Action::kTransfer) elapsed_->dma_busy += ticks;
    elapsed_->phases[static_cast<std::size_t>(waiting_->phase)] += ticks;
    if (!elapsed_->steps.empty()) elapsed_->steps[waiting_ - first_] = ticks;
  }
  since_ = sc_core::sc_time_stamp();
  for (waiting_ = nullptr; waiting_ == nullptr && !script_.empty(); script_ = script_.subspan(1)) {
    if (begin(script_.front())) waiting_ = script_.data();
  }
  if (waiting_ == nullptr) finished_.notify();
}

}  // namespace catena

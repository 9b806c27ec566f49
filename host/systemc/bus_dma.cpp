#include "host/systemc/bus_dma.hpp"

#include <cstring>

#include "sim/error.hpp"

namespace catena {

using sc_core::sc_time;

BusDma::BusDma(const sc_core::sc_module_name& name, Clock clock, std::uint32_t burst_bytes)
    : sc_module{name}, clock_{clock}, burst_bytes_{burst_bytes} {
  if (burst_bytes == 0) fail("{}: a burst has at least one byte", this->name());
  commands.register_b_transport(this, &BusDma::accept);
  SC_THREAD(serve);
}

void BusDma::describe(tlm::tlm_generic_payload& payload, tlm::tlm_command command, Address address, Bytes bytes) const {
  payload.set_command(command);
  payload.set_address(address + offset);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
  payload.set_data_length(bytes.size());
  payload.set_streaming_width(bytes.size());
  payload.set_dmi_allowed(false);
  payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

void BusDma::access(tlm::tlm_command command, Address address, Bytes bytes) const {
  constexpr std::size_t kMostAtOnce = 1 << 20;
  tlm::tlm_generic_payload payload;
  while (!bytes.empty()) {
    describe(payload, command, address, bytes.first(std::min(bytes.size(), kMostAtOnce)));
    const std::size_t done = std::min<std::size_t>(debug_->transport_dbg(payload), bytes.size());
    if (done == 0) {
      fail("{}: no memory answers transport_dbg at {:#x}\n  the array's memory needs it as well as b_transport", name(),
           address + offset);
    }
    address += done;
    bytes = bytes.subspan(done);
  }
}

void BusDma::read(Address address, Bytes into) const {
  access(tlm::TLM_READ_COMMAND, address, into);
  for (const auto& [start, bytes] : held_) {
    const Interval both = Interval{address, address + into.size()} & Interval{start, start + bytes.size()};
    if (!both.empty()) std::memcpy(&into[both.begin - address], &bytes[both.begin - start], both.size());
  }
}

void BusDma::write(Address address, ConstBytes from) {
  held_.emplace_back(address, std::vector(from.begin(), from.end()));
}

bool BusDma::equals(Address address, ConstBytes bytes) const {
  std::vector<std::byte> own(bytes.size());
  read(address, own);
  return std::ranges::equal(own, bytes);
}

void BusDma::call(Address /*function*/, const std::array<std::uint64_t, 4>& /*arguments*/) {
  fail("{}: OP_TR calls a C function, which a platform's memory cannot", name());
}

void BusDma::accept(tlm::tlm_generic_payload& payload, sc_time& delay) {
  std::memcpy(&step_, payload.get_data_ptr(), sizeof step_);
  go_.notify(delay);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void BusDma::serve() {
  while (true) {
    wait(go_);
    try {
      if (!refusal_) transfer();
    } catch (const Error&) {
      refusal_ = std::current_exception();
    }
    done_.notify(sc_core::SC_ZERO_TIME);
  }
}

/// One burst at a time: the memory's delay, and then the burst's share of the link's time.
void BusDma::transfer() {
  const Interval all = step_.transfer.addresses;
  const bool load = step_.transfer.direction == Transfer::Direction::kLoad;
  const sc_time link = clock_.duration(step_);
  sc_time charged;
  std::vector<std::byte> data;
  tlm::tlm_generic_payload payload;
  for (Address at = all.begin; at < all.end; at += data.size()) {
    data.resize(std::min(all.end - at, burst_bytes_ - (at + offset) % burst_bytes_));
    if (!load) read(at, data);
    describe(payload, load ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND, at, data);
    sc_time delay;
    memory->b_transport(payload, delay);
    if (!payload.is_response_ok()) fail("{}: {} at {:#x}", name(), payload.get_response_string(), at + offset);
    const sc_time due = link * (static_cast<double>(at + data.size() - all.begin) / static_cast<double>(all.size()));
    wait(delay + due - std::exchange(charged, due));
  }
  wait(link - charged);
}

void BusDma::settle() {
  held_.clear();
  if (refusal_) std::rethrow_exception(std::exchange(refusal_, nullptr));
}

}  // namespace catena

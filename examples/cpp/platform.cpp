// The array in a SystemC platform, where a camera competes with it for the memory.
//
//   Processor ──► ArrayModule ──► Memory ◄── Camera
//
// Usage: platform [the memory's latency in ns] [the time between the camera's writes in ns, or 0 for no camera]

#include <tlm_utils/multi_passthrough_target_socket.h>

#include <cstring>
#include <iostream>

#include "host/systemc/array_module.hpp"
#include "sim/machine/machine_file.hpp"

namespace {

using sc_core::sc_module_name;
using sc_core::sc_time;
using Payload = tlm::tlm_generic_payload;

constexpr catena::Interval kWorkspace{0x10'0000, 0x40'0000};

template <class Socket>
void send(Socket& socket, tlm::tlm_command command, std::uint64_t address, std::uint64_t& word) {
  Payload payload;
  payload.set_command(command);
  payload.set_address(address);
  payload.set_data_ptr(reinterpret_cast<unsigned char*>(&word));
  payload.set_data_length(sizeof word);
  payload.set_streaming_width(sizeof word);
  sc_time delay;
  socket->b_transport(payload, delay);
  if (payload.is_response_error()) SC_REPORT_ERROR("platform", payload.get_response_string().c_str());
  sc_core::wait(delay);
}

/// Serves one access at a time, in the order of arrival.
class Memory : public sc_core::sc_module {
 public:
  Memory(const sc_module_name& name, const sc_time& latency) : sc_module{name}, latency_{latency} {
    socket.register_b_transport(this, &Memory::transport);
    socket.register_transport_dbg(this, &Memory::copy);
  }

  tlm_utils::multi_passthrough_target_socket<Memory> socket{"socket"};

 private:
  void transport(int initiator, Payload& payload, sc_time& delay) {
    const sc_time now = sc_core::sc_time_stamp();
    free_at_ = std::max(free_at_, now + std::exchange(delay, {})) + latency_;
    wait(free_at_ - now);
    payload.set_response_status(copy(initiator, payload) > 0 ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  unsigned copy(int /*initiator*/, Payload& payload) {
    const unsigned size = payload.get_data_length();
    if (payload.get_address() > bytes_.size() || size > bytes_.size() - payload.get_address()) return 0;
    unsigned char* const own = bytes_.data() + payload.get_address();
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), own, size);
    if (payload.is_write()) std::memcpy(own, payload.get_data_ptr(), size);
    return size;
  }

  std::vector<unsigned char> bytes_ = std::vector<unsigned char>(kWorkspace.end);
  sc_time latency_;
  sc_time free_at_;
};

class Camera : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Camera);
  Camera(const sc_module_name& name, const sc_time& pause) : sc_module{name}, pause_{pause} { SC_THREAD(stream); }

  tlm_utils::simple_initiator_socket<Camera> socket{"socket"};

 private:
  void stream() {
    for (std::uint64_t pixels = 0; pause_ != sc_core::SC_ZERO_TIME; ++pixels) {
      send(socket, tlm::TLM_WRITE_COMMAND, pixels * sizeof pixels % kWorkspace.begin, pixels);
      wait(pause_);
    }
  }

  sc_time pause_;
};

/// Starts job 0, waits for the interrupt, and reads the cycles.
class Processor : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Processor);
  Processor(const sc_module_name& name, const sc_core::sc_event& interrupt) : sc_module{name}, interrupt_{interrupt} {
    SC_THREAD(program);
  }

  tlm_utils::simple_initiator_socket<Processor> socket{"socket"};
  std::uint64_t cycles = 0;

 private:
  void program() {
    std::uint64_t job = 0;
    send(socket, tlm::TLM_WRITE_COMMAND, catena::ArrayModule::kStart, job);
    wait(interrupt_);
    send(socket, tlm::TLM_READ_COMMAND, catena::ArrayModule::kCycles, cycles);
    sc_core::sc_pause();
  }

  const sc_core::sc_event& interrupt_;
};

}  // namespace

int sc_main(int argc, char** argv) {
  const auto nanoseconds = [&](int index, double otherwise) {
    return sc_time{argc > index ? std::stod(argv[index]) : otherwise, sc_core::SC_NS};
  };
  const catena::Machine machine = catena::load_machine("imax2");
  catena::ArrayModule array{"array", machine};
  Memory memory{"memory", nanoseconds(1, 50)};
  Camera camera{"camera", nanoseconds(2, 100)};
  Processor processor{"processor", array.done()};
  array.memory.bind(memory.socket);
  camera.socket.bind(memory.socket);
  processor.socket.bind(array.control);

  // With filters of ones, each output is the sum of its window.
  const catena::ConvShape shape{.channels = 8, .image = {66, 66}, .filters = 8, .kernel = {3, 3}};
  std::vector<float> input(shape.input_size());
  for (std::size_t i = 0; i < input.size(); ++i) input[i] = static_cast<float>(i % shape.image.area());
  const std::vector<float> weights(shape.filters * shape.terms(), 1);
  std::vector<float> output(shape.output_size());
  const auto plan = catena::Planner{machine}.plan(shape);
  catena::Outcome outcome;
  array.add_job([&] { outcome = array.run(*plan, {.first = input, .second = weights, .output = output}, kWorkspace); });
  sc_core::sc_start();

  std::size_t wrong = 0;
  for (std::size_t i = 0; i < output.size(); ++i) {
    const std::size_t centre = (i / 64 % 64 + 1) * 66 + i % 64 + 1;
    if (output[i] != static_cast<float>(centre * shape.terms())) ++wrong;
  }
  std::cout << processor.cycles << " cycles, of which the DMA engine worked in " << outcome.counters.dma_busy << "; "
            << wrong << " wrong outputs\n";
  return wrong == 0 && !outcome.hazards.failed() ? 0 : 1;
}

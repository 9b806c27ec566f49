// SystemC elaborates once, so one test builds every platform and runs them side by side.

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "host/systemc/array_module.hpp"
#include "sim/machine/machine_file.hpp"
#include "sim/program/builder.hpp"
#include "support/data.hpp"

namespace catena::test {
namespace {

using sc_core::sc_time;
using testing::HasSubstr;

constexpr Address kMemoryBytes = 1 << 20;

/// An array at 100 MHz with a memory of its own, which annotates its latency, and a thread that runs `test`.
class Rig : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(Rig);
  Rig(const sc_core::sc_module_name& name, int latency_cycles, std::function<void(Rig&)> test)
      : sc_module{name}, latency_{10.0 * latency_cycles, sc_core::SC_NS}, test_{std::move(test)} {
    array.memory.bind(socket_);
    socket_.register_b_transport(this, &Rig::transport);
    socket_.register_transport_dbg(this, &Rig::copy);
    SC_THREAD(run);
  }

  ArrayModule array{"array", load_machine("imax2", {{"clock_mhz=100"}}), 64};
  std::vector<float> floats = std::vector<float>(kMemoryBytes / sizeof(float));
  bool refuses = false;
  std::uint64_t bursts = 0;
  sc_time ended;

 private:
  void run() {
    test_(*this);
    ended = sc_core::sc_time_stamp();
  }

  void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    ++bursts;
    delay += latency_;
    payload.set_response_status(!refuses && copy(payload) > 0 ? tlm::TLM_OK_RESPONSE : tlm::TLM_GENERIC_ERROR_RESPONSE);
  }

  unsigned copy(tlm::tlm_generic_payload& payload) {
    if (payload.get_address() + payload.get_data_length() > kMemoryBytes) return 0;
    void* const own = std::as_writable_bytes(std::span{floats}).data() + payload.get_address();
    void* const theirs = payload.get_data_ptr();
    std::memcpy(payload.is_read() ? theirs : own, payload.is_read() ? own : theirs, payload.get_data_length());
    return payload.get_data_length();
  }

  tlm_utils::simple_target_socket<Rig> socket_{"socket"};
  sc_time latency_;
  std::function<void(Rig&)> test_;
};

/// Doubles 64 floats from the address `from` into floats[1024...]: four bursts each way.
void double_floats(Rig& rig, Address from) {
  ProgramBuilder p{{.name = "double", .outer_loop = false}};
  const Value x = p.argument("x");
  const Value y = p.argument("y");
  const Value in = p.mop({.op = MemoryOp::kLdwr, .base = x, .increment = true, .range = {x, p.literal(64)}});
  const Value sum = p.exe({.op = Op::kFad, .a = in, .b = in});
  p.mop({.op = MemoryOp::kStwr, .data = {sum}, .base = y, .increment = true, .range = {y, p.literal(64)}});
  Launch launch{p.build()};
  launch.set_loops(1, 64);
  launch.set(x, from);
  launch.set(y, 4096);
  std::iota(&rig.floats[256], &rig.floats[256 + 64], 1.0F);
  rig.array.launch(launch);
  EXPECT_EQ(rig.floats[1024], 0) << "results stay in the array until they are drained";
  rig.array.drain();
  EXPECT_EQ(rig.floats[1024], 2);
  EXPECT_EQ(rig.floats[1024 + 63], 128);
}

void multiply(Rig& rig) {
  const auto plan = Planner{load_machine()}.plan(MatmulShape{.rows = 40, .depth = 70, .columns = 90});
  const std::vector<float> a(40 * 70, 2);
  const std::vector<float> b(70 * 90, 3);
  std::vector<float> c(40 * 90);
  const Operands operands{.first = a, .second = b, .output = c};
  EXPECT_THAT(error_of([&] { rig.array.run(*plan, operands, {0, 1024}); }), HasSubstr("needs a workspace of"));
  EXPECT_FALSE(rig.array.run(*plan, operands, {0x800, kMemoryBytes}).hazards.failed());
  EXPECT_THAT(c, testing::Each(420));
}

void meet_refusals(Rig& rig) {
  EXPECT_THAT(error_of([&] { double_floats(rig, kMemoryBytes); }),
              HasSubstr("no memory answers transport_dbg at 0x100000"));
  rig.refuses = true;
  EXPECT_THAT(error_of([&] { double_floats(rig, 1024); }), HasSubstr("TLM_GENERIC_ERROR_RESPONSE"));
}

TEST(ArrayModule, ComputesInThePlatformsMemoryAndPaysItsLatency) {
  Rig ideal{"ideal", 0, [](Rig& rig) { double_floats(rig, 1024); }};
  Rig slow{"slow", 25, [](Rig& rig) { double_floats(rig, 1024); }};
  const Rig kernel{"kernel", 3, multiply};
  const Rig broken{"broken", 0, meet_refusals};
  sc_core::sc_start();

  EXPECT_EQ(slow.bursts, 8);
  const Counters fast = ideal.array.counters();
  const Counters late = slow.array.counters();
  EXPECT_EQ(late[Phase::kLoad], fast[Phase::kLoad] + 4 * 25);
  EXPECT_EQ(late[Phase::kDrain], fast[Phase::kDrain] + 4 * 25);
  EXPECT_EQ(late.total(), fast.total() + 8 * 25);
  EXPECT_NEAR(slow.ended.to_seconds() * 100e6, static_cast<double>(late.total()), 4);
  EXPECT_GT(kernel.ended.value(), 0);
  EXPECT_GT(broken.ended.value(), 0);
}

}  // namespace
}  // namespace catena::test

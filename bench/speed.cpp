// Times the simulation, with values, timing and checks, beside oneDNN on the same core. `bench/speed` builds and runs
// it.

#include <sched.h>

#include <iostream>

#include "host/backends/comparison.hpp"
#include "host/formats/tensor.hpp"
#include "host/report/table.hpp"
#include "onednn.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

constexpr int kRounds = 21;

struct Case {
  std::string name;
  Workload workload;
};

Case conv(Index batch, Index channels, Index side, Index filters, Index kernel, Index stride, Index pad) {
  return {
      fmt::format("conv {}×{}×{}² * {}×{}², stride {}, pad {}", batch, channels, side, filters, kernel, stride, pad),
      ConvShape{batch, channels, {side, side}, filters, {kernel, kernel}, {stride, stride}, {pad, pad}}};
}

Case matmul(Index rows, Index depth, Index columns) {
  return {fmt::format("matmul {}×{}×{}", rows, depth, columns), MatmulShape{rows, depth, columns}};
}

double median(const std::vector<double>& values) {
  return median_of(static_cast<int>(values.size()), [next = values.begin()]() mutable { return *next++; });
}

std::vector<std::string> measure(const Case& item, const Machine& machine) {
  const auto [first_size, second_size, bias_size, output_size] =
      std::visit([](const auto& shape) { return tensor_sizes(shape); }, item.workload);
  const Tensor first = random_tensor({first_size}, 1);
  const Tensor second = random_tensor({second_size}, 2);
  std::vector<float> output(output_size);
  std::vector<float> reference(output_size);
  const Yardstick yardstick = onednn(item.workload, {first.data, second.data, {}, reference});
  const auto plan = make_plan(item.workload, machine);
  const auto classic = make_plan(item.workload, machine, Mapping::kClassic);

  // They take turns, so that a busy moment slows both. Each is warmed before it is timed.
  const auto warm_time = [](const auto& work) {
    work();
    return seconds_of(work);
  };
  std::vector<double> ours;
  std::vector<double> classics;
  std::vector<double> theirs;
  for (int round = 0; round < kRounds; ++round) {
    classics.push_back(warm_time([&] { run(*classic, machine, {first.data, second.data, {}, output}); }));
    ours.push_back(warm_time([&] { run(*plan, machine, {first.data, second.data, {}, output}); }));
    theirs.push_back(warm_time(yardstick.run));
  }
  yardstick.fetch();
  if (max_error(output, reference) > 1e-4) fail("{}: the array and oneDNN disagree", item.name);
  const auto macs = static_cast<double>(std::visit([](const auto& shape) { return shape.macs(); }, item.workload));
  const auto rate = [&](double seconds) { return fmt::format("{:.1f}", macs / seconds / 1e9); };
  return {item.name,
          format_seconds(median(ours)),
          rate(median(ours)),
          rate(median(theirs)),
          format_share(median(theirs), median(ours)),
          format_share(median(theirs), median(classics))};
}

/// OpenMP, which oneDNN uses, must be told before the process starts.
void keep_to_one_core() {
  const char* const threads = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe)
  if (threads == nullptr || std::string_view{threads} != "1") fail("set OMP_NUM_THREADS=1, as bench/speed does");
  cpu_set_t core{};
  CPU_SET(sched_getcpu(), &core);
  sched_setaffinity(0, sizeof core, &core);
}

void run_cases(std::string_view filter) {
  keep_to_one_core();
  const std::vector<Case> cases{conv(1, 18, 242, 16, 3, 1, 0), matmul(480, 480, 480),
                                conv(1, 64, 56, 64, 3, 1, 1),  conv(4, 128, 14, 128, 3, 1, 1),
                                conv(1, 3, 224, 64, 7, 2, 3),  conv(1, 64, 56, 128, 1, 1, 0),
                                matmul(1001, 333, 517),        matmul(64, 64, 64)};
  Table table{"lrrrrr"};
  table.add({"one core, GMAC/s", "time", "Catena", "oneDNN", "ratio", "with classic"});
  for (const Case& item : cases) {
    if (item.name.find(filter) != std::string::npos) table.add(measure(item, load_machine()));
  }
  std::cout << table.text();
}

}  // namespace
}  // namespace catena

int main(int argc, char** argv) {
  try {
    catena::run_cases(argc > 1 ? argv[1] : "");
  } catch (const std::exception& error) {
    std::cerr << "catena-speed: " << error.what() << '\n';
    return 1;
  }
}

// Times the simulation, with values, timing and checks, beside oneDNN on the same core. `bench/speed` builds and runs
// it.

#include <sched.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>
#include <random>

#include "host/backends/comparison.hpp"
#include "host/formats/tensor.hpp"
#include "host/report/table.hpp"
#include "onednn.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"
#include "speed_cases.hpp"

namespace catena {
namespace {

constexpr int kRounds = 15;

/// A planned kernel with its operands, and its weights packed as a network's would be.
class Subject {
 public:
  explicit Subject(const Kernel& kernel) : plan_{Planner{machine_}.plan(kernel)} {
    const TensorSizes sizes = std::visit([](const auto& shape) { return tensor_sizes(shape); }, kernel);
    inputs_ = {random_tensor({sizes.first}, 1).data, random_tensor({sizes.second}, 2).data,
               random_tensor({sizes.bias}, 3).data};
    if (const auto* matmul = std::get_if<MatmulShape>(&kernel); matmul != nullptr && matmul->binary) {
      for (std::vector<float>& input : inputs_)
        std::ranges::transform(input, input.begin(), [](float value) { return value < 0 ? -1.0F : 1.0F; });
    }
    output.resize(sizes.output);
    weights_ = pack_weights(*plan_, operands(output));
  }

  [[nodiscard]] Operands operands(std::span<float> into) const { return {inputs_[0], inputs_[1], inputs_[2], into}; }
  void simulate(int threads) {
    if (run(*plan_, machine_, operands(output), {.threads = threads, .weights = &weights_}).hazards.failed())
      fail("{}: a hazard check failed", plan_->describe());
  }

  std::vector<float> output;

 private:
  Machine machine_ = load_machine();
  std::shared_ptr<const Plan> plan_;
  std::array<std::vector<float>, 3> inputs_;
  PackedWeights weights_;
};

/// The two take turns, so that a busy moment slows both. Each is warmed before it is timed, and keeps its best time.
std::array<double, 2> race(const std::array<std::function<void()>, 2>& runners) {
  std::array<double, 2> best{};
  best.fill(std::numeric_limits<double>::infinity());
  for (int turn = 0; turn < 2 * kRounds; ++turn) {
    runners[turn % 2]();
    best[turn % 2] = std::min(best[turn % 2], seconds_of(runners[turn % 2]));
  }
  return best;
}

double macs_of(const Kernel& kernel) {
  if (const auto* conv = std::get_if<ConvShape>(&kernel)) return static_cast<double>(conv->macs());
  const auto* matmul = std::get_if<MatmulShape>(&kernel);
  return matmul == nullptr ? 0 : static_cast<double>(matmul->macs());
}

/// The share of oneDNN's speed, and the table's row.
std::pair<double, std::vector<std::string>> measure(const SpeedCase& item) {
  Subject subject{item.kernel};
  std::vector<float> reference(subject.output.size());
  const Yardstick yardstick = onednn(item.kernel, subject.operands(reference));
  const auto [ours, theirs] = race({[&] { subject.simulate(1); }, yardstick.run});
  yardstick.fetch();
  if (max_error(subject.output, reference) > 1e-4) fail("{}: the array and oneDNN disagree", item.name);
  const double macs = macs_of(item.kernel);
  const auto figure = [&](double value) { return macs > 0 ? fmt::format("{:.1f}", value) : ""; };
  return {theirs / ours,
          {item.name, figure(macs / 1e6), format_seconds(ours), figure(macs / ours / 1e9), format_seconds(theirs),
           format_share(theirs, ours)}};
}

std::string two_threads() {
  Subject subject{ConvShape{8, 128, {56, 56}, 128, {3, 3}, {}, {1, 1}}};
  const auto [one, two] = race({[&] { subject.simulate(1); }, [&] { subject.simulate(2); }});
  return fmt::format("Two threads are {:.2f} times as fast as one on conv 8×128×56² * 128×3², pad 1.\n", one / two);
}

/// OpenMP, which oneDNN uses, must be told before the process starts.
void keep_to_one_core() {
  const char* const threads = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe)
  if (threads == nullptr || std::string_view{threads} != "1") fail("set OMP_NUM_THREADS=1, as bench/speed does");
  cpu_set_t core{};
  CPU_SET(sched_getcpu(), &core);
  sched_setaffinity(0, sizeof core, &core);
}

void run_cases(const std::string& filter, std::uint32_t seed) {
  const std::string threads = filter.empty() || filter == "threads" ? two_threads() : "";
  keep_to_one_core();
  for (const auto& [title, cases] : {std::pair{std::string{"fixed shapes"}, fixed_cases()},
                                     {fmt::format("shapes of --seed {}", seed), drawn_cases(seed)}}) {
    std::vector<std::pair<double, std::vector<std::string>>> rows;
    for (const SpeedCase& item : cases) {
      if (item.name.contains(filter)) rows.push_back(measure(item));
    }
    std::ranges::sort(rows);
    Table table{"lrrrrr"};
    table.add({title, "M multiply-adds", "Catena", "GMAC/s", "oneDNN", "ratio"});
    for (auto& [share, row] : rows) table.add(std::move(row));
    if (!rows.empty()) std::cout << table.text() << '\n' << std::flush;
  }
  std::cout << threads;
}

int run_command(int argc, char** argv) {
  std::string filter;
  std::uint32_t seed = std::random_device{}();
  CLI::App app{"The simulation's speed beside oneDNN's on one core, the widest gap first", "bench/speed"};
  app.add_option("filter", filter, "Only the cases whose names contain this, or 'threads'");
  app.add_option("--seed", seed, "Of the drawn shapes; by default a new one");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  run_cases(filter, seed);
  return 0;
}

}  // namespace
}  // namespace catena

int main(int argc, char** argv) {
  try {
    return catena::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "catena-speed: " << error.what() << '\n';
    return 1;
  }
}

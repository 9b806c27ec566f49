// The planner's cycles, roofline and simulation speed over the layers of real networks. `bench/kernels` builds and
// runs it.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "host/backends/comparison.hpp"
#include "host/formats/tensor.hpp"
#include "host/report/table.hpp"
#include "kernels/classic.hpp"
#include "networks.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

constexpr int kRounds = 3;

struct Options {
  std::vector<std::string> names;
  std::string machine{kDefaultMachine};
  std::vector<std::string> settings;
  Index batch = 8;
  bool timing_only = false;
};

/// Of one layer, or summed over a network.
struct Figures {
  double cycles = 0;
  double roofline = 0;
  double classic_cycles = 0;  ///< a layer without a classic mapping counts its planned figures
  double seconds = 0;
  double classic_seconds = 0;
  double planning_seconds = 0;  ///< the longest
  double misprediction = 0;     ///< the largest

  void add(const Figures& layer, int count) {
    for (const auto sum :
         {&Figures::cycles, &Figures::roofline, &Figures::classic_cycles, &Figures::seconds, &Figures::classic_seconds})
      this->*sum += layer.*sum * count;
    for (const auto most : {&Figures::planning_seconds, &Figures::misprediction})
      this->*most = std::max(this->*most, layer.*most);
  }

  [[nodiscard]] std::vector<std::string> row(std::string name, std::string count) const {
    const auto ratio = [](double a, double b) { return b > 0 ? fmt::format("{:.2f}", a / b) : ""; };
    return {std::move(name),
            std::move(count),
            grouped(static_cast<std::uint64_t>(cycles)),
            ratio(cycles, roofline),
            ratio(classic_cycles, cycles),
            format_share(misprediction, 1),
            format_seconds(planning_seconds),
            seconds > 0 ? format_seconds(seconds) : "",
            ratio(classic_seconds, seconds)};
  }
};

std::unique_ptr<Plan> classic_for(const Kernel& kernel, const Machine& machine) {
  if (const auto* conv = std::get_if<ConvShape>(&kernel)) return classic_plan(*conv, machine);
  const auto* matmul = std::get_if<MatmulShape>(&kernel);
  return matmul != nullptr && !matmul->binary ? classic_plan(*matmul, machine) : nullptr;
}

/// The two plans take turns, so that a busy moment slows both, and each keeps its best time.
void time_simulations(const Kernel& kernel, const Plan& planned, const Plan& classic, const Machine& machine,
                      Figures& figures) {
  const TensorSizes sizes = std::visit([](const auto& shape) { return tensor_sizes(shape); }, kernel);
  const Tensor first = random_tensor({sizes.first}, 1);
  const Tensor second = random_tensor({sizes.second}, 2);
  std::vector<float> output(sizes.output);
  std::vector<float> reference(sizes.output);
  const auto time = [&](const Plan& plan, std::vector<float>& into) {
    return seconds_of([&] {
      if (run(plan, machine, {first.data, second.data, {}, into}).hazards.failed())
        fail("{}: a hazard check failed", plan.describe());
    });
  };
  figures.seconds = figures.classic_seconds = std::numeric_limits<double>::infinity();
  for (int round = 0; round < kRounds; ++round) {
    figures.seconds = std::min(figures.seconds, time(planned, output));
    figures.classic_seconds = std::min(figures.classic_seconds, time(classic, reference));
  }
  if (max_error(output, reference) > 1e-4) fail("{}: it disagrees with the classic mapping", planned.describe());
}

Figures measure(const Kernel& kernel, const Machine& machine, bool timing_only) {
  Figures figures;
  std::shared_ptr<const Plan> plan;
  figures.planning_seconds =
      median_of(kRounds, [&] { return seconds_of([&] { plan = Planner{machine}.plan(kernel); }); });
  const auto cycles = [&](const Plan& of) {
    return static_cast<double>(run(of, machine, {}, {.values = false}).counters.total());
  };
  const std::unique_ptr<Plan> classic = classic_for(kernel, machine);
  figures.cycles = cycles(*plan);
  figures.classic_cycles = classic ? cycles(*classic) : figures.cycles;
  figures.roofline = roofline(kernel, machine).cycles();
  figures.misprediction = std::abs(predict(*plan, machine).total / figures.cycles - 1);
  if (!timing_only) time_simulations(kernel, *plan, classic ? *classic : *plan, machine, figures);
  return figures;
}

void print_tables(const Options& options) {
  const Machine machine = load_machine(options.machine, options.settings);
  const std::vector<ListedNetwork> chosen = networks(options.batch);
  std::vector<std::string> known(chosen.size());
  std::ranges::transform(chosen, known.begin(), &ListedNetwork::name);
  for (const std::string& name : options.names) {
    if (!std::ranges::contains(known, name))
      fail("there is no network '{}'; there are {}", name, fmt::join(known, ", "));
  }
  for (const ListedNetwork& network : chosen) {
    if (!options.names.empty() && !std::ranges::contains(options.names, network.name)) continue;
    Table table{"lrrrrrrrr"};
    table.add({fmt::format("{}, batch {}", network.name, options.batch), "times", "cycles", "÷ roofline", "classic ÷",
               "prediction off", "planning", "simulation", "classic ÷"});
    Figures total;
    for (const ListedLayer& layer : network.layers) {
      const Figures figures = measure(layer.kernel, machine, options.timing_only);
      table.add(figures.row(layer.name, std::to_string(layer.count)));
      total.add(figures, layer.count);
    }
    table.add(total.row("all", ""));
    std::cout << table.text() << '\n' << std::flush;
  }
  std::cout << "Cycles are modelled, with the host's packing. Times are measured, on one thread.\n";
}

int run_command(int argc, char** argv) {
  Options options;
  CLI::App app{"Cycles, roofline and simulation speed of the planned kernels", "bench/kernels"};
  app.add_option("networks", options.names, "By default all");
  app.add_option("--batch", options.batch)->check(CLI::Range{1, 4096})->capture_default_str();
  app.add_option("--machine", options.machine)->capture_default_str();
  app.add_option("--set", options.settings, "Change a key of the machine")->allow_extra_args(false)->take_all();
  app.add_flag("--timing-only", options.timing_only, "Leave out the simulation's speed");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  print_tables(options);
  return 0;
}

}  // namespace
}  // namespace catena

int main(int argc, char** argv) {
  try {
    return catena::run_command(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "catena-kernels: " << error.what() << '\n';
    return 2;
  }
}

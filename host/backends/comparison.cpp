#include "host/backends/comparison.hpp"

#include <cmath>
#include <limits>

#include "kernels/classic.hpp"
#include "sim/error.hpp"

namespace catena {

double max_error(std::span<const float> values, std::span<const float> reference) {
  double difference = 0;
  double magnitude = 0;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const double value = values[i];
    const double expected = reference[i];
    if (std::isfinite(value) && std::isfinite(expected)) {
      difference = std::max(difference, std::abs(value - expected));
      magnitude = std::max(magnitude, std::abs(expected));
    } else if (value != expected && !(std::isnan(value) && std::isnan(expected))) {
      return std::numeric_limits<double>::infinity();
    }
  }
  return difference == 0 ? 0 : difference / magnitude;
}

std::unique_ptr<Plan> make_plan(const Workload& workload, const Machine& machine) {
  return std::visit([&](const auto& shape) { return classic_plan(shape, machine); }, workload);
}

Simulation simulate(const Workload& workload, const Machine& machine, const Operands& operands, RunOptions options,
                    int repeats) {
  Simulation simulation{.machine = machine};
  std::unique_ptr<Plan> plan;
  simulation.planning_seconds = seconds_of([&] { plan = make_plan(workload, machine); });
  simulation.mapping = plan->describe();
  simulation.simulation_seconds = median_of(repeats, [&] {
    const double seconds = seconds_of([&] { simulation.outcome = run(*plan, machine, operands, options); });
    options.trace = nullptr;
    return seconds;
  });
  return simulation;
}

Comparison compare(const Workload& workload, const Machine& machine, const Operands& operands,
                   const ComparisonOptions& options) {
  Comparison result{.macs = std::visit([](const auto& shape) { return shape.macs(); }, workload),
                    .backend = options.backend,
                    .tolerance = options.tolerance};
  const auto compute = [&](const std::string& backend, const Operands& into) -> std::optional<Measurement> {
    if (backend != "cgra")
      return (backend == "cpu" ? open_cpu() : open_cudnn())->compute(workload, into, options.repeats);
    result.array = simulate(workload, machine, into, options.run, options.repeats);
    return {};
  };
  if (auto measurement = compute(options.backend, operands)) result.checks[options.backend].measurement = measurement;
  for (const Machine& other : options.other_machines) {
    result.other_machines.push_back(simulate(workload, other, {}, {.values = false}));
  }
  for (const std::string& backend : options.checks) {
    if (backend == options.backend || !options.run.values) continue;
    Check& check = result.checks[backend];
    std::vector<float> reference(operands.output.size());
    try {
      check.measurement = compute(backend, {operands.first, operands.second, operands.bias, reference});
      check.max_error = max_error(operands.output, reference);
    } catch (const Error& error) {
      if (backend != "cudnn") throw;
      check.unavailable = error.what();
    }
  }
  return result;
}

std::vector<std::string> Comparison::disagreements() const {
  std::vector<std::string> lines;
  for (const auto& [name, check] : checks) {
    if (check.max_error > tolerance) {
      lines.push_back(fmt::format("{} and {} disagree: the largest error is {:.3g}, and the tolerance {:g}", backend,
                                  name, *check.max_error, tolerance));
    }
  }
  return lines;
}

}  // namespace catena

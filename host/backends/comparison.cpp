#include "host/backends/comparison.hpp"

#include <cmath>
#include <limits>

#include "kernels/classic.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

Kernel kernel_of(const Workload& workload) {
  return std::visit([](const auto& shape) { return Kernel{shape}; }, workload);
}

std::vector<float> signs_of(std::span<const float> values) {
  std::vector<float> signs(values.size());
  std::ranges::transform(values, signs.begin(), [](float value) { return value < 0 ? -1.0F : 1.0F; });
  return signs;
}

/// A backend computes and times the bare product. Taking signs before it and ReLU after it are not timed.
Measurement compute_with(Backend& backend, const Workload& workload, const Operands& operands, int repeats) {
  if (const auto* matmul = std::get_if<MatmulShape>(&workload); matmul != nullptr && matmul->binary) {
    const std::vector<float> a = signs_of(operands.first);
    const std::vector<float> b = signs_of(operands.second);
    return backend.compute(workload, {a, b, operands.bias, operands.output}, repeats);
  }
  Measurement measurement = backend.compute(workload, operands, repeats);
  if (const auto* conv = std::get_if<ConvShape>(&workload); conv != nullptr && conv->relu) {
    for (float& value : operands.output) value = std::signbit(value) ? 0 : value;
  }
  return measurement;
}

}  // namespace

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

std::shared_ptr<const Plan> make_plan(const Workload& workload, const Machine& machine, Mapping mapping) {
  if (mapping == Mapping::kAuto) return Planner{machine}.plan(kernel_of(workload));
  return std::visit([&](const auto& shape) { return classic_plan(shape, machine); }, workload);
}

Simulation simulate(const Workload& workload, const Machine& machine, const Operands& operands, RunOptions options,
                    int repeats, Mapping mapping) {
  Simulation simulation{.machine = machine};
  simulation.planning_seconds = seconds_of([&] { simulation.plan = make_plan(workload, machine, mapping); });
  simulation.prediction = predict(*simulation.plan, machine);
  simulation.roofline = roofline(kernel_of(workload), machine);
  simulation.simulation_seconds = median_of(repeats, [&] {
    const double seconds = seconds_of([&] { simulation.outcome = run(*simulation.plan, machine, operands, options); });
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
      return compute_with(*(backend == "cpu" ? open_cpu() : open_cudnn()), workload, into, options.repeats);
    result.array = simulate(workload, machine, into, options.run, options.repeats, options.mapping);
    return {};
  };
  if (auto measurement = compute(options.backend, operands)) result.checks[options.backend].measurement = measurement;
  for (const Machine& other : options.other_machines) {
    result.other_machines.push_back(simulate(workload, other, {}, {.values = false}, 1, options.mapping));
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

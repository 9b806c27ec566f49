#include "host/backends/comparison.hpp"

#include "host/backends/cpu.hpp"
#include "kernels/classic.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

Kernel kernel_of(const Workload& workload) {
  return std::visit([](const auto& shape) { return Kernel{shape}; }, workload);
}

/// A backend computes and times the bare product. Taking signs before it and ReLU after it are not timed.
Measurement compute_with(Backend& backend, const Workload& workload, const Operands& operands, int repeats) {
  const auto* matmul = std::get_if<MatmulShape>(&workload);
  const bool binary = matmul != nullptr && matmul->binary;
  const std::vector<float> a = binary ? signs_of(operands.first) : std::vector<float>{};
  const std::vector<float> b = binary ? signs_of(operands.second) : std::vector<float>{};
  Measurement measurement =
      backend.compute(workload, binary ? Operands{a, b, operands.bias, operands.output} : operands, repeats);
  if (std::visit([](const auto& shape) { return shape.relu; }, workload)) apply_relu(operands.output);
  return measurement;
}

}  // namespace

std::shared_ptr<const Plan> make_plan(const Workload& workload, const Machine& machine, Mapping mapping) {
  if (mapping == Mapping::kAuto) return Planner{machine}.plan(kernel_of(workload));
  return std::visit([&](const auto& shape) { return classic_plan(shape, machine); }, workload);
}

Simulation prepare(const Workload& workload, const Machine& machine, Mapping mapping) {
  Simulation simulation{.machine = machine};
  simulation.planning_seconds = seconds_of([&] { simulation.plan = make_plan(workload, machine, mapping); });
  simulation.prediction = predict(*simulation.plan, machine);
  simulation.roofline = roofline(kernel_of(workload), machine);
  return simulation;
}

Simulation simulate(Simulation simulation, const Operands& operands, RunOptions options, int repeats) {
  simulation.simulation_seconds = median_of(repeats, [&] {
    const double seconds =
        seconds_of([&] { simulation.outcome = run(*simulation.plan, simulation.machine, operands, options); });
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
    if (backend != "cgra") return compute_with(*open_backend(backend), workload, into, options.repeats);
    result.array =
        simulate(options.prepared != nullptr ? *options.prepared : prepare(workload, machine, options.mapping), into,
                 options.run, options.repeats);
    return {};
  };
  if (auto measurement = compute(options.backend, operands)) result.checks[options.backend].measurement = measurement;
  for (const Machine& other : options.other_machines) {
    result.other_machines.push_back(simulate(prepare(workload, other, options.mapping), {}, {.values = false}));
  }
  for (const std::string& backend : options.checks) {
    if (backend == options.backend || !options.run.values) continue;
    Check& check = result.checks[backend];
    std::vector<float> reference = zeroed_floats(operands.output.size());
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

#pragma once
// Runs one workload on the array and on the backends that check it.

#include <map>

#include "host/backends/backend.hpp"
#include "host/backends/difference.hpp"
#include "kernels/planner.hpp"
#include "kernels/prediction.hpp"

namespace catena {

enum class Mapping : std::uint8_t { kAuto, kClassic };

/// The array as a backend. Its times are modelled, and the simulation's own are kept apart.
struct Simulation {
  Machine machine;
  std::shared_ptr<const Plan> plan;
  Prediction prediction;
  Roofline roofline;
  Outcome outcome;
  double planning_seconds = 0;
  double simulation_seconds = 0;

  [[nodiscard]] double modeled_seconds() const { return machine.seconds(outcome.counters.total()); }
};

struct Check {
  std::optional<Measurement> measurement;  ///< none for the array
  std::optional<double> max_error;         ///< none for the backend whose output is kept
  std::string unavailable;                 ///< why it did not run
};

struct ComparisonOptions {
  std::string backend = "cgra";  ///< who computes the output: cgra, cpu or cudnn
  std::vector<std::string> checks{"cpu", "cudnn"};
  Mapping mapping = Mapping::kAuto;
  double tolerance = 1e-4;
  int repeats = 1;
  RunOptions run;
  const Simulation* prepared = nullptr;  ///< saves planning again
  std::vector<Machine> other_machines;   ///< timed as well, without values
};

struct Comparison {
  std::uint64_t macs = 0;
  std::string backend;
  double tolerance = 0;
  std::optional<Simulation> array;
  std::vector<Simulation> other_machines;
  std::map<std::string, Check> checks;  ///< by backend

  /// A line for each cross-check that failed.
  [[nodiscard]] std::vector<std::string> disagreements() const;
};

std::shared_ptr<const Plan> make_plan(const Workload& workload, const Machine& machine,
                                      Mapping mapping = Mapping::kAuto);

/// All of a Simulation that does not depend on the data.
Simulation prepare(const Workload& workload, const Machine& machine, Mapping mapping = Mapping::kAuto);
/// With `repeats` above 1, the simulation's time is the median of that many runs. Only the first is traced.
Simulation simulate(Simulation simulation, const Operands& operands, RunOptions options, int repeats = 1);

Comparison compare(const Workload& workload, const Machine& machine, const Operands& operands,
                   const ComparisonOptions& options);

}  // namespace catena

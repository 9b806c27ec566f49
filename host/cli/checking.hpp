#pragma once
// What the commands that compute and cross-check have in common.

#include "host/backends/comparison.hpp"
#include "host/options/simulation_options.hpp"

namespace catena {

/// --backend, --check and --tolerance.
void add_check_options(CLI::App& command, ComparisonOptions& options);

/// Fills in `run`, and fails on options that exclude each other.
ComparisonOptions resolve(ComparisonOptions options, const SimulationOptions& simulation, bool writes_output,
                          bool explains);

/// Counts the outputs that are NaN or infinite. Backends that agree on those have proved little.
class NonFinite {
 public:
  void add(std::span<const float> outputs);
  void warn() const;

 private:
  std::uint64_t count_ = 0;
  std::uint64_t all_ = 0;
};

/// Prints the hazards and the disagreements, and returns the exit status.
int conclude(const HazardLog& hazards, const std::vector<std::string>& disagreements);

}  // namespace catena

#include "host/cli/checking.hpp"

#include <CLI/App.hpp>
#include <cmath>
#include <iostream>

#include "sim/error.hpp"

namespace catena {

void add_check_options(CLI::App& command, ComparisonOptions& options) {
  command.add_option("--backend", options.backend, "Who computes the result")
      ->transform(CLI::IsMember{{"cgra", "cpu", "cudnn"}, CLI::ignore_case})
      ->capture_default_str();
  command.add_option("--check", options.checks, "Who cross-checks it; by default cpu, and cudnn where there is a GPU")
      ->delimiter(',')
      ->take_all()
      ->transform(CLI::IsMember{{"cgra", "cpu", "cudnn", "none"}, CLI::ignore_case});
  command.add_option("--tolerance", options.tolerance, "The largest error that passes, over the largest magnitude")
      ->check(CLI::Range{0.0, 1e30}.description(""))
      ->capture_default_str();
}

ComparisonOptions resolve(ComparisonOptions options, const SimulationOptions& simulation, bool writes_output,
                          bool explains) {
  if (std::erase(options.checks, "none") > 0 && !options.checks.empty())
    fail("--check takes none or a list of backends, not both");
  if (simulation.timing_only && (options.backend != "cgra" || writes_output))
    fail("--timing-only computes no values, so it goes with neither --output nor another --backend");
  const bool simulated = options.backend == "cgra" || std::ranges::contains(options.checks, "cgra");
  if (!simulated && explains) fail("--explain needs the array: add --check cgra, or use --backend cgra");
  if (!simulated && simulation.records())
    fail("--trace, --report and why need the array: add --check cgra, or use --backend cgra");
  options.run = {.values = !simulation.timing_only,
                 .threads = simulation.threads > 0 ? simulation.threads : available_threads(),
                 .engine = simulation.engine_kind()};
  return options;
}

void NonFinite::add(std::span<const float> outputs) {
  count_ += std::ranges::count_if(outputs, [](float value) { return !std::isfinite(value); });
  all_ += outputs.size();
}

void NonFinite::warn() const {
  if (count_ == 0) return;
  std::cerr << fmt::format(
      "catena: warning: {} of {} outputs are NaN or infinite, and a cross-check says only that they are so on both "
      "sides\n",
      grouped(count_), grouped(all_));
}

int conclude(const HazardLog& hazards, const std::vector<std::string>& disagreements) {
  for (const Hazard& hazard : hazards.entries()) std::cerr << hazard.describe();
  for (const std::string& line : disagreements) std::cerr << "catena: " << line << '\n';
  return hazards.failed() || !disagreements.empty() ? 1 : 0;
}

}  // namespace catena

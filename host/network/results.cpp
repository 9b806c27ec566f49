#include "host/network/results.hpp"

#include "sim/error.hpp"

namespace catena {

std::optional<double> LayerResult::max_error(const std::string& checker) const {
  const auto share = contributions.find(checker);
  if (share == contributions.end() || !share->second.difference) return {};
  return share->second.difference->error();
}

Cost& Cost::operator+=(const Cost& other) {
  macs += other.macs;
  counters += other.counters;
  setup_cycles += other.setup_cycles;
  peak_cycles += other.peak_cycles;
  roofline_cycles += other.roofline_cycles;
  return *this;
}

double Cost::utilization() const { return peak_cycles == 0 ? 0 : peak_cycles / static_cast<double>(counters.total()); }

Cost NetworkResult::total() const {
  Cost sum;
  for (const LayerResult& layer : layers) sum += layer.cost;
  return sum;
}

std::optional<double> NetworkResult::max_error(const std::string& checker) const {
  std::optional<double> largest;
  for (const LayerResult& layer : layers) largest = std::max(largest, layer.max_error(checker));
  return largest;
}

std::vector<std::string> NetworkResult::disagreements() const {
  std::vector<std::string> lines;
  for (const auto& participant : participants) {
    const std::string& checker = participant.first;
    const auto layer =
        std::ranges::find_if(layers, [&](const auto& each) { return each.max_error(checker) > tolerance; });
    if (layer == layers.end()) continue;
    lines.push_back(
        fmt::format("{} and {} first disagree in layer '{}' ({}): its error is {:.3g}, and the tolerance {:g}", backend,
                    checker, layer->name, layer->op, layer->max_error(checker).value_or(0), tolerance));
  }
  return lines;
}

}  // namespace catena

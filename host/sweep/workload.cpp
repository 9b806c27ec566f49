#include "host/sweep/workload.hpp"

#include "host/network/network.hpp"

namespace catena {

LayerCosts evaluate(const SweepWorkload& workload, const Machine& machine, const std::function<void()>& poll) {
  const ComparisonOptions options{.checks = {}, .mapping = workload.mapping, .run = {.values = false, .poll = poll}};
  if (const auto* kernel = std::get_if<Workload>(&workload.work)) {
    const Comparison done = compare(*kernel, machine, {}, options);
    const Simulation& array = done.array.value();
    return {{workload.title,
             std::holds_alternative<ConvShape>(*kernel) ? "conv" : "matmul",
             {done.macs, array.outcome.counters, array.outcome.setup_cycles, array.roofline.cycles(),
              array.roofline.compute}}};
  }
  Network network{std::get<Graph>(workload.work), machine};
  LayerCosts costs;
  for (const LayerResult& layer : network.run({.batch = workload.batch}, options).layers)
    costs.push_back({layer.name, layer.op, layer.cost});
  return costs;
}

}  // namespace catena

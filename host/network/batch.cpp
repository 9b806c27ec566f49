#include "host/network/batch.hpp"

#include "host/backends/cpu.hpp"
#include "host/formats/input_file.hpp"
#include "host/graph/shapes.hpp"

namespace catena {

Batch::Batch(const Setting& setting, Index most_samples) : samples{most_samples}, setting_{setting} {
  if (!setting.run.values) return;
  for (const Index floats : setting.buffers.floats) buffers_.emplace_back(floats * samples * kFloatBytes);
}

std::span<float> Batch::values(NodeId id) const {
  if (buffers_.empty()) return {};
  return buffers_[setting_.buffers.of_node[id]].floats().first(samples * setting_.graph[id].size());
}

Layer Batch::layer(NodeId id, std::span<float> output) const {
  const Node& node = setting_.graph[id];
  Layer layer{node.operation, {}, samples, node.shape, output};
  for (const NodeId input : node.inputs) {
    const auto* constant = setting_.graph[input].as<op::Constant>();
    layer.inputs.push_back({setting_.graph[input].shape,
                            constant != nullptr ? values_of(constant->value) : values(input), constant != nullptr});
  }
  return layer;
}

Tracer* Batch::record(NodeId id, const Deployment& deployment, Recording& recording) const {
  const Node& node = setting_.graph[id];
  const PlacedLayer& placed = deployment[id];
  if (!placed.plan) {
    recording.host_layer(node.name, name_of(node.operation), placed.fixed.counters.total());
    return nullptr;
  }
  Dimensions shape = widened(node.shape, 1);
  shape[0] *= samples;
  const bool last = std::none_of(deployment.begin() + static_cast<Index>(id) + 1, deployment.end(),
                                 [](const PlacedLayer& later) { return later.plan != nullptr; });
  return recording.begin_layer(
      {node.name, name_of(node.operation), placed.kernel, setting_.graph.macs(id) * samples, shape, last});
}

double Batch::simulate(NodeId id, const PlacedLayer& placed, Tracer* trace, std::span<float> output, Cost& cost) {
  const Node& node = setting_.graph[id];
  cost = placed.fixed;
  if (!placed.plan) return setting_.run.values ? seconds_of([&] { evaluate(layer(id, output)); }) : 0;
  Operands operands = weights_of(node);
  operands.first = values(node.inputs[0]);
  if (node.inputs.size() > 1) operands.second = values(node.inputs[1]);
  operands.output = output;
  RunOptions options = setting_.run;
  options.trace = trace;
  options.scratch = &scratch_;
  if (placed.weights) options.weights = &*placed.weights;
  return seconds_of([&] {
    const Outcome outcome = catena::run(*placed.plan, setting_.machine, operands, options);
    cost.counters = outcome.counters;
    hazards.merge(outcome.hazards);
    threads = std::max(threads, outcome.threads);
  });
}

void Batch::compute(NodeId id, const Deployment* deployment, Tracer* trace) {
  LayerResult& result = layers.emplace_back();
  // What the array leaves to the host is the cpu backend's own code, so comparing the two would prove nothing.
  const bool on_host = deployment != nullptr && !(*deployment)[id].plan;
  const std::string& first = setting_.backends[0].first;
  for (const auto& [name, backend] : setting_.backends) {
    const bool checks = name != first;
    if (checks && reference_.size < values(id).size_bytes()) reference_ = Block{values(id).size_bytes()};
    const std::span<float> output = checks ? reference_.floats().first(values(id).size()) : values(id);
    Contribution& share = result.contributions[name];
    try {
      share.seconds = about(fmt::format("layer '{}'", setting_.graph[id].name), [&] {
        return backend ? backend->compute(layer(id, output))
                       : simulate(id, (*deployment)[id], trace, output, result.cost);
      });
    } catch (const Error& error) {
      // A GPU that is too small, say, costs the run only its check.
      if (!checks || name != "cudnn") throw;
      if (gpu_failure.empty()) gpu_failure = error.what();
      continue;
    }
    if (checks && !(on_host && name != "cudnn" && first != "cudnn")) share.difference.emplace().add(values(id), output);
  }
}

void Batch::run(const Deployment* deployment, bool fed, Recording* recording) {
  const Graph& graph = setting_.graph;
  layers.clear();
  hazards = {};
  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    if (graph[id].as<op::Input>() != nullptr && !std::exchange(fed, false))
      random_values(setting_.seed + id)(values(id));
    if (!does_work(graph[id])) continue;
    if (setting_.run.poll) setting_.run.poll();
    Tracer* const trace = recording != nullptr && deployment != nullptr ? record(id, *deployment, *recording) : nullptr;
    compute(id, deployment, trace);
  }
}

}  // namespace catena

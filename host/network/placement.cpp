#include "host/network/placement.hpp"

#include <algorithm>

#include "host/backends/layer.hpp"
#include "host/graph/shapes.hpp"

namespace catena {
namespace {

using Choice = std::optional<Kernel>;

class KernelChooser {
 public:
  KernelChooser(const Graph& graph, const Node& node, Index samples)
      : graph_{graph}, node_{node}, input_{graph[node.inputs.at(0)].shape}, samples_{samples} {}

  Choice operator()(const op::Conv& conv) const { return kernel_shape(conv, input_, samples_); }
  Choice operator()(const op::Linear& linear) const { return kernel_shape(linear, input_, samples_); }

  /// The array's mean divides every window by its whole size.
  Choice operator()(const op::Pool& pool) const {
    const auto whole = [&](float count) { return count == static_cast<float>(pool.size.area()); };
    if (pool.window.dilation != Size2{} ||
        (pool.kind == PoolShape::Kind::kAverage &&
         !std::ranges::all_of(window_counts(pool, {input_[2], input_[3]}, {node_.shape[2], node_.shape[3]}), whole)))
      return {};
    return kernel_shape(pool, input_, samples_);
  }

  Choice operator()(const op::ScaleShift& scale) const {
    const auto [batch, channels, pixels] = around(input_, 1, samples_);
    return scale_and_shift(batch, channels, {1, pixels}, scale.relu);
  }

  Choice operator()(const op::Activation& activation) const {
    ElementwiseShape relu{ElementwiseShape::Kind::kRelu, samples_ * node_.size()};
    if (activation.kind == op::Activation::Kind::kRelu) return relu;
    if (activation.kind != op::Activation::Kind::kClip || activation.a != 0 || !(activation.b > 0)) return {};
    relu.ceiling = activation.b;
    return relu;
  }

  Choice operator()(const op::Arithmetic& arithmetic) const {
    const auto whole = [&](NodeId id) {
      return graph_[id].as<op::Constant>() == nullptr && graph_[id].size() == node_.size();
    };
    if (arithmetic.kind != op::Arithmetic::Kind::kAdd || !std::ranges::all_of(node_.inputs, whole)) return {};
    return ElementwiseShape{ElementwiseShape::Kind::kAdd, samples_ * node_.size(), arithmetic.relu};
  }

  template <class Other>
  Choice operator()(const Other& /*operation*/) const {
    return {};
  }

 private:
  const Graph& graph_;
  const Node& node_;
  const Dimensions& input_;
  Index samples_;
};

/// Arithmetic operations for each output. A comparison, an exponential and a division count as one each.
Index operations_of(const Node& node) {
  if (const auto* activation = node.as<op::Activation>()) {
    using enum op::Activation::Kind;
    switch (activation->kind) {
      case kClip:
      case kLeakyRelu: return 2;
      case kSigmoid:
      case kSilu: return 3;
      case kHardSigmoid:
      case kTanh: return 4;
      case kHardSwish: return 5;
      default: return 1;
    }
  }
  if (const auto* pool = node.as<op::Pool>()) return pool->size.area();
  if (const auto* arithmetic = node.as<op::Arithmetic>()) return arithmetic->relu ? 2 : 1;
  if (node.as<op::Softmax>() != nullptr) return 5;
  return node.as<op::Threshold>() != nullptr ? 1 : 0;
}

}  // namespace

bool does_work(const Node& node) { return !node.inputs.empty() && node.as<op::Reshape>() == nullptr; }

std::optional<Kernel> array_kernel(const Graph& graph, NodeId id, Index samples) {
  return std::visit(KernelChooser{graph, graph[id], samples}, graph[id].operation);
}

Operands weights_of(const Node& node) {
  if (const auto* conv = node.as<op::Conv>()) return {{}, conv->weights->data, values_of(conv->bias)};
  if (const auto* linear = node.as<op::Linear>()) return {{}, linear->weights->data, values_of(linear->bias)};
  if (const auto* scale = node.as<op::ScaleShift>()) return {{}, scale->scale->data, scale->shift->data};
  return {};
}

HostWork host_work(const Graph& graph, NodeId id, Index samples) {
  const Node& node = graph[id];
  Index floats = samples * node.size();
  for (const NodeId input : node.inputs)
    floats += graph[input].size() * (graph[input].as<op::Constant>() != nullptr ? 1 : samples);
  return {static_cast<std::uint64_t>(floats * kFloatBytes),
          static_cast<std::uint64_t>(samples * node.size() * operations_of(node))};
}

Buffers::Buffers(const Graph& graph) : of_node(graph.nodes().size()) {
  const std::size_t count = of_node.size();
  std::vector<NodeId> owner(count);
  std::vector<NodeId> last_use(count);
  for (NodeId id = 0; id < count; ++id) {
    owner[id] = graph[id].as<op::Reshape>() != nullptr ? owner[graph[id].inputs[0]] : id;
    last_use[id] = id;
    for (const NodeId input : graph[id].inputs) last_use[owner[input]] = id;
  }
  last_use[owner[graph.output()]] = count;
  std::vector<NodeId> busy_until;
  for (NodeId id = 0; id < count; ++id) {
    if (graph[id].as<op::Constant>() != nullptr) continue;
    if (owner[id] != id) {
      of_node[id] = of_node[owner[id]];
      continue;
    }
    of_node[id] = std::ranges::find_if(busy_until, [&](NodeId until) { return until < id; }) - busy_until.begin();
    if (of_node[id] == busy_until.size()) {
      busy_until.push_back(0);
      floats.push_back(0);
    }
    busy_until[of_node[id]] = last_use[id];
    floats[of_node[id]] = std::max(floats[of_node[id]], graph[id].size());
  }
}

}  // namespace catena

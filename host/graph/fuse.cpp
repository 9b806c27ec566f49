// Each rule looks at a layer as it is added, and at those that feed it. It adds what replaces them, and leaves the
// replaced ones for `prune`.

#include <algorithm>
#include <cmath>
#include <set>

#include "host/backends/cpu.hpp"
#include "host/graph/folding.hpp"
#include "host/graph/shapes.hpp"
#include "host/graph/simplify.hpp"

namespace catena {
namespace {

using Kind = op::Activation::Kind;
using Added = std::optional<NodeId>;

bool* relu_flag(Operation& operation) {
  return std::visit(
      [](auto& op) -> bool* {
        if constexpr (requires { op.relu; }) return &op.relu;
        return nullptr;
      },
      operation);
}

bool is_activation(const Node& node, Kind kind) {
  const auto* activation = node.as<op::Activation>();
  return activation != nullptr && activation->kind == kind;
}

// NOLINTBEGIN(misc-no-recursion): a rule adds at most three layers, each simpler than the one that it replaces
class Fuser {
 public:
  explicit Fuser(const Graph& old)
      : rounds_{std::ranges::any_of(old.nodes(), [](const Node& node) { return is_activation(node, Kind::kRound); })} {
    std::vector<int> uses(old.nodes().size());
    ++uses[old.output()];
    for (const Node& node : old.nodes()) {
      for (const NodeId input : node.inputs) ++uses[input];
    }
    std::vector<NodeId> moved;
    for (Node node : old.nodes()) {
      for (NodeId& input : node.inputs) input = moved[input];
      const NodeId id = add(node);
      if (uses[moved.size()] > 1) shared_.insert(id);
      moved.push_back(id);
    }
    result.set_output(moved[old.output()]);
  }

  Graph result;

 private:
  NodeId add(const Node& node) {
    std::vector<Weights> constants;
    for (const NodeId input : node.inputs) {
      if (const auto* constant = result[input].as<op::Constant>()) constants.push_back(constant->value);
    }
    if (!constants.empty() && constants.size() == node.inputs.size())
      return result.add(node.name, op::Constant{share(evaluate(node.operation, constants))});
    const Added replaced = std::visit([&](const auto& operation) { return rule(operation, node); }, node.operation);
    return replaced ? *replaced : result.add(node.name, node.operation, node.inputs);
  }

  /// A copy of what feeds `node`, if nothing else reads it and it applies no ReLU.
  [[nodiscard]] std::optional<Node> absorbable(const Node& node) const {
    Node feeder = result[node.inputs[0]];
    const bool* relu = relu_flag(feeder.operation);
    if (shared_.contains(node.inputs[0]) || (relu != nullptr && *relu)) return {};
    return feeder;
  }

  NodeId replace(const Node& feeder, Operation operation) {
    return result.add(feeder.name, std::move(operation), feeder.inputs);
  }

  template <class Other>
  Added rule(const Other& /*operation*/, const Node& /*node*/) {
    return {};
  }

  Added rule(const op::Reshape& /*reshape*/, const Node& node) {
    NodeId source = node.inputs[0];
    if (result[source].as<op::Reshape>() != nullptr) {
      // What reads the first reshape now shares its input.
      if (shared_.contains(source)) shared_.insert(result[source].inputs[0]);
      source = result[source].inputs[0];
    }
    return result[source].shape == node.shape ? source : result.add(node.name, op::Reshape{node.shape}, {source});
  }

  Added rule(op::Conv conv, const Node& node) {
    const Node feeder = result[node.inputs[0]];
    const auto* pad = feeder.as<op::Pad>();
    if (pad == nullptr || !fold(*pad, conv.window)) return {};
    return result.add(node.name, conv, feeder.inputs);
  }

  Added rule(op::Linear linear, const Node& node) {
    std::vector<NodeId> inputs = node.inputs;
    if (const Node flat = result[inputs[0]]; flat.as<op::Reshape>() != nullptr && flat.shape.size() == 2) {
      const Node moved = result[flat.inputs[0]];
      if (const auto* transpose = moved.as<op::Transpose>();
          transpose != nullptr && transpose->axes[0] == 0 && moved.shape[0] == flat.shape[0]) {
        linear.weights = rows_before(*transpose, moved.shape, *linear.weights);
        inputs[0] = add({flat.name, flat.operation, moved.inputs, flat.shape});
      }
    }
    // Signs that were scaled are signs still, with the scale in the weights.
    const Node feeder = result[inputs[0]];
    const auto* scaled = feeder.as<op::ScaleShift>();
    const float size = scaled != nullptr ? common_factor(*scaled) : 0;
    const NodeId signs = size != 0 ? feeder.inputs[0] : inputs[0];
    std::optional<op::ScaleShift> rest;
    if (!linear.binary && !linear.relu && node.shape.size() == 2 && gives_signs(signs))
      rest = beside_signs(linear, size != 0 ? size : 1);
    if (!rest) return result.add(node.name, linear, inputs);
    const NodeId product = result.add(node.name, op::Linear{linear.weights, nullptr, true}, {signs});
    return add({node.name + " (scale)", *rest, {product}, node.shape});
  }

  Added rule(const op::ScaleShift& scale, const Node& node) {
    if (common_factor(scale) == 1) return node.inputs[0];
    const std::optional<Node> feeder = absorbable(node);
    if (!feeder) return {};
    if (const auto* conv = feeder->as<op::Conv>(); conv != nullptr && may_fold(scale, *conv->weights, false))
      return replace(*feeder, folded(*conv, scale));
    if (const auto* linear = feeder->as<op::Linear>();
        linear != nullptr && node.shape.size() == 2 && may_fold(scale, *linear->weights, linear->binary))
      return replace(*feeder, folded(*linear, scale));
    if (const auto* first = feeder->as<op::ScaleShift>()) return replace(*feeder, folded(*first, scale));
    return {};
  }

  Added rule(const op::Activation& activation, const Node& node) {
    std::optional<Node> feeder = absorbable(node);
    if (!feeder) return {};
    if (activation.kind == Kind::kSign && activation.a == 1) {
      const auto* scale = feeder->as<op::ScaleShift>();
      return scale != nullptr ? replace(*feeder, threshold_of(*scale)) : Added{};
    }
    const bool open_clip = activation.kind == Kind::kClip && activation.a == 0 && std::isinf(activation.b);
    if (activation.kind != Kind::kRelu && !open_clip) return {};
    // ReLU and a maximum commute.
    const auto* pool = feeder->as<op::Pool>();
    const bool pooled = pool != nullptr && pool->kind == PoolShape::Kind::kMax;
    std::optional<Node> fused = pooled ? absorbable(*feeder) : feeder;
    bool* const relu = fused ? relu_flag(fused->operation) : nullptr;
    if (relu == nullptr) return {};
    *relu = true;
    const NodeId id = replace(*fused, fused->operation);
    return pooled ? result.add(feeder->name, *pool, {id}) : id;
  }

  Added rule(const op::Arithmetic& arithmetic, const Node& node) {
    for (const int side : {0, 1}) {
      const NodeId value = node.inputs[side];
      const Node other = result[node.inputs[1 - side]];
      if (const auto* constant = other.as<op::Constant>(); constant != nullptr && result[value].shape == node.shape) {
        // A reciprocal could tip a value that is about to be rounded.
        if (rounds_ && arithmetic.kind == op::Arithmetic::Kind::kDivide && !is_one(*constant->value)) return {};
        if (const auto scale = as_scale(arithmetic, *constant->value, side == 0, node.shape))
          return add({node.name, *scale, {value}, node.shape});
      }
      if (arithmetic.kind != op::Arithmetic::Kind::kMultiply || arithmetic.relu || other.inputs != std::vector{value})
        continue;
      if (is_activation(other, Kind::kSigmoid)) return result.add(node.name, op::Activation{Kind::kSilu}, {value});
      if (is_activation(other, Kind::kHardSigmoid) && other.as<op::Activation>()->a == 1.0F / 6 &&
          other.as<op::Activation>()->b == 0.5F)
        return result.add(node.name, op::Activation{Kind::kHardSwish}, {value});
    }
    return {};
  }

  static bool is_one(const Tensor& tensor) { return tensor.data == std::vector{1.0F}; }

  [[nodiscard]] bool gives_signs(NodeId id) const {
    for (;; id = result[id].inputs[0]) {
      const Node& node = result[id];
      const auto* pool = node.as<op::Pool>();
      if (node.as<op::Reshape>() != nullptr || node.as<op::Transpose>() != nullptr ||
          (pool != nullptr && pool->kind == PoolShape::Kind::kMax))
        continue;
      return node.as<op::Threshold>() != nullptr ||
             (is_activation(node, Kind::kSign) && std::abs(node.as<op::Activation>()->a) == 1);
    }
  }

  bool rounds_;
  std::set<NodeId> shared_;  ///< read by several layers
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Graph fuse(const Graph& graph) { return Fuser{graph}.result; }

}  // namespace catena

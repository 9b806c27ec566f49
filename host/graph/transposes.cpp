#include <algorithm>
#include <map>
#include <numeric>

#include "host/graph/shapes.hpp"
#include "host/graph/simplify.hpp"

namespace catena {
namespace {

Dimensions identity(std::size_t axes) {
  Dimensions order(axes);
  std::ranges::iota(order, 0);
  return order;
}

Dimensions inverse(const Dimensions& order) {
  Dimensions result(order.size());
  for (Index axis = 0; axis < std::ssize(order); ++axis) result[order[axis]] = axis;
  return result;
}

/// An old node's value: a new node's, with a transpose that has not been applied yet.
struct Pending {
  NodeId id = 0;
  Dimensions axes;
  std::string name;  ///< of that transpose
};

class Canceller {
 public:
  explicit Canceller(const Graph& old) {
    for (const Node& node : old.nodes()) values_.push_back(convert(node));
    result.set_output(apply(values_[old.output()]));
  }

  Graph result;

 private:
  Pending convert(const Node& node) {
    if (const auto* transpose = node.as<op::Transpose>()) {
      const Pending& input = values_[node.inputs[0]];
      return {input.id, permuted(input.axes, transpose->axes), node.name};
    }
    Pending value{.axes = identity(node.shape.size())};
    Operation operation = node.operation;
    std::vector<NodeId> inputs;
    if (const Pending* lead = leading_input(node); lead != nullptr && reorder(operation, lead->axes)) {
      value = *lead;
      for (const NodeId input : node.inputs) {
        Pending wide = widen(values_[input], node.shape.size());
        wide.axes = permuted(wide.axes, inverse(lead->axes));
        if (wide.name.empty()) wide.name = lead->name;
        inputs.push_back(apply(wide));
      }
    } else {
      for (const NodeId input : node.inputs) inputs.push_back(apply(values_[input]));
    }
    value.id = result.add(node.name, std::move(operation), std::move(inputs));
    return value;
  }

  /// The largest input with a transpose pending on all the node's axes.
  const Pending* leading_input(const Node& node) const {
    const Pending* lead = nullptr;
    for (const NodeId input : node.inputs) {
      const Pending& value = values_[input];
      if (value.axes.size() != node.shape.size() || std::ranges::is_sorted(value.axes)) continue;
      if (lead == nullptr || result[value.id].size() > result[lead->id].size()) lead = &value;
    }
    return lead;
  }

  /// Makes the operation work ahead of the transpose, if it can.
  static bool reorder(Operation& operation, const Dimensions& axes) {
    if (auto* concat = std::get_if<op::Concat>(&operation)) {
      concat->axis = axes[concat->axis];
    } else if (auto* softmax = std::get_if<op::Softmax>(&operation)) {
      softmax->axis = axes[softmax->axis];
    } else if (auto* pad = std::get_if<op::Pad>(&operation)) {
      pad->before = permuted(pad->before, inverse(axes));
      pad->after = permuted(pad->after, inverse(axes));
    } else {
      return std::holds_alternative<op::Activation>(operation) || std::holds_alternative<op::Arithmetic>(operation);
    }
    return true;
  }

  Pending widen(const Pending& value, std::size_t axes) {
    if (value.axes.size() == axes) return value;
    const NodeId id = apply(value);
    return {result.add(result[id].name, op::Reshape{widened(result[id].shape, axes)}, {id}), identity(axes)};
  }

  NodeId apply(const Pending& value) {
    if (std::ranges::is_sorted(value.axes)) return value.id;
    const auto [entry, fresh] = applied_.try_emplace({value.id, value.axes});
    if (!fresh) return entry->second;
    const Dimensions shape = result[value.id].shape;
    Dimensions moving = value.axes;
    std::erase_if(moving, [&](Index axis) { return shape[axis] == 1; });
    const Operation operation = std::ranges::is_sorted(moving) ? Operation{op::Reshape{permuted(shape, value.axes)}}
                                                               : op::Transpose{value.axes};
    return entry->second = result.add(value.name, operation, {value.id});
  }

  std::vector<Pending> values_;  ///< by old node
  std::map<std::pair<NodeId, Dimensions>, NodeId> applied_;
};

}  // namespace

Graph cancel_transposes(const Graph& graph) { return Canceller{graph}.result; }

}  // namespace catena

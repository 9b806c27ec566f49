#pragma once

#include <set>

#include "host/graph/graph.hpp"
#include "host/models/onnx/file.hpp"

namespace catena::onnx_file {

/// The graph so far.
struct Scope {
  Graph graph;
  Index opset = 1;
  std::map<std::string, NodeId> values;
  std::set<std::string> integers;  ///< the values whose type is an integer
  Index folded = 0;                ///< elements of constants that were computed
};

/// One ONNX node on its way into the graph. Whatever it adds on constants alone is computed at once.
class Call {
 public:
  Call(Scope& scope, const Node& node);

  [[nodiscard]] Index opset() const { return scope_.opset; }
  [[nodiscard]] std::size_t inputs() const { return node_.inputs.size(); }
  [[nodiscard]] bool has_input(std::size_t index) const { return index < inputs() && !node_.inputs[index].empty(); }
  [[nodiscard]] NodeId input(std::size_t index = 0) const;
  [[nodiscard]] Dimensions shape(NodeId id) const { return scope_.graph[id].shape; }
  [[nodiscard]] Dimensions shape() const { return shape(input()); }
  [[nodiscard]] Index rank() const { return std::ssize(shape()); }
  /// Null unless it is known before the model runs.
  [[nodiscard]] Weights known(std::size_t index) const;
  /// These throw an Error unless it is.
  [[nodiscard]] Weights constant(std::size_t index) const;
  [[nodiscard]] float scalar(std::size_t index) const;

  [[nodiscard]] const Attribute* find(std::string_view name) const;
  [[nodiscard]] Index integer(std::string_view name, Index otherwise) const;
  [[nodiscard]] float real(std::string_view name, float otherwise) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view otherwise) const;
  /// A list that older operator sets give as an attribute, and newer ones as an input.
  [[nodiscard]] Dimensions list(std::string_view name, std::size_t index = SIZE_MAX, Dimensions otherwise = {}) const;
  /// Counted from the front.
  [[nodiscard]] static Index axis(Index given, Index axes);

  NodeId add(Operation operation, std::vector<NodeId> inputs);
  NodeId add(Operation operation) { return add(std::move(operation), {input()}); }
  NodeId add(Tensor constant) { return add(op::Constant{share(std::move(constant))}, {}); }
  NodeId reshape(NodeId id, Dimensions sizes) { return add(op::Reshape{std::move(sizes)}, {id}); }
  /// Counts a constant of this shape against the limit, before it is made.
  void reserve(const Dimensions& sizes);

  bool integer_result = false;  ///< at first, whether the first input is an integer

 private:
  Scope& scope_;
  const Node& node_;
};

/// Each returns the node's first output.
using Converters = std::map<std::string_view, NodeId (*)(Call&)>;
const Converters& layer_converters();
const Converters& shape_converters();

}  // namespace catena::onnx_file

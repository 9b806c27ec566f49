#pragma once

#include "host/graph/operations.hpp"

namespace catena {

using NodeId = std::size_t;

inline constexpr std::size_t kMostNodes = 100'000;

struct Node {
  std::string name;
  Operation operation;
  std::vector<NodeId> inputs;  ///< all earlier in the graph
  Dimensions shape;            ///< of its output

  template <class Op>
  [[nodiscard]] const Op* as() const {
    return std::get_if<Op>(&operation);
  }
  [[nodiscard]] Index size() const { return count_elements(shape, "the output"); }
};

/// A network, in the order in which it runs. Its shapes are those of one *sample*: one run of the model as it was
/// saved, with its own batch axis. Backends run any number of samples at once, along a further, outermost axis.
///
/// A reader adds the layers as the file has them, with a Transpose on either side of one whose channels come last.
/// `simplify` then cancels, folds and fuses. A model has one Input; a list of unrelated layers has one for each.
class Graph {
 public:
  /// Throws an Error that names the layer and what it expected, if the shapes do not fit.
  NodeId add(std::string name, Operation operation, std::vector<NodeId> inputs = {});

  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_.at(id); }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] std::vector<NodeId> inputs() const;

  /// The last node added, unless `set_output` chose another.
  [[nodiscard]] NodeId output() const { return output_.value_or(nodes_.size() - 1); }
  void set_output(NodeId id) { output_ = id; }

  /// The multiply-adds of a convolution or a linear layer, for one sample.
  [[nodiscard]] std::uint64_t macs(NodeId id) const;

 private:
  std::vector<Node> nodes_;
  std::optional<NodeId> output_;
};

}  // namespace catena

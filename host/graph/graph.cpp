#include "host/graph/graph.hpp"

#include "host/graph/shapes.hpp"
#include "sim/error.hpp"

namespace catena {

NodeId Graph::add(std::string name, Operation operation, std::vector<NodeId> inputs) {
  if (nodes_.size() == kMostNodes) fail("it has more than {} layers", grouped(kMostNodes));
  std::vector<Dimensions> shapes;
  shapes.reserve(inputs.size());
  for (const NodeId input : inputs) shapes.push_back(nodes_.at(input).shape);
  Dimensions shape;
  try {
    shape = output_shape(operation, shapes);
  } catch (const Error& error) {
    fail("layer '{}' ({}): {}", name, name_of(operation), error.what());
  }
  nodes_.push_back({std::move(name), std::move(operation), std::move(inputs), std::move(shape)});
  return nodes_.size() - 1;
}

std::vector<NodeId> Graph::inputs() const {
  std::vector<NodeId> found;
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    if (nodes_[id].as<op::Input>() != nullptr) found.push_back(id);
  }
  return found;
}

std::uint64_t Graph::macs(NodeId id) const {
  const Node& node = nodes_.at(id);
  if (const auto* conv = node.as<op::Conv>()) return kernel_shape(*conv, nodes_[node.inputs[0]].shape).macs();
  if (const auto* linear = node.as<op::Linear>()) return kernel_shape(*linear, nodes_[node.inputs[0]].shape).macs();
  return 0;
}

}  // namespace catena

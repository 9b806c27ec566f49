#include "host/graph/simplify.hpp"

namespace catena {

Graph prune(const Graph& graph) {
  std::vector<bool> needed(graph.nodes().size());
  needed[graph.output()] = true;
  for (const NodeId input : graph.inputs()) needed[input] = true;
  for (NodeId id = needed.size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const NodeId input : graph[id].inputs) needed[input] = true;
  }
  Graph pruned;
  std::vector<NodeId> moved(needed.size());
  for (NodeId id = 0; id < needed.size(); ++id) {
    if (!needed[id]) continue;
    std::vector<NodeId> inputs = graph[id].inputs;
    for (NodeId& input : inputs) input = moved[input];
    moved[id] = pruned.add(graph[id].name, graph[id].operation, std::move(inputs));
  }
  pruned.set_output(moved[graph.output()]);
  return pruned;
}

Graph simplify(const Graph& graph) {
  if (graph.inputs().size() > 1) return graph;
  return prune(fuse(prune(cancel_transposes(prune(graph)))));
}

}  // namespace catena

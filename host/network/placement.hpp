#pragma once
// Where each layer of a graph runs, and where its values lie.

#include "host/graph/graph.hpp"
#include "kernels/planner.hpp"

namespace catena {

/// Inputs, constants and reshapes cost nothing.
bool does_work(const Node& node);

/// The kernel that runs a node on the array. Nothing if the host has to.
std::optional<Kernel> array_kernel(const Graph& graph, NodeId id, Index samples);
/// The kernel's `second` and `bias`, where they are the node's own.
Operands weights_of(const Node& node);

/// What the host reads, writes and computes if it runs the node itself.
HostWork host_work(const Graph& graph, NodeId id, Index samples);

/// Nodes whose values are never needed at the same time share a buffer, and a reshape shares its input's.
struct Buffers {
  explicit Buffers(const Graph& graph);

  std::vector<std::size_t> of_node;  ///< not for constants
  std::vector<Index> floats;         ///< in each buffer, for one sample
};

}  // namespace catena

#pragma once

#include "host/graph/graph.hpp"

namespace catena {

/// The same function in fewer and cheaper layers: all the passes below. A list of unrelated layers stays as it is.
Graph simplify(const Graph& graph);

/// Moves transposes towards the output, where most meet their inverse.
Graph cancel_transposes(const Graph& graph);

/// Folds constants, batch norms and padding into their neighbours, fuses ReLU, turns a batch norm and a sign into a
/// threshold, and finds the linear layers that multiply only signs.
Graph fuse(const Graph& graph);

/// Drops what the output does not depend on, but for the inputs.
Graph prune(const Graph& graph);

}  // namespace catena

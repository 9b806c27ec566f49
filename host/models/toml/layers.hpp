#pragma once

#include "host/models/toml/entry.hpp"
#include "host/models/weights/reading.hpp"

namespace catena {

/// One entry of `layers`, on its way into the graph.
struct TomlLayer {
  Entry& entry;
  std::string name;
  std::vector<NodeId> inputs;  ///< those named by `from`, or else the layer before
  NodeId previous;
  Graph& graph;
  const WeightFile& file;
  const Reading& reading;
  std::set<const StoredLayer*>& used;
};

/// Adds the layer's nodes, and returns the last.
using TomlOperator = std::function<NodeId(TomlLayer&)>;

/// `batch` followed by the sizes under `key`, or else the sizes under `full_key` alone.
Dimensions read_shape(Entry& entry, std::string_view key, std::string_view full_key, Index batch);

/// By the value of `op`.
const std::map<std::string_view, TomlOperator>& toml_operators();

}  // namespace catena

#pragma once
// Adds one call of a Keras layer to a graph.

#include "host/models/keras/config.hpp"
#include "host/models/weights/reading.hpp"

namespace catena::keras {

/// A tensor as Keras sees it. Between layers that work on images, its last axis stays where operators want it.
struct Value {
  NodeId node = 0;
  bool moved = false;  ///< the node has batch, channels, height, width where Keras has the channels last
};

struct Builder {
  Graph& graph;
  const Config& config;
  const Reading& reading;
  std::string name;
  Settings settings;
  std::vector<Value> inputs;
  const StoredLayer* stored = nullptr;

  [[nodiscard]] Value input() const;
  [[nodiscard]] Dimensions shape(Value value) const;
  /// The node's axis for one of Keras's, which may count backwards.
  [[nodiscard]] Index axis(Value value, Index axis) const;
  [[nodiscard]] bool channels_first() const;

  /// The node takes the layer's name, followed by `step` if there is one.
  Value add(Operation operation, Value value, std::string_view step = "");
  Value arithmetic(op::Arithmetic::Kind kind, Value left, Value right, std::string_view step = "");
  Value constant(Tensor tensor);

  /// With its node's axes in Keras's order.
  Value plain(Value value);
  /// With the last of its four axes second in its node.
  Value moved(Value value);
  /// With its node's axes in the order that operators want of an image.
  Value image(Value value);
  /// In the same order as `other`, so that the two can be joined.
  Value like(Value value, Value other);

  /// The layer's tensors, which must be as many as `names` has entries that are not empty. The others are null.
  [[nodiscard]] std::vector<Weights> tensors(const std::vector<std::string_view>& names) const;
  /// Reads filters or a matrix, which must have the shape `expected` in the operator's order.
  [[nodiscard]] Weights weights(const Weights& tensor, const Dimensions& expected) const;

  [[nodiscard]] std::string name_of(std::string_view step) const;
};

struct LayerKind {
  std::function<Value(Builder&)> add;
  std::string_view group;  ///< its class as Keras 3 spells it in paths, if it has weights
};

/// Null for a class, function or activation that Catena does not have.
const LayerKind* find_kind(std::string_view kind);

/// The layer's `activation` setting, on `value`.
Value activate(Builder& layer, Value value, std::string_view step);

using LayerKinds = std::map<std::string_view, LayerKind>;
LayerKinds weighted_layers();
LayerKinds shaping_layers();
LayerKinds elementwise_layers();

}  // namespace catena::keras

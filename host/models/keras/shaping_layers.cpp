// Pools, and the layers that only move values.

#include <algorithm>
#include <numeric>

#include "host/models/keras/builder.hpp"
#include "sim/error.hpp"

namespace catena::keras {
namespace {

using enum PoolShape::Kind;

Size2 size_of(const Builder& layer, Value image) {
  return {layer.graph[image.node].shape[2], layer.graph[image.node].shape[3]};
}

LayerKind pool(PoolShape::Kind kind) {
  return {[kind](Builder& layer) {
    const Value image = layer.image(layer.input());
    op::Pool pool{kind, layer.settings.size({"pool_size"})};
    pool.window.stride = layer.settings.size({"strides"}, pool.size);
    const std::string padding = layer.settings.text({"padding", "border_mode"}, "valid");
    if (padding != "same" && padding != "valid") fail("Catena has no padding '{}'", padding);
    if (padding == "same") layer.reading.pad_to_keep(pool.window, size_of(layer, image), pool.size, Padded::kPool);
    return layer.add(pool, image);
  }};
}

Value pool_whole(Builder& layer, PoolShape::Kind kind, Value image) {
  const Value pooled = layer.add(op::Pool{kind, size_of(layer, image)}, image);
  return layer.settings.flag({"keepdims"}, false) ? pooled : layer.add(op::Reshape{{1, -1}}, {pooled.node}, "flatten");
}

LayerKind global_pool(PoolShape::Kind kind) {
  return {[kind](Builder& layer) { return pool_whole(layer, kind, layer.image(layer.input())); }};
}

Value mean(Builder& layer) {
  const Value value = layer.input();
  Dimensions axes = layer.settings.wholes({"axis"});
  for (Index& axis : axes) axis = layer.axis({value.node}, axis);
  std::ranges::sort(axes);
  if (layer.shape(value).size() != 4 || (axes != Dimensions{1, 2} && axes != Dimensions{2, 3}))
    fail("Catena takes a mean only over an image's height and width");
  return pool_whole(layer, kAverage, axes[0] == 1 ? layer.moved(value) : layer.plain(value));
}

/// `sign` is −1 to crop.
LayerKind border(Index sign) {
  return {[sign](Builder& layer) {
    Dimensions sides = layer.settings.wholes({"padding", "cropping"});
    if (sides.size() == 1 || sides.size() == 2) sides = {sides.front(), sides.front(), sides.back(), sides.back()};
    if (sides.size() != 4) fail("expected a size for the top, bottom, left and right");
    const op::Pad pad{{0, 0, sign * sides[0], sign * sides[2]}, {0, 0, sign * sides[1], sign * sides[3]}};
    return layer.add(pad, layer.image(layer.input()));
  }};
}

/// The rows and columns by which the input is larger than the layer's `height` and `width`.
Size2 excess(const Builder& layer, Value image) {
  return {size_of(layer, image).height - layer.settings.whole({"height"}),
          size_of(layer, image).width - layer.settings.whole({"width"})};
}

Value resizing(Builder& layer) {
  const Value image = layer.image(layer.input());
  if (excess(layer, image) != Size2{0, 0}) {
    fail("it would resize {} to {}×{}, which Catena does only to pictures, before the model\n  {}",
         describe(layer.shape(image)), layer.settings.whole({"height"}), layer.settings.whole({"width"}),
         "save the model without this layer, and give --resize");
  }
  return image;
}

Value center_crop(Builder& layer) {
  const Value image = layer.image(layer.input());
  const auto [rows, columns] = excess(layer, image);
  if (rows < 0 || columns < 0) return resizing(layer);
  return layer.add(op::Pad{{0, 0, -(rows / 2), -(columns / 2)}, {0, 0, rows / 2 - rows, columns / 2 - columns}}, image);
}

Value flatten(Builder& layer) {
  Value value = layer.plain(layer.input());
  // Where a Flatten is told that channels come first, it puts them last.
  if (layer.settings.text({"data_format"}, "") == "channels_first" && layer.shape(value).size() > 2) {
    Dimensions axes(layer.shape(value).size());
    std::ranges::iota(axes, 0);
    std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
    value = layer.add(op::Transpose{axes}, value, "channels_last");
  }
  return layer.add(op::Reshape{{1, -1}}, value);
}

Value reshape(Builder& layer) {
  Dimensions shape = layer.settings.wholes({"target_shape", "newshape", "shape"});
  // The layer's shape is without the batch; the operation's is with it.
  if (layer.settings.has({"target_shape"})) shape.insert(shape.begin(), 1);
  return layer.add(op::Reshape{shape}, layer.plain(layer.input()));
}

Value permute(Builder& layer) {
  Dimensions axes = layer.settings.wholes({"dims", "axes", "perm"});
  if (layer.settings.has({"dims"})) axes.insert(axes.begin(), 0);
  return layer.add(op::Transpose{axes}, layer.plain(layer.input()));
}

Value concatenate(Builder& layer) {
  if (layer.inputs.empty()) fail("it has no input");
  const bool moved = std::ranges::all_of(layer.inputs, &Value::moved);
  std::vector<NodeId> nodes;
  nodes.reserve(layer.inputs.size());
  for (const Value value : layer.inputs) nodes.push_back(moved ? value.node : layer.plain(value).node);
  const Index axis = layer.axis({nodes[0], moved}, layer.settings.whole({"axis", "concat_axis"}, -1));
  return {layer.graph.add(layer.name, op::Concat{axis}, nodes), moved};
}

}  // namespace

LayerKinds shaping_layers() {
  LayerKinds kinds{
      {"MaxPooling2D", pool(kMax)},
      {"AveragePooling2D", pool(kAverage)},
      {"GlobalMaxPooling2D", global_pool(kMax)},
      {"GlobalAveragePooling2D", global_pool(kAverage)},
      {"ZeroPadding2D", border(1)},
      {"Cropping2D", border(-1)},
      {"CenterCrop", {center_crop}},
      {"Resizing", {resizing}},
      {"RandomCrop", {resizing}},
      {"Flatten", {flatten}},
  };
  for (const char* kind : {"Mean", "tf.math.reduce_mean"}) kinds[kind] = {mean};
  for (const char* kind : {"Reshape", "tf.reshape"}) kinds[kind] = {reshape};
  for (const char* kind : {"Permute", "Transpose", "tf.compat.v1.transpose"}) kinds[kind] = {permute};
  for (const char* kind : {"Concatenate", "tf.concat"}) kinds[kind] = {concatenate};
  // These act only in training.
  for (const char* kind : {"ActivityRegularization",
                           "AlphaDropout",
                           "Dropout",
                           "GaussianDropout",
                           "GaussianNoise",
                           "Identity",
                           "RandomBrightness",
                           "RandomColorJitter",
                           "RandomContrast",
                           "RandomErasing",
                           "RandomFlip",
                           "RandomGaussianBlur",
                           "RandomGrayscale",
                           "RandomHeight",
                           "RandomHue",
                           "RandomRotation",
                           "RandomSaturation",
                           "RandomSharpness",
                           "RandomShear",
                           "RandomTranslation",
                           "RandomWidth",
                           "RandomZoom",
                           "SpatialDropout2D",
                           "linear",
                           "tf.identity"})
    kinds[kind] = {&Builder::input};
  return kinds;
}

}  // namespace catena::keras

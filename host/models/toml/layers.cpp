// What each `op` of an architecture file means.

#include "host/models/toml/layers.hpp"

#include <algorithm>
#include <limits>

#include "host/models/toml/words.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

/// What a framework does unless it is told otherwise.
struct Defaults {
  bool ceil = false;  ///< in a max pool
  bool count_pad = false;
  std::optional<double> epsilon;
  std::optional<double> slope;
};

Defaults defaults_of(const TomlLayer& layer) {
  switch (layer.file.framework) {
    case Framework::kChainer: return {true, true, 2e-5, 0.2};
    case Framework::kKeras: return {false, false, 1e-3, 0.3};
    case Framework::kPaddle: return {false, false, 1e-5, 0.01};
    case Framework::kPyTorch: return {false, layer.reading.axes != Axes::kPaddle, 1e-5, 0.01};
    default: return {};
  }
}

NodeId add(TomlLayer& layer, Operation operation) {
  return layer.graph.add(layer.name, std::move(operation), layer.inputs);
}

/// Adds a node that comes before the layer's own.
void prepare(TomlLayer& layer, std::string_view step, Operation operation) {
  layer.inputs = {layer.graph.add(fmt::format("{}/{}", layer.name, step), std::move(operation), layer.inputs)};
}

Dimensions input_shape(const TomlLayer& layer) { return layer.graph[layer.inputs[0]].shape; }

Size2 image_of(const TomlLayer& layer) {
  const Dimensions shape = input_shape(layer);
  if (shape.size() != 4) fail("expected an image of batch, channels, height and width, but got {}", describe(shape));
  return {shape[2], shape[3]};
}

const StoredLayer& stored(TomlLayer& layer, std::string_view key = "weights") {
  const std::string name = layer.entry.text(key);
  const StoredLayer* found = layer.file.find(name);
  if (found == nullptr) fail("the weights have no layer '{}'\n  their layers are {}", name, layer.file.layer_names());
  layer.used.insert(found);
  return *found;
}

/// The layer's tensors, which must have these numbers of axes, and then its bias or null.
std::vector<Weights> with_bias(TomlLayer& layer, const std::vector<std::size_t>& ranks, std::string_view expected) {
  const StoredLayer& source = stored(layer);
  std::vector<Weights> tensors;
  tensors.reserve(source.tensors.size());
  for (const StoredTensor& tensor : source.tensors) tensors.push_back(tensor.value);
  if (layer.entry.find("bias") != nullptr) {
    for (const StoredTensor& tensor : stored(layer, "bias").tensors) tensors.push_back(tensor.value);
  }
  if (tensors.size() == ranks.size()) tensors.emplace_back();
  const auto has_rank = [](std::size_t rank, const Weights& tensor) { return tensor->shape.size() == rank; };
  if (tensors.size() != ranks.size() + 1 || !std::equal(ranks.begin(), ranks.end(), tensors.begin(), has_rank))
    fail("expected {} and perhaps a bias, but '{}' has {}", expected, source.name, source.describe());
  return tensors;
}

Weights read_weights(TomlLayer& layer, const Weights& tensor) {
  Weights weights = layer.reading.weights(tensor);
  if (!layer.entry.flag("binary", false)) return weights;
  Tensor signs = *weights;
  for (float& value : signs.data) value = value < 0 ? -1 : 1;
  return share(std::move(signs));
}

/// The padding at the top and left, and that at the bottom and right.
std::pair<Size2, Size2> read_sides(TomlLayer& layer) {
  const Dimensions pad = layer.entry.wholes("pad");
  const std::size_t count = pad.size();
  if (count != 1 && count != 2 && count != 4)
    fail("`pad` should be one number, [height, width] or [top, left, bottom, right]");
  return {{pad[0], pad[1 % count]}, {pad[2 % count], pad[3 % count]}};
}

op::Window read_window(TomlLayer& layer, Size2 kernel, Size2 stride, Padded what) {
  op::Window window{.stride = layer.entry.size("stride", stride), .dilation = layer.entry.size("dilation", Size2{})};
  const toml::node* given = layer.entry.find("pad");
  if (given != nullptr && given->is_string()) {
    const std::string word = layer.entry.text("pad");
    if (word != "same" && word != "valid") fail(R"(`pad` can be numbers, "same" or "valid", but not "{}")", word);
    if (word == "same") layer.reading.pad_to_keep(window, image_of(layer), kernel, what);
    return window;
  }
  if (given != nullptr) std::tie(window.pad, window.pad_end) = read_sides(layer);
  return window;
}

NodeId conv(TomlLayer& layer) {
  std::ignore = image_of(layer);
  const Index channels = input_shape(layer)[1];
  const std::vector<StoredTensor>& held = stored(layer).tensors;
  const bool separable = held.size() > 1 && held[1].value->shape.size() == 4;
  const std::vector<Weights> tensors =
      with_bias(layer, std::vector<std::size_t>(separable ? 2 : 1, 4), "filters of 4 axes");
  op::Conv conv{read_weights(layer, tensors[0]), tensors.back()};
  const bool depthwise = separable || held[0].role == Role::kDepthwise;
  conv.groups = layer.entry.whole("groups", depthwise ? channels : 1);
  conv.window = read_window(layer, {conv.weights->shape[2], conv.weights->shape[3]}, {}, Padded::kFilter);
  if (layer.file.framework == Framework::kKeras && conv.groups == channels && conv.weights->shape[1] == channels)
    conv.weights = depthwise_as_grouped(*conv.weights);
  if (!separable) return add(layer, conv);
  conv.bias = nullptr;
  prepare(layer, "depthwise", conv);
  return add(layer, op::Conv{read_weights(layer, tensors[1]), tensors.back()});
}

/// Puts an image's channels where the framework had them, and returns the step that flattens it.
op::Reshape flattening(TomlLayer& layer) {
  const Dimensions shape = input_shape(layer);
  if (layer.reading.channels_last && shape.size() == 4 && shape[1] > 1 && shape[2] * shape[3] > 1)
    prepare(layer, "channels_last", op::Transpose{{0, 2, 3, 1}});
  return {{shape.empty() ? 1 : shape[0], -1}};
}

NodeId linear(TomlLayer& layer) {
  const std::vector<Weights> tensors = with_bias(layer, {2}, "a matrix");
  if (layer.entry.flag("flatten", true) && input_shape(layer).size() != 2) prepare(layer, "flatten", flattening(layer));
  return add(layer, op::Linear{read_weights(layer, tensors[0]), tensors[1]});
}

NodeId batch_norm_layer(TomlLayer& layer) {
  const StoredLayer& source = stored(layer);
  const std::vector<StoredTensor>& tensors = source.tensors;
  const std::size_t count = tensors.size();
  const auto is = [&](std::size_t index, Role role) {
    return tensors[index].role == role || tensors[index].role == Role::kUnknown;
  };
  if (count < 2 || count > 4 || !is(count - 2, Role::kMean) || !is(count - 1, Role::kVariance))
    fail("expected a scale, a shift, a mean and a variance, but '{}' has {}", source.name, source.describe());
  // A layer may lack its scale or its shift. Since a damaged file would look the same, the entry has to say so.
  const bool scales = layer.entry.flag("scale", true);
  const bool shifts = layer.entry.flag("shift", true);
  if (count != 2U + (scales ? 1 : 0) + (shifts ? 1 : 0) || (scales && !is(0, Role::kWeights)) ||
      (shifts && !is(count - 3, Role::kBias))) {
    fail("expected {}{}a mean and a variance, but '{}' has {}\n  a layer without one of the first two takes {}",
         scales ? "a scale, " : "", shifts ? "a shift, " : "", source.name, source.describe(),
         "`scale = false` or `shift = false`");
  }
  return add(layer, batch_norm(scales ? tensors[0].value.get() : nullptr,
                               shifts ? tensors[count - 3].value.get() : nullptr, *tensors[count - 2].value,
                               *tensors[count - 1].value, layer.entry.number("epsilon", defaults_of(layer).epsilon)));
}

NodeId scale(TomlLayer& layer) {
  const std::vector<Weights> tensors = with_bias(layer, {1}, "a factor for each channel");
  return add(
      layer,
      op::ScaleShift{tensors[0], tensors[1] ? tensors[1]
                                            : share({tensors[0]->shape, std::vector<float>(tensors[0]->data.size())})});
}

NodeId constant(TomlLayer& layer) {
  const StoredLayer& source = stored(layer);
  if (source.tensors.size() != 1) fail("expected one tensor, but '{}' has {}", source.name, source.describe());
  return layer.graph.add(layer.name, op::Constant{source.tensors[0].value});
}

TomlOperator pool(PoolShape::Kind kind) {
  return [kind](TomlLayer& layer) {
    const bool max = kind == PoolShape::Kind::kMax;
    const Size2 size = layer.entry.size("size");
    return add(layer, op::Pool{kind, size, read_window(layer, size, size, Padded::kPool),
                               layer.entry.flag("ceil", max && defaults_of(layer).ceil),
                               !max && layer.entry.flag("count_pad", defaults_of(layer).count_pad)});
  };
}

TomlOperator global_pool(PoolShape::Kind kind) {
  return [kind](TomlLayer& layer) { return add(layer, op::Pool{kind, image_of(layer)}); };
}

NodeId pad(TomlLayer& layer) {
  op::Pad pad;
  if (layer.entry.find("before") != nullptr || layer.entry.find("after") != nullptr) {
    pad = {layer.entry.wholes("before"), layer.entry.wholes("after")};
  } else {
    const auto [start, end] = read_sides(layer);
    pad = {{0, 0, start.height, start.width}, {0, 0, end.height, end.width}};
  }
  const std::string mode = layer.entry.text("mode", "constant");
  const auto* found = std::ranges::find(kPadModes, mode);
  if (found == kPadModes.end()) fail("`mode` can be {}, but not '{}'", fmt::join(kPadModes, ", "), mode);
  pad.mode = static_cast<op::Pad::Mode>(found - kPadModes.begin());
  pad.value = static_cast<float>(layer.entry.number("value", 0));
  return add(layer, pad);
}

NodeId reshape(TomlLayer& layer) {
  const Dimensions input = input_shape(layer);
  return add(layer, op::Reshape{read_shape(layer.entry, "shape", "full_shape", input.empty() ? 1 : input[0])});
}

/// Counted from the batch's, or backwards if negative.
Index read_axis(TomlLayer& layer) {
  const Index axis = layer.entry.whole("axis", 1);
  return axis < 0 ? axis + std::ssize(input_shape(layer)) : axis;
}

/// With one name in `from`, the other input is the layer before.
NodeId merge(TomlLayer& layer, Operation operation) {
  if (layer.entry.find("from") == nullptr) fail("it needs the key `from`, with the names of the layers that it joins");
  if (layer.inputs.size() == 1) layer.inputs.insert(layer.inputs.begin(), layer.previous);
  return add(layer, std::move(operation));
}

TomlOperator arithmetic(op::Arithmetic::Kind kind) {
  return [kind](TomlLayer& layer) { return merge(layer, op::Arithmetic{kind}); };
}

TomlOperator activation(op::Activation::Kind kind, float a = 0, float b = 0) {
  return [=](TomlLayer& layer) {
    op::Activation activation{kind, a, b};
    const auto [first, second] = activation_keys(kind);
    if (!first.empty()) activation.a = static_cast<float>(layer.entry.number(first, a));
    if (!second.empty()) activation.b = static_cast<float>(layer.entry.number(second, b));
    return add(layer, activation);
  };
}

NodeId leaky_relu(TomlLayer& layer) {
  const double slope = layer.entry.number("slope", defaults_of(layer).slope);
  return add(layer, op::Activation{op::Activation::Kind::kLeakyRelu, static_cast<float>(slope)});
}

/// Frameworks, and versions of Keras, disagree on the slope.
NodeId hard_sigmoid(TomlLayer& layer) {
  return activation(op::Activation::Kind::kHardSigmoid, static_cast<float>(layer.entry.number("slope")), 0.5)(layer);
}

NodeId unchanged(TomlLayer& layer) {
  if (layer.inputs.size() != 1) fail("expected one input, but got {}", layer.inputs.size());
  return layer.inputs[0];
}

}  // namespace

Dimensions read_shape(Entry& entry, std::string_view key, std::string_view full_key, Index batch) {
  if (entry.find(full_key) != nullptr) return entry.wholes(full_key);
  Dimensions shape = entry.wholes(key);
  shape.insert(shape.begin(), batch);
  return shape;
}

const std::map<std::string_view, TomlOperator>& toml_operators() {
  using enum op::Activation::Kind;
  using enum op::Arithmetic::Kind;
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  static const std::map<std::string_view, TomlOperator> kOperators{
      {"conv", conv},
      {"linear", linear},
      {"batch_norm", batch_norm_layer},
      {"scale", scale},
      {"constant", constant},
      {"max_pool", pool(PoolShape::Kind::kMax)},
      {"avg_pool", pool(PoolShape::Kind::kAverage)},
      {"global_max_pool", global_pool(PoolShape::Kind::kMax)},
      {"global_avg_pool", global_pool(PoolShape::Kind::kAverage)},
      {"relu", activation(kRelu)},
      {"relu6", activation(kClip, 0, 6)},
      {"clip", activation(kClip, -kInfinity, kInfinity)},
      {"leaky_relu", leaky_relu},
      {"sigmoid", activation(kSigmoid)},
      {"hard_sigmoid", hard_sigmoid},
      {"tanh", activation(kTanh)},
      {"silu", activation(kSilu)},
      {"hard_swish", activation(kHardSwish)},
      {"sign", activation(kSign, 1)},
      {"round", activation(kRound)},
      {"power", activation(kPower, 2)},
      {"softmax", [](TomlLayer& layer) { return add(layer, op::Softmax{read_axis(layer)}); }},
      {"log_softmax", [](TomlLayer& layer) { return add(layer, op::Softmax{read_axis(layer), true}); }},
      {"add", arithmetic(kAdd)},
      {"subtract", arithmetic(kSubtract)},
      {"multiply", arithmetic(kMultiply)},
      {"divide", arithmetic(kDivide)},
      {"concat", [](TomlLayer& layer) { return merge(layer, op::Concat{read_axis(layer)}); }},
      {"pad", pad},
      {"reshape", reshape},
      {"flatten", [](TomlLayer& layer) { return add(layer, flattening(layer)); }},
      {"transpose", [](TomlLayer& layer) { return add(layer, op::Transpose{layer.entry.wholes("axes")}); }},
      {"dropout", unchanged},
      {"identity", unchanged},
  };
  return kOperators;
}

}  // namespace catena

// Activations and arithmetic: as layers, as names of activations, and as operations of keras.ops and TensorFlow.

#include <cmath>

#include "host/models/keras/builder.hpp"
#include "sim/error.hpp"

namespace catena::keras {
namespace {

using enum op::Activation::Kind;
using enum op::Arithmetic::Kind;

LayerKind always(op::Activation activation) {
  return {[activation](Builder& layer) { return layer.add(activation, layer.input()); }};
}

Value relu(Builder& layer) {
  const float slope = layer.settings.number({"negative_slope", "alpha"}, 0);
  const float most = layer.settings.number({"max_value"}, HUGE_VALF);
  if (layer.settings.number({"threshold"}, 0) != 0) fail("Catena has no ReLU with a threshold");
  if (slope == 0)
    return layer.add(std::isinf(most) ? op::Activation{kRelu} : op::Activation{kClip, 0, most}, layer.input());
  const Value leaky = layer.add(op::Activation{kLeakyRelu, slope}, layer.input());
  return std::isinf(most) ? leaky : layer.add(op::Activation{kClip, -HUGE_VALF, most}, leaky, "clip");
}

LayerKind leaky_relu(float usual) {
  return {[usual](Builder& layer) {
    return layer.add(op::Activation{kLeakyRelu, layer.settings.number({"negative_slope", "alpha"}, usual)},
                     layer.input());
  }};
}

Value hard_sigmoid(Builder& layer) {
  return layer.add(op::Activation{kHardSigmoid, layer.config.keras3 ? 1.0F / 6 : 0.2F, 0.5}, layer.input());
}

LayerKind softmax(bool log) {
  return {[log](Builder& layer) {
    return layer.add(op::Softmax{layer.axis(layer.input(), layer.settings.whole({"axis"}, -1)), log}, layer.input());
  }};
}

Value fold(Builder& layer, op::Arithmetic::Kind kind) {
  if (layer.inputs.empty()) fail("it has no input");
  Value result = layer.inputs[0];
  for (const Value next : std::span{layer.inputs}.subspan(1)) result = layer.arithmetic(kind, result, next);
  return result;
}

LayerKind arithmetic(op::Arithmetic::Kind kind) {
  return {[kind](Builder& layer) { return fold(layer, kind); }};
}

Value average(Builder& layer) {
  const Value sum = fold(layer, kAdd);
  return layer.arithmetic(kDivide, sum, layer.constant({{}, {static_cast<float>(layer.inputs.size())}}), "mean");
}

/// Keras 1's one layer for every way of joining.
Value merge(Builder& layer) {
  const std::map<std::string, std::string_view> kinds{
      {"sum", "Add"}, {"mul", "Multiply"}, {"ave", "Average"}, {"concat", "Concatenate"}};
  const auto found =
      kinds.find(layer.settings.text({"mode_type"}, "raw") == "raw" ? layer.settings.text({"mode"}) : "");
  if (found == kinds.end()) fail("Catena merges only by sum, mul, ave and concat");
  return find_kind(found->second)->add(layer);
}

Value rescaling(Builder& layer) {
  const auto constant = [&](Tensor tensor) {
    if (tensor.shape.size() == 1 && layer.config.keras3 && layer.channels_first() &&
        layer.shape(layer.input()).size() == 4)
      tensor.shape = {tensor.shape[0], 1, 1};
    return layer.constant(std::move(tensor));
  };
  const Value scaled = layer.arithmetic(kMultiply, layer.input(), constant(layer.settings.tensor({"scale"})));
  const Tensor offset = layer.settings.tensor({"offset"}, 0);
  return offset.data == std::vector{0.0F} ? scaled : layer.arithmetic(kAdd, scaled, constant(offset), "offset");
}

}  // namespace

LayerKinds elementwise_layers() {
  LayerKinds kinds;
  const auto spelled = [&](std::initializer_list<const char*> names, const LayerKind& kind) {
    for (const char* name : names) kinds[name] = kind;
  };
  spelled({"Activation"}, {[](Builder& layer) { return activate(layer, layer.input(), ""); }});
  spelled({"ReLU", "Relu", "relu", "tf.nn.relu", "tf.Relu"}, {relu});
  spelled({"Relu6", "relu6", "tf.nn.relu6", "tf.Relu6"}, always({kClip, 0, 6}));
  spelled({"LeakyReLU"}, leaky_relu(0.3F));
  spelled({"LeakyRelu", "leaky_relu", "tf.nn.leaky_relu"}, leaky_relu(0.2F));
  spelled({"Sigmoid", "sigmoid", "tf.math.sigmoid", "tf.Sigmoid"}, always({kSigmoid}));
  spelled({"HardSigmoid", "hard_sigmoid"}, {hard_sigmoid});
  spelled({"Tanh", "tanh", "tf.math.tanh", "tf.Tanh"}, always({kTanh}));
  spelled({"Silu", "silu", "swish", "tf.nn.silu"}, always({kSilu}));
  spelled({"HardSilu", "hard_silu", "hard_swish"}, always({kHardSwish}));
  spelled({"Sign", "tf.math.sign", "tf.Sign"}, always({kSign}));
  spelled({"Softmax", "softmax", "softmax_v2", "tf.nn.softmax", "tf.Softmax"}, softmax(false));
  spelled({"LogSoftmax", "log_softmax", "log_softmax_v2", "tf.nn.log_softmax"}, softmax(true));
  spelled({"Add", "tf.__operators__.add", "tf.math.add", "tf.Add", "tf.AddV2"}, arithmetic(kAdd));
  spelled({"Subtract", "tf.math.subtract", "tf.Sub"}, arithmetic(kSubtract));
  spelled({"Multiply", "tf.math.multiply", "tf.Mul"}, arithmetic(kMultiply));
  spelled({"Divide", "TrueDivide", "tf.math.truediv", "tf.math.divide", "tf.RealDiv"}, arithmetic(kDivide));
  spelled({"Average"}, {average});
  spelled({"Merge"}, {merge});
  spelled({"Rescaling"}, {rescaling});
  return kinds;
}

}  // namespace catena::keras

// Convolutions, dense layers and normalisation.

#include <cmath>
#include <numeric>

#include "host/models/keras/builder.hpp"
#include "sim/error.hpp"

namespace catena::keras {
namespace {

using enum op::Arithmetic::Kind;

std::string_view bias_name(const Builder& layer) {
  return layer.settings.flag({"use_bias", "bias"}, true) ? "bias" : "";
}

Size2 kernel_of(const Settings& settings) {
  if (settings.has({"nb_row"})) return {settings.whole({"nb_row"}), settings.whole({"nb_col"})};
  return settings.size({"kernel_size"});
}

op::Window window_of(const Builder& layer, Value image) {
  const Settings& settings = layer.settings;
  const Dimensions& shape = layer.graph[image.node].shape;
  const Size2 kernel = kernel_of(settings);
  op::Window window{.stride = settings.size({"strides", "subsample"}, Size2{}),
                    .dilation = settings.size({"dilation_rate", "atrous_rate"}, Size2{})};
  const std::string padding = settings.text({"padding", "border_mode"}, "valid");
  if (padding == "same") {
    layer.reading.pad_to_keep(window, {shape[2], shape[3]}, kernel, Padded::kFilter);
  } else if (padding == "full") {
    window.pad_end =
        window.pad = {(kernel.height - 1) * window.dilation.height, (kernel.width - 1) * window.dilation.width};
  } else if (padding != "valid") {
    fail("Catena has no padding '{}'", padding);
  }
  return window;
}

Index channels_of(const Builder& layer, Value image) { return layer.graph[image.node].shape[1]; }

Value conv(Builder& layer) {
  const Value image = layer.image(layer.input());
  const std::vector<Weights> tensors = layer.tensors({"kernel", bias_name(layer)});
  const Size2 kernel = kernel_of(layer.settings);
  const Index groups = layer.settings.whole({"groups"}, 1);
  const Dimensions shape{layer.settings.whole({"filters", "nb_filter"}),
                         channels_of(layer, image) / std::max<Index>(groups, 1), kernel.height, kernel.width};
  const op::Conv conv{layer.weights(tensors[0], shape), tensors[1], window_of(layer, image), groups};
  return activate(layer, layer.add(conv, image), "activation");
}

Value add_depthwise(Builder& layer, const Weights& filters, const Weights& bias, std::string_view step) {
  const Value image = layer.image(layer.input());
  const Size2 kernel = kernel_of(layer.settings);
  const Dimensions shape{layer.settings.whole({"depth_multiplier"}, 1), channels_of(layer, image), kernel.height,
                         kernel.width};
  const op::Conv conv{depthwise_as_grouped(*layer.weights(filters, shape)), bias, window_of(layer, image), shape[1]};
  return layer.add(conv, image, step);
}

Value depthwise(Builder& layer) {
  const std::vector<Weights> tensors = layer.tensors({"kernel", bias_name(layer)});
  return activate(layer, add_depthwise(layer, tensors[0], tensors[1], ""), "activation");
}

Value separable(Builder& layer) {
  const std::vector<Weights> tensors = layer.tensors({"depthwise kernel", "pointwise kernel", bias_name(layer)});
  const Value image = add_depthwise(layer, tensors[0], nullptr, "depthwise");
  const Dimensions shape{layer.settings.whole({"filters", "nb_filter"}), channels_of(layer, image), 1, 1};
  return activate(layer, layer.add(op::Conv{layer.weights(tensors[1], shape), tensors[2]}, image), "activation");
}

Value dense(Builder& layer) {
  const Value value = layer.plain(layer.input());
  const std::vector<Weights> tensors = layer.tensors({"kernel", bias_name(layer)});
  const Dimensions shape{layer.shape(value).at(layer.axis(value, -1)), layer.settings.whole({"units", "output_dim"})};
  return activate(layer, layer.add(op::Linear{layer.weights(tensors[0], shape), tensors[1]}, value), "activation");
}

/// Applies an operator that works along axis 1 along any of Keras's.
Value along(Builder& layer, Index keras_axis, const op::ScaleShift& scale) {
  const Value value = layer.input();
  const Index axis = layer.axis(value, keras_axis);
  const std::size_t rank = layer.shape(value).size();
  if (axis == 1) return layer.add(scale, value);
  if (rank == 4 && axis == 3 && !value.moved) return layer.add(scale, layer.moved(value));
  if (axis == 0) fail("it normalises along the batch");
  Dimensions swap(rank);
  std::ranges::iota(swap, 0);
  std::swap(swap[1], swap[axis]);
  return layer.add(op::Transpose{swap}, layer.add(scale, layer.add(op::Transpose{swap}, value, "swap")), "swap_back");
}

Value batch_normalization(Builder& layer) {
  const Settings& settings = layer.settings;
  if (settings.whole({"mode"}, 0) != 0 || settings.flag({"training"}, false))
    fail("it normalises with the statistics of each batch, even after training");
  const std::vector<Weights> tensors =
      layer.tensors({settings.flag({"scale"}, true) ? "gamma" : "", settings.flag({"center"}, true) ? "beta" : "",
                     "mean", "variance"});
  return along(
      layer, settings.whole({"axis"}, -1),
      batch_norm(tensors[0].get(), tensors[1].get(), *tensors[2], *tensors[3], settings.number({"epsilon"}, 1e-3F)));
}

/// (x − mean) / deviation, with statistics that were given or that `adapt` found.
Value normalization(Builder& layer) {
  const Settings& settings = layer.settings;
  const Value value = layer.input();
  Tensor mean = settings.tensor({"mean"}, 0);
  Tensor deviation = settings.tensor({"variance"}, 1);
  if (!settings.has({"mean"})) {
    const bool counts = layer.stored != nullptr && layer.stored->tensors.size() == 3;
    const std::vector<Weights> tensors = layer.tensors({"mean", "variance", counts ? "count" : ""});
    mean = *tensors[0];
    deviation = *tensors[1];
  }
  for (float& variance : deviation.data) variance = std::max(std::sqrt(variance), 1e-7F);
  const Dimensions input = layer.shape(value);
  Dimensions shape(input.size(), 1);
  for (const Index axis : settings.wholes({"axis"}, Dimensions{})) {
    const Index place = layer.axis({value.node}, axis);
    shape[place] = input[place];
  }
  for (Tensor* statistic : {&mean, &deviation}) {
    if (statistic->data.size() != 1 && std::ssize(statistic->data) != count_elements(shape, "the mean"))
      fail("expected statistics of {}, but they are {}", describe(shape), describe(statistic->shape));
    statistic->shape = statistic->data.size() == 1 ? Dimensions{} : shape;
  }
  if (settings.flag({"invert"}, false))
    return layer.arithmetic(kAdd, layer.arithmetic(kMultiply, value, layer.constant(deviation), "spread"),
                            layer.constant(mean));
  return layer.arithmetic(kDivide, layer.arithmetic(kSubtract, value, layer.constant(mean), "centre"),
                          layer.constant(deviation));
}

/// max(x, 0) + alpha × min(x, 0)
Value prelu(Builder& layer) {
  using Kind = op::Activation::Kind;
  const Value alpha = layer.constant(*layer.tensors({"alpha"})[0]);
  const Value negative = layer.add(op::Activation{Kind::kClip, -HUGE_VALF, 0}, layer.input(), "negative");
  const Value sloped = layer.arithmetic(kMultiply, negative, alpha, "sloped");
  return layer.arithmetic(kAdd, layer.add(op::Activation{Kind::kRelu}, layer.input(), "positive"), sloped);
}

}  // namespace

LayerKinds weighted_layers() {
  return {
      {"Conv2D", {conv, "conv2d"}},
      {"Convolution2D", {conv, "conv2d"}},
      {"AtrousConvolution2D", {conv, "conv2d"}},
      {"DepthwiseConv2D", {depthwise, "depthwise_conv2d"}},
      {"SeparableConv2D", {separable, "separable_conv2d"}},
      {"SeparableConvolution2D", {separable, "separable_conv2d"}},
      {"Dense", {dense, "dense"}},
      {"BatchNormalization", {batch_normalization, "batch_normalization"}},
      {"BatchNormalizationV1", {batch_normalization, "batch_normalization"}},
      {"Normalization", {normalization, "normalization"}},
      {"PReLU", {prelu, "p_re_lu"}},
  };
}

}  // namespace catena::keras

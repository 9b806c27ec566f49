#include "host/backends/cudnn/layers.hpp"

#include <limits>

#include "host/backends/cpu.hpp"
#include "host/formats/strides.hpp"
#include "host/graph/shapes.hpp"

namespace catena::gpu {
namespace {

constexpr auto kAdd = CUDNN_OP_TENSOR_ADD;
constexpr auto kMultiply = CUDNN_OP_TENSOR_MUL;
constexpr auto kMax = CUDNN_OP_TENSOR_MAX;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// A sum with this has no bits left for a fraction.
constexpr float kRounder = 0x1.8p23F;

}  // namespace

void Layers::upload(const Layer& layer) {
  algebra_.rewind(0);
  inputs_.clear();
  for (const Layer::Input& input : layer.inputs) {
    const Array& array = inputs_.emplace_back(algebra_.make(layer.batched(input)));
    check(cudaMemcpy(array.data, input.values.data(), input.values.size_bytes(), cudaMemcpyHostToDevice),
          "copy to the GPU");
  }
}

void Layers::run(const Layer& layer) {
  algebra_.rewind(inputs_.size());
  std::visit(
      [&](const auto& operation) {
        output_ = compute(operation, layer);
        if constexpr (requires { operation.relu; }) {
          if (operation.relu) output_ = algebra_.activate(CUDNN_ACTIVATION_RELU, output_);
        }
      },
      layer.operation);
}

void Layers::download(const Layer& layer) const {
  check(cudaMemcpy(layer.output.data(), output_.data, layer.output.size_bytes(), cudaMemcpyDeviceToHost),
        "copy from the GPU");
}

template <class Make>
float* Layers::resident(const void* key, Make make) {
  if (!resident_.contains(key)) {
    const auto& values = make();
    resident_.try_emplace(key, values.size() * sizeof(float)).first->second.upload(values);
  }
  return resident_.at(key).get();
}

float* Layers::resident(const Weights& weights) {
  return weights ? resident(weights.get(), [&] { return values_of(weights); }) : nullptr;
}

Array Layers::by_channel(const Weights& values, const Layer& layer) {
  Dimensions shape(layer.shape.size() + 1, 1);
  shape[2] = layer.shape[1];
  return {resident(values), shape};
}

Array Layers::images(Size2 before, Size2 after, float padding) {
  return algebra_.pad(inputs_[0],
                      {{0, 0, before.height, before.width}, {0, 0, after.height, after.width}, {}, padding});
}

Array Layers::compute(const op::Conv& conv, const Layer& layer) {
  ConvShape shape = kernel_shape(conv, layer.inputs[0].shape, layer.samples);
  Array input = inputs_[0];
  if (shape.extra_pad != Size2{0, 0}) {
    input = images(conv.window.pad, conv.window.pad_end, 0);
    shape.image = shape.padded();
    shape.pad = shape.extra_pad = {0, 0};
  }
  Product& convolve = convolutions_[{&conv, layer.samples}];
  if (!convolve) convolve = product(libraries_, shape, false);
  Array output = algebra_.make(layer.batched());
  convolve({input.data, resident(conv.weights), resident(conv.bias), output.data});
  return output;
}

Array Layers::compute(const op::Linear& linear, const Layer& layer) {
  const Array input = linear.binary ? algebra_.sign(inputs_[0], 1) : inputs_[0];
  const float* const weights =
      linear.binary ? resident(&linear, [&] { return signs_of(linear.weights->data); }) : resident(linear.weights);
  Array output = algebra_.make(layer.batched());
  product(libraries_, kernel_shape(linear, layer.inputs[0].shape, layer.samples),
          false)({input.data, weights, resident(linear.bias), output.data});
  return output;
}

/// cuDNN's pooling has no dilation, so this goes tap by tap.
Array Layers::pool_dilated(const op::Pool& pool, const Array& padded, const Dimensions& shape) {
  const bool mean = pool.kind == PoolShape::Kind::kAverage;
  const op::Window& window = pool.window;
  const Index width = padded.shape[4];
  Dimensions strides = strides_of(padded.shape);
  strides[3] = window.stride.height * width;
  strides[4] = window.stride.width;
  Array result = algebra_.filled(shape, mean ? 0 : -kInfinity);
  for (Index tap = 0; tap < pool.size.area(); ++tap) {
    const Index first =
        tap / pool.size.width * window.dilation.height * width + tap % pool.size.width * window.dilation.width;
    result = algebra_.combine(mean ? kAdd : kMax, result, algebra_.gather(padded.data + first, shape, strides), 1,
                              mean ? 1 / static_cast<float>(pool.size.area()) : 1);
  }
  return result;
}

Array Layers::compute(const op::Pool& pool, const Layer& layer) {
  const bool mean = pool.kind == PoolShape::Kind::kAverage;
  const op::Window& window = pool.window;
  const Size2 image{layer.inputs[0].shape[2], layer.inputs[0].shape[3]};
  const Size2 size{layer.shape[2], layer.shape[3]};
  // What cuDNN cannot pad itself is padded first, as far as the last window reaches.
  const bool plain = window.pad == window.pad_end && !pool.ceil && window.dilation == Size2{};
  Size2 after;
  for (const auto axis : {&Size2::height, &Size2::width}) {
    after.*axis = (size.*axis - 1) * window.stride.*axis + (pool.size.*axis - 1) * window.dilation.*axis + 1 -
                  window.pad.*axis - image.*axis;
  }
  const Array input = plain ? inputs_[0] : images(window.pad, after, mean ? 0 : -kInfinity);
  Array output =
      window.dilation == Size2{} ? algebra_.make(layer.batched()) : pool_dilated(pool, input, layer.batched());
  if (window.dilation == Size2{}) {
    const Size2 pad = plain ? window.pad : Size2{0, 0};
    const PoolingDescriptor described{"make a descriptor"};
    check(cudnnSetPooling2dDescriptor(
              described.get(), mean ? CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING : CUDNN_POOLING_MAX,
              CUDNN_PROPAGATE_NAN, narrow(pool.size.height), narrow(pool.size.width), narrow(pad.height),
              narrow(pad.width), narrow(window.stride.height), narrow(window.stride.width)),
          "describe the pooling");
    const auto four_axes = [](const Dimensions& five) {
      return Dimensions{five[0] * five[1], five[2], five[3], five[4]};
    };
    check(cudnnPoolingForward(libraries_.cudnn.get(), described.get(), &kOne, Described{four_axes(input.shape)}.get(),
                              input.data, &kZero, Described{four_axes(output.shape)}.get(), output.data),
          "run the pooling");
  }
  if (!mean || (plain && (pool.counts_padding || window.pad == Size2{0, 0}))) return output;
  float* const corrections = resident(&pool, [&] {
    std::vector<float> factors = window_counts(pool, image, size);
    for (float& factor : factors) factor = static_cast<float>(pool.size.area()) / factor;
    return factors;
  });
  return algebra_.combine(kMultiply, output, {corrections, {1, 1, 1, size.height, size.width}});
}

Array Layers::compute(const op::ScaleShift& scale, const Layer& layer) {
  const Array scaled = algebra_.combine(kMultiply, inputs_[0], by_channel(scale.scale, layer));
  return algebra_.combine(kAdd, scaled, by_channel(scale.shift, layer));
}

Array Layers::compute(const op::Threshold& threshold, const Layer& layer) {
  const Array above = algebra_.combine(kAdd, inputs_[0], by_channel(threshold.level, layer), 1, -1);
  return algebra_.sign(algebra_.combine(kMultiply, above, by_channel(threshold.direction, layer)), 1);
}

Array Layers::compute(const op::Activation& activation, const Layer& /*layer*/) {
  using enum op::Activation::Kind;
  const Array& x = inputs_[0];
  const auto ramp = [&](float slope, float at_zero) {
    return algebra_.clip(algebra_.combine(kAdd, x, at_zero, slope), 0, 1);
  };
  switch (activation.kind) {
    case kRelu: return algebra_.activate(CUDNN_ACTIVATION_RELU, x);
    case kClip: return algebra_.clip(x, activation.a, activation.b);
    case kLeakyRelu:
      return algebra_.combine(kAdd, algebra_.combine(kMax, x, 0.0F), algebra_.combine(CUDNN_OP_TENSOR_MIN, x, 0.0F), 1,
                              activation.a);
    case kSigmoid: return algebra_.activate(CUDNN_ACTIVATION_SIGMOID, x);
    case kHardSigmoid: return ramp(activation.a, activation.b);
    case kTanh: return algebra_.activate(CUDNN_ACTIVATION_TANH, x);
    case kSilu: return algebra_.combine(kMultiply, x, algebra_.activate(CUDNN_ACTIVATION_SIGMOID, x));
    case kHardSwish: return algebra_.combine(kMultiply, x, ramp(1.0F / 6, 0.5F));
    case kSign: return algebra_.sign(x, activation.a);
    case kRound: return algebra_.combine(kAdd, algebra_.combine(kAdd, x, kRounder), -kRounder);
    case kPower: break;
  }
  fail("cuDNN raises nothing to a power");
}

Array Layers::compute(const op::Softmax& softmax, const Layer& layer) {
  const auto [outer, along, inner] = around(layer.shape, softmax.axis, layer.samples);
  const Described described{{outer, along, inner}};
  Array output = algebra_.make(layer.batched());
  check(cudnnSoftmaxForward(libraries_.cudnn.get(), softmax.log ? CUDNN_SOFTMAX_LOG : CUDNN_SOFTMAX_ACCURATE,
                            CUDNN_SOFTMAX_MODE_CHANNEL, &kOne, described.get(), inputs_[0].data, &kZero,
                            described.get(), output.data),
        "run the softmax");
  return output;
}

Array Layers::compute(const op::Arithmetic& arithmetic, const Layer& layer) {
  using Kind = op::Arithmetic::Kind;
  const Array first = algebra_.expand(inputs_[0], layer.batched());
  if (arithmetic.kind == Kind::kMultiply) return algebra_.combine(kMultiply, first, inputs_[1]);
  if (arithmetic.kind != Kind::kDivide)
    return algebra_.combine(kAdd, first, inputs_[1], 1, arithmetic.kind == Kind::kAdd ? 1 : -1);
  if (!layer.inputs[1].constant) fail("cuDNN divides only by a constant");
  float* const reciprocals = resident(&arithmetic, [&] {
    std::vector<float> factors;
    for (const float divisor : layer.inputs[1].values) factors.push_back(1 / divisor);
    return factors;
  });
  return algebra_.combine(kMultiply, first, {reciprocals, inputs_[1].shape});
}

Array Layers::compute(const op::Concat& concat, const Layer& layer) {
  const Index axis = concat.axis + 1;
  Array output = algebra_.make(layer.batched());
  Index done = 0;
  for (const Array& input : inputs_) {
    Dimensions shape = input.shape;
    shape[0] = layer.samples;
    if (shape[axis] > 0) Algebra::copy(algebra_.expand(input, shape), 0, output, done, axis, shape[axis]);
    done += shape[axis];
  }
  return output;
}

Array Layers::compute(const op::Pad& pad, const Layer& /*layer*/) { return algebra_.pad(inputs_[0], pad); }

Array Layers::compute(const op::Transpose& transpose, const Layer& layer) {
  return algebra_.gather(inputs_[0].data, layer.batched(), permuted(strides_of(inputs_[0].shape), batched(transpose)));
}

}  // namespace catena::gpu

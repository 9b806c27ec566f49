// The ONNX and QONNX operators that compute.

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/backends/cpu.hpp"
#include "host/graph/shapes.hpp"
#include "host/models/onnx/importer.hpp"
#include "sim/error.hpp"

namespace catena::onnx_file {
namespace {

using Activation = op::Activation;
using enum op::Activation::Kind;
using enum op::Arithmetic::Kind;
using PoolKind = PoolShape::Kind;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

NodeId combine(Call& call, op::Arithmetic::Kind kind, NodeId a, NodeId b) {
  return call.add(op::Arithmetic{kind}, {a, b});
}
NodeId number(Call& call, float value) { return call.add(Tensor{{}, {value}}); }

/// A signal of one axis is an image of one line.
class Image {
 public:
  explicit Image(Call& call) : call_{call}, axes_{call.rank() - 2} {
    if (axes_ != 1 && axes_ != 2)
      fail("its input is {}, and Catena slides over one or two axes", describe(call.shape()));
  }

  [[nodiscard]] Dimensions with_height(Dimensions shape) const {
    if (axes_ == 1 && shape.size() == 3) shape.insert(shape.begin() + 2, 1);
    return shape;
  }

  [[nodiscard]] Size2 sizes(std::string_view name, Index otherwise = 1, Index part = 0, Index parts = 1) const {
    const Dimensions given = call_.list(name, SIZE_MAX, Dimensions(axes_ * parts, otherwise));
    if (std::ssize(given) != axes_ * parts)
      fail("expected {} numbers in {}, not {}", axes_ * parts, name, given.size());
    return {axes_ == 1 ? otherwise : given[part * axes_], given[part * axes_ + axes_ - 1]};
  }

  [[nodiscard]] op::Window window(Size2 kernel) const {
    op::Window window{sizes("strides"), sizes("pads", 0, 0, 2), sizes("pads", 0, 1, 2), sizes("dilations")};
    const std::string mode = call_.text("auto_pad", "NOTSET");
    const Dimensions shape = with_height(call_.shape());
    if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
      window.pad_to_keep({shape[2], shape[3]}, kernel);
      if (mode == "SAME_LOWER") std::swap(window.pad, window.pad_end);
    } else if (mode != "NOTSET" && mode != "VALID" && !mode.empty()) {
      fail("auto_pad cannot be '{}'", mode);
    }
    return window;
  }

  NodeId apply(Operation operation) {
    if (axes_ == 2) return call_.add(std::move(operation));
    const NodeId id = call_.add(std::move(operation), {call_.reshape(call_.input(), with_height(call_.shape()))});
    const Dimensions shape = call_.shape(id);
    return call_.reshape(id, {shape[0], shape[1], shape[3]});
  }

 private:
  Call& call_;
  Index axes_;
};

NodeId conv(Call& call) {
  Image image{call};
  Weights weights = call.constant(1);
  if (std::ssize(weights->shape) != call.rank())
    fail("its weights are {}, but its input is {}", describe(weights->shape), describe(call.shape()));
  if (call.rank() == 3) weights = share({image.with_height(weights->shape), weights->data});
  return image.apply(op::Conv{weights, call.has_input(2) ? call.constant(2) : nullptr,
                              image.window({weights->shape[2], weights->shape[3]}), call.integer("group", 1)});
}

template <PoolKind kKind>
NodeId pool(Call& call) {
  Image image{call};
  if (call.find("kernel_shape") == nullptr) fail("it has no kernel_shape");
  const Size2 size = image.sizes("kernel_shape");
  // With automatic padding the standard gives the output's size outright.
  const bool ceil = call.integer("ceil_mode", 0) != 0 && call.text("auto_pad", "NOTSET") == "NOTSET";
  return image.apply(op::Pool{kKind, size, image.window(size), ceil, call.integer("count_include_pad", 0) != 0});
}

/// Moves `axes` to the end, and pools over all of them.
NodeId reduce(Call& call, PoolKind kind, Dimensions axes, bool keep) {
  const Dimensions shape = call.shape();
  for (Index& axis : axes) axis = Call::axis(axis, call.rank());
  std::ranges::sort(axes);
  Dimensions order;
  Dimensions result;
  for (Index axis = 0; axis < call.rank(); ++axis) {
    const bool reduced = std::ranges::contains(axes, axis);
    if (!reduced) order.push_back(axis);
    if (!reduced || keep) result.push_back(reduced ? 1 : shape[axis]);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  NodeId id = call.add(op::Transpose{order});
  if (shape.size() != 4 || axes.size() != 2) id = call.reshape(id, {1, count_elements(result, "the output"), 1, -1});
  const Dimensions planes = call.shape(id);
  return call.reshape(call.add(op::Pool{kind, {planes[2], planes[3]}}, {id}), result);
}

Dimensions axes_from(const Call& call, Index first) {
  Dimensions axes;
  for (Index axis = first; axis < call.rank(); ++axis) axes.push_back(axis);
  return axes;
}

template <PoolKind kKind>
NodeId reduction(Call& call) {
  const Dimensions axes = call.list("axes", 1);
  if (axes.empty() && call.integer("noop_with_empty_axes", 0) != 0) return call.input();
  return reduce(call, kKind, axes.empty() ? axes_from(call, 0) : axes, call.integer("keepdims", 1) != 0);
}

NodeId gemm(Call& call) {
  const op::Transpose swap{{1, 0}};
  const auto scaled = [](Weights tensor, float factor) {
    if (factor == 1) return tensor;
    return share(evaluate(op::Arithmetic{kMultiply}, {std::move(tensor), share({{}, {factor}})}));
  };
  if (call.rank() != 2) fail("expected a matrix, but its input is {}", describe(call.shape()));
  const Weights b = call.integer("transB", 0) != 0 ? share(evaluate(swap, {call.constant(1)})) : call.constant(1);
  const NodeId a = call.integer("transA", 0) != 0 ? call.add(swap) : call.input();
  const NodeId product = call.add(op::Linear{scaled(b, call.real("alpha", 1))}, {a});
  if (!call.has_input(2)) return product;
  const float beta = call.real("beta", 1);
  return combine(call, kAdd, product,
                 beta == 1 ? call.input(2) : combine(call, kMultiply, call.input(2), number(call, beta)));
}

NodeId matmul(Call& call) {
  const Weights b = call.constant(1);
  if (b->shape.size() != 1) return call.add(op::Linear{b});
  const NodeId column = call.add(op::Linear{share({{b->shape[0], 1}, b->data})});
  Dimensions shape = call.shape(column);
  shape.pop_back();
  return call.reshape(column, shape);
}

NodeId batch_normalization(Call& call) {
  if (call.integer("training_mode", 0) != 0) fail("it is in training mode\n  export the model after model.eval()");
  return call.add(batch_norm(call.constant(1).get(), call.constant(2).get(), *call.constant(3), *call.constant(4),
                             call.real("epsilon", 1e-5F)));
}

template <op::Arithmetic::Kind kKind>
NodeId arithmetic(Call& call) {
  if (call.inputs() == 1 && kKind == kAdd) return call.input();
  if (call.integer_result && !(call.known(0) && call.known(1))) fail("it computes on integers, and Catena on floats");
  if (kKind == kDivide) std::ignore = call.constant(1);
  NodeId second = call.input(1);
  // Before operator set 7, an axis could say where the second input's axes begin.
  if (call.find("axis") != nullptr) {
    Dimensions shape = call.shape(second);
    shape.resize(std::max<Index>(call.rank() - Call::axis(call.integer("axis", 0), call.rank()), std::ssize(shape)), 1);
    second = call.reshape(second, shape);
  }
  NodeId result = combine(call, kKind, call.input(), second);
  for (std::size_t index = 2; index < call.inputs(); ++index) result = combine(call, kKind, result, call.input(index));
  return result;
}

NodeId clip(Call& call) {
  return call.add(Activation{kClip, call.has_input(1) ? call.scalar(1) : call.real("min", -kInfinity),
                             call.has_input(2) ? call.scalar(2) : call.real("max", kInfinity)});
}

/// Max or Min of a tensor and one number.
template <bool kLargest>
NodeId bound(Call& call) {
  if (call.inputs() != 2) fail("Catena takes it of a tensor and one number, not of {} inputs", call.inputs());
  const std::size_t fixed = call.known(1) ? 1 : 0;
  const float limit = call.scalar(fixed);
  const NodeId value = call.input(1 - fixed);
  const NodeId wide = call.reshape(value, widened(call.shape(value), call.constant(fixed)->shape.size()));
  return call.add(kLargest ? Activation{kClip, limit, kInfinity} : Activation{kClip, -kInfinity, limit}, {wide});
}

NodeId prelu(Call& call) {
  const Weights slope = call.constant(1);
  if (slope->data.size() == 1) return call.add(Activation{kLeakyRelu, slope->data[0]});
  NodeId slopes = call.input(1);
  // Before operator set 7, a list of slopes goes by channel.
  if (call.opset() < 7 && slope->shape.size() == 1 && call.rank() > 2) {
    Dimensions shape(call.rank() - 1, 1);
    shape[0] = -1;
    slopes = call.reshape(slopes, shape);
  }
  const NodeId below = combine(call, kMultiply, call.add(Activation{kClip, -kInfinity, 0}), slopes);
  return combine(call, kAdd, call.add(Activation{kRelu}), below);
}

template <bool kLog>
NodeId softmax(Call& call) {
  const bool flattens = call.opset() < 13;
  const Index axis = Call::axis(call.integer("axis", flattens ? 1 : -1), call.rank());
  if (!flattens || axis == call.rank() - 1) return call.add(op::Softmax{axis, kLog});
  const NodeId matrix = call.reshape(call.input(), {around(call.shape(), axis).outer, -1});
  return call.reshape(call.add(op::Softmax{1, kLog}, {matrix}), call.shape());
}

/// Only of constants, as in a batch norm that an exporter has spelled out.
NodeId power(Call& call, float exponent) {
  std::ignore = call.constant(0);
  return call.add(Activation{kPower, exponent});
}

NodeId quant(Call& call) {
  const float bits = call.scalar(3);
  const bool is_signed = call.integer("signed", 1) != 0;
  const float narrow = call.integer("narrow", 0) != 0 ? 1 : 0;
  if (const std::string mode = call.text("rounding_mode", "ROUND"); mode != "ROUND" && mode != "HALF_EVEN")
    fail("it rounds by {}, and Catena only to the nearest", mode);
  std::ignore = call.constant(1);
  NodeId id = combine(call, kAdd, combine(call, kDivide, call.input(), call.input(1)), call.input(2));
  if (bits == 1 && is_signed) {
    id = call.add(Activation{kSign, 1}, {id});
  } else {
    const float half = std::exp2(bits - 1);
    const Activation range =
        is_signed ? Activation{kClip, narrow - half, half - 1} : Activation{kClip, 0, 2 * half - 1 - narrow};
    id = call.add(Activation{kRound}, {call.add(range, {id})});
  }
  return combine(call, kMultiply, combine(call, kSubtract, id, call.input(2)), call.input(1));
}

template <Activation::Kind kKind>
NodeId plain(Call& call) {
  return call.add(Activation{kKind});
}

}  // namespace

const Converters& layer_converters() {
  static const Converters kTable{
      {"Conv", conv},
      {"Gemm", gemm},
      {"MatMul", matmul},
      {"MaxPool", pool<PoolKind::kMax>},
      {"AveragePool", pool<PoolKind::kAverage>},
      {"GlobalMaxPool", [](Call& call) { return reduce(call, PoolKind::kMax, axes_from(call, 2), true); }},
      {"GlobalAveragePool", [](Call& call) { return reduce(call, PoolKind::kAverage, axes_from(call, 2), true); }},
      {"ReduceMax", reduction<PoolKind::kMax>},
      {"ReduceMean", reduction<PoolKind::kAverage>},
      {"BatchNormalization", batch_normalization},
      {"Add", arithmetic<kAdd>},
      {"Sum", arithmetic<kAdd>},
      {"Sub", arithmetic<kSubtract>},
      {"Mul", arithmetic<kMultiply>},
      {"Div", arithmetic<kDivide>},
      {"Neg", [](Call& call) { return combine(call, kMultiply, call.input(), number(call, -1)); }},
      {"Pow", [](Call& call) { return power(call, call.scalar(1)); }},
      {"Sqrt", [](Call& call) { return power(call, 0.5F); }},
      {"Reciprocal", [](Call& call) { return power(call, -1); }},
      {"Relu", plain<kRelu>},
      {"Sigmoid", plain<kSigmoid>},
      {"Tanh", plain<kTanh>},
      {"HardSwish", plain<kHardSwish>},
      {"Sign", plain<kSign>},
      {"Round", plain<kRound>},
      {"Clip", clip},
      {"Max", bound<true>},
      {"Min", bound<false>},
      {"PRelu", prelu},
      {"LeakyRelu", [](Call& call) { return call.add(Activation{kLeakyRelu, call.real("alpha", 0.01F)}); }},
      {"HardSigmoid",
       [](Call& call) {
         return call.add(Activation{kHardSigmoid, call.real("alpha", 0.2F), call.real("beta", 0.5F)});
       }},
      {"Swish",
       [](Call& call) {
         if (call.real("alpha", 1) != 1) fail("Catena has it only with an alpha of 1");
         return plain<kSilu>(call);
       }},
      {"Softmax", softmax<false>},
      {"LogSoftmax", softmax<true>},
      {"Quant", quant},
      {"IntQuant", quant},
      {"BipolarQuant",
       [](Call& call) { return combine(call, kMultiply, call.add(Activation{kSign, 1}), call.input(1)); }},
  };
  return kTable;
}

}  // namespace catena::onnx_file

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "host/backends/cpu.hpp"
#include "host/formats/strides.hpp"
#include "host/graph/shapes.hpp"

namespace catena {
namespace {

using Values = Eigen::Map<Eigen::ArrayXf>;
using ConstValues = Eigen::Map<const Eigen::ArrayXf>;

/// These keep a NaN.
float clipped(float value, float least, float most) { return std::min(std::max(value, least), most); }
float larger(float most, float value) { return value > most || std::isnan(value) ? value : most; }

class Evaluator {
 public:
  explicit Evaluator(const Layer& layer) : layer_{layer}, in_{layer.inputs.at(0)}, out_{layer.output} {}

  void operator()(const op::Input& /*input*/) const {}
  void operator()(const op::Constant& /*constant*/) const {}
  void operator()(const op::Reshape& /*reshape*/) const { std::ranges::copy(in_.values, out_.begin()); }

  void operator()(const op::Conv& conv) const {
    bare_product(kernel_shape(conv, in_.shape, layer_.samples),
                 {in_.values, conv.weights->data, values_of(conv.bias), out_});
    if (conv.relu) apply_relu(out_);
  }

  void operator()(const op::Linear& linear) const {
    const MatmulShape shape = kernel_shape(linear, in_.shape, layer_.samples);
    if (linear.binary) {
      bare_product(shape, {signs_of(in_.values), signs_of(linear.weights->data), values_of(linear.bias), out_});
    } else {
      bare_product(shape, {in_.values, linear.weights->data, values_of(linear.bias), out_});
    }
    if (linear.relu) apply_relu(out_);
  }

  void operator()(const op::Pool& pool) const {
    if (pool.kind == PoolShape::Kind::kMax)
      return reduce_windows(pool, -std::numeric_limits<float>::infinity(),
                            [](float a, float b) { return larger(a, b); });
    reduce_windows(pool, 0, std::plus{});
    const std::vector<float> counts =
        window_counts(pool, {in_.shape[2], in_.shape[3]}, {layer_.shape[2], layer_.shape[3]});
    for (std::size_t i = 0; i < out_.size(); ++i) out_[i] /= counts[i % counts.size()];
  }

  void operator()(const op::ScaleShift& scale) const {
    by_channel(scale.scale, scale.shift, [](float x, float factor, float shift) { return x * factor + shift; });
    if (scale.relu) apply_relu(out_);
  }

  void operator()(const op::Threshold& threshold) const {
    by_channel(threshold.level, threshold.direction,
               [](float x, float level, float direction) { return x * direction < level * direction ? -1.0F : 1.0F; });
  }

  void operator()(const op::Activation& activation) const {
    using enum op::Activation::Kind;
    const ConstValues x{in_.values.data(), std::ssize(in_.values)};
    Values y{out_.data(), std::ssize(out_)};
    const auto each = [&](auto function) { std::ranges::transform(in_.values, out_.begin(), function); };
    const float a = activation.a;
    const float b = activation.b;
    switch (activation.kind) {
      case kRelu: y = x; return apply_relu(out_);
      case kClip: return each([=](float v) { return clipped(v, a, b); });
      case kLeakyRelu: return each([=](float v) { return std::max(v, 0.0F) + a * std::min(v, 0.0F); });
      case kSigmoid: y = (1 + (-x).exp()).inverse(); return;
      case kHardSigmoid: return each([=](float v) { return clipped(a * v + b, 0, 1); });
      case kTanh: y = x.tanh(); return;
      case kSilu: y = x / (1 + (-x).exp()); return;
      case kHardSwish: return each([](float v) { return v * clipped(v * (1.0F / 6) + 0.5F, 0, 1); });
      case kSign: return each([=](float v) { return v == 0 ? a : std::isnan(v) && a == 0 ? v : v < 0 ? -1.0F : 1.0F; });
      case kRound: return each([](float v) { return std::nearbyint(v); });
      case kPower: return each([=](float v) { return std::pow(v, a); });
    }
  }

  void operator()(const op::Softmax& softmax) const {
    const auto [outer, along, inner] = around(in_.shape, softmax.axis, layer_.samples);
    for (Index line = 0; line < outer * inner; ++line) {
      const Index first = line / inner * along * inner + line % inner;
      const Eigen::Map<const Eigen::ArrayXf, 0, Eigen::InnerStride<>> x{&in_.values[first], along,
                                                                        Eigen::InnerStride<>{inner}};
      Eigen::Map<Eigen::ArrayXf, 0, Eigen::InnerStride<>> y{&out_[first], along, Eigen::InnerStride<>{inner}};
      const float most = x.maxCoeff();
      y = (x - most).exp();
      const double sum = y.cast<double>().sum();
      if (softmax.log) {
        y = x - most - static_cast<float>(std::log(sum));
      } else {
        y /= static_cast<float>(sum);
      }
    }
  }

  void operator()(const op::Arithmetic& arithmetic) const {
    using enum op::Arithmetic::Kind;
    switch (arithmetic.kind) {
      case kAdd: broadcast(std::plus{}); break;
      case kSubtract: broadcast(std::minus{}); break;
      case kMultiply: broadcast(std::multiplies{}); break;
      case kDivide: broadcast(std::divides{}); break;
    }
    if (arithmetic.relu) apply_relu(out_);
  }

  void operator()(const op::Concat& concat) const {
    auto to = out_.begin();
    for (Index line = 0; line < around(layer_.shape, concat.axis, layer_.samples).outer; ++line) {
      for (const Layer::Input& input : layer_.inputs) {
        const auto [lines, along, inner] = around(input.shape, concat.axis);
        to = std::copy_n(input.values.begin() + (input.constant ? line % lines : line) * along * inner, along * inner,
                         to);
      }
    }
  }

  /// One axis at a time.
  void operator()(const op::Pad& pad) const {
    Tensor now{in_.shape, {in_.values.begin(), in_.values.end()}};
    for (Index axis = 0; axis < std::ssize(now.shape); ++axis) {
      if (pad.before[axis] == 0 && pad.after[axis] == 0) continue;
      const auto [outer, along, inner] = around(now.shape, axis, layer_.samples);
      const Index size = now.shape[axis] = layer_.shape[axis];
      std::vector<float> padded(outer * size * inner, pad.value);
      for (Index line = 0; line < outer * size; ++line) {
        const Index source = pad_source(pad.mode, line % size - pad.before[axis], along);
        if (source >= 0) std::copy_n(&now.data[(line / size * along + source) * inner], inner, &padded[line * inner]);
      }
      now.data = std::move(padded);
    }
    std::ranges::copy(now.data, out_.begin());
  }

  void operator()(const op::Transpose& transposition) const {
    transpose(in_.values.data(), layer_.batched(in_), batched(transposition), out_.data());
  }

 private:
  /// Tap by tap, over the outputs whose tap lies inside the image.
  template <class Combine>
  void reduce_windows(const op::Pool& pool, float start, Combine combine) const {
    const op::Window& window = pool.window;
    const Size2 image{in_.shape[2], in_.shape[3]};
    const Size2 output{layer_.shape[2], layer_.shape[3]};
    std::ranges::fill(out_, start);
    for (Index line = 0; line < std::ssize(out_) / output.width; ++line) {
      float* const to = &out_[line * output.width];
      for (Index down = 0; down < pool.size.height; ++down) {
        const Index y = line % output.height * window.stride.height - window.pad.height + down * window.dilation.height;
        if (y < 0 || y >= image.height) continue;
        const float* const from = &in_.values[(line / output.height * image.height + y) * image.width];
        for (Index right = 0; right < pool.size.width; ++right) {
          const Index shift = right * window.dilation.width - window.pad.width;
          const Index step = window.stride.width;
          const Index end = std::min(output.width, divide_up(image.width - shift, step));
          for (Index x = divide_up(std::max<Index>(-shift, 0), step); x < end; ++x)
            to[x] = combine(to[x], from[x * step + shift]);
        }
      }
    }
  }

  template <class Function>
  void by_channel(const Weights& first, const Weights& second, Function function) const {
    const auto [outer, channels, inner] = around(in_.shape, 1, layer_.samples);
    for (Index sample = 0, i = 0; sample < outer; ++sample) {
      for (Index channel = 0; channel < channels; ++channel) {
        const float a = first->data[channel];
        const float b = second->data[channel];
        for (const Index end = i + inner; i < end; ++i) out_[i] = function(in_.values[i], a, b);
      }
    }
  }

  template <class Function>
  void broadcast(Function function) const {
    const Layer::Input& other = layer_.inputs[1];
    float* to = out_.data();
    walk<2>(layer_.batched(), {strides_of(layer_.batched(in_)), strides_of(layer_.batched(other))},
            [&](const Line<2>& line) {
              const float* const a = &in_.values[line.start[0]];
              const float* const b = &other.values[line.start[1]];
              // Along a line, each input either moves by one or stands still.
              if (line.step[0] == 0) {
                to = std::transform(b, b + line.count, to, [&, x = *a](float y) { return function(x, y); });
              } else if (line.step[1] == 0) {
                to = std::transform(a, a + line.count, to, [&, y = *b](float x) { return function(x, y); });
              } else {
                to = std::transform(a, a + line.count, b, to, function);
              }
            });
  }

  const Layer& layer_;
  const Layer::Input& in_;
  std::span<float> out_;
};

}  // namespace

std::vector<float> signs_of(std::span<const float> values) {
  std::vector<float> signs(values.size());
  std::ranges::transform(values, signs.begin(), [](float value) { return value < 0 ? -1.0F : 1.0F; });
  return signs;
}

void apply_relu(std::span<float> values) {
  for (float& value : values) value = value <= 0 ? 0 : value;
}

void evaluate(const Layer& layer) { std::visit(Evaluator{layer}, layer.operation); }

Tensor evaluate(const Operation& operation, const std::vector<Weights>& inputs) {
  Layer layer{operation};
  std::vector<Dimensions> shapes;
  for (const Weights& input : inputs) {
    layer.inputs.push_back({input->shape, input->data});
    shapes.push_back(input->shape);
  }
  Tensor result{layer.shape = output_shape(operation, shapes)};
  result.data.resize(count_elements(result.shape, "the result"));
  layer.output = result.data;
  evaluate(layer);
  return result;
}

}  // namespace catena

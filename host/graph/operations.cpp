#include "host/graph/operations.hpp"

#include <cmath>

#include "sim/error.hpp"

namespace catena {
namespace {

std::string with_relu(std::string_view name, bool relu) { return fmt::format("{}{}", name, relu ? "+relu" : ""); }

struct Namer {
  std::string operator()(const op::Input& /*input*/) const { return "input"; }
  std::string operator()(const op::Constant& /*constant*/) const { return "constant"; }
  std::string operator()(const op::Conv& conv) const { return with_relu("conv", conv.relu); }
  std::string operator()(const op::Linear& linear) const {
    return with_relu(linear.binary ? "binary_linear" : "linear", linear.relu);
  }
  std::string operator()(const op::Pool& pool) const {
    return pool.kind == PoolShape::Kind::kMax ? "max_pool" : "avg_pool";
  }
  std::string operator()(const op::ScaleShift& scale) const { return with_relu("batch_norm", scale.relu); }
  std::string operator()(const op::Threshold& /*threshold*/) const { return "threshold"; }
  std::string operator()(const op::Activation& activation) const {
    constexpr std::array kNames{"relu", "clip",       "leaky_relu", "sigmoid", "hard_sigmoid", "tanh",
                                "silu", "hard_swish", "sign",       "round",   "power"};
    const bool relu6 = activation.kind == op::Activation::Kind::kClip && activation.a == 0 && activation.b == 6;
    return relu6 ? "relu6" : kNames.at(static_cast<std::size_t>(activation.kind));
  }
  std::string operator()(const op::Softmax& softmax) const { return softmax.log ? "log_softmax" : "softmax"; }
  std::string operator()(const op::Arithmetic& arithmetic) const {
    constexpr std::array kNames{"add", "subtract", "multiply", "divide"};
    return with_relu(kNames.at(static_cast<std::size_t>(arithmetic.kind)), arithmetic.relu);
  }
  std::string operator()(const op::Concat& /*concat*/) const { return "concat"; }
  std::string operator()(const op::Pad& /*pad*/) const { return "pad"; }
  std::string operator()(const op::Reshape& /*reshape*/) const { return "reshape"; }
  std::string operator()(const op::Transpose& /*transpose*/) const { return "transpose"; }
};

}  // namespace

void op::Window::pad_to_keep(Size2 image, Size2 kernel) {
  for (const auto axis : {&Size2::height, &Size2::width}) {
    for (const Index size : {stride.*axis, dilation.*axis, kernel.*axis}) {
      if (size < 1 || size >= kMostElements / 2) fail("{} cannot be a window's size, stride or dilation", size);
    }
    const Index covered =
        (divide_up(image.*axis, stride.*axis) - 1) * stride.*axis + (kernel.*axis - 1) * dilation.*axis;
    const Index total = std::max<Index>(covered + 1 - image.*axis, 0);
    pad.*axis = total / 2;
    pad_end.*axis = total - total / 2;
  }
}

std::string name_of(const Operation& operation) { return std::visit(Namer{}, operation); }

op::ScaleShift batch_norm(const Tensor* scale, const Tensor* shift, const Tensor& mean, const Tensor& variance,
                          double epsilon) {
  const std::size_t channels = mean.data.size();
  for (const Tensor* other : {scale, shift, &variance}) {
    if (other != nullptr && other->data.size() != channels) {
      fail("a batch norm's tensors should be of one size, but {} stands beside a mean of {}", describe(other->shape),
           describe(mean.shape));
    }
  }
  Tensor factors{{static_cast<Index>(channels)}, std::vector<float>(channels)};
  Tensor offsets = factors;
  for (std::size_t i = 0; i < channels; ++i) {
    const double factor = (scale != nullptr ? scale->data[i] : 1.0) / std::sqrt(variance.data[i] + epsilon);
    factors.data[i] = static_cast<float>(factor);
    offsets.data[i] = static_cast<float>((shift != nullptr ? shift->data[i] : 0.0) - factor * mean.data[i]);
  }
  return {share(std::move(factors)), share(std::move(offsets))};
}

}  // namespace catena

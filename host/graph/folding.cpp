#include "host/graph/folding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/graph/shapes.hpp"

namespace catena {
namespace {

bool all_are(const Tensor& tensor, float wanted) {
  return std::ranges::all_of(tensor.data, [&](float value) { return value == wanted; });
}

template <class Make>
Weights make_vector(std::size_t count, Make make) {
  Tensor vector{{static_cast<Index>(count)}, std::vector<float>(count)};
  for (std::size_t i = 0; i < count; ++i) vector.data[i] = static_cast<float>(make(i));
  return share(std::move(vector));
}

/// Multiplies along one axis.
Weights scaled(const Weights& weights, Index axis, const Tensor& factors) {
  if (all_are(factors, 1)) return weights;
  Tensor result = *weights;
  const auto [outer, along, inner] = around(result.shape, axis);
  auto value = result.data.begin();
  for (Index block = 0; block < outer; ++block) {
    for (Index index = 0; index < along; ++index) {
      for (Index i = 0; i < inner; ++i) *value++ *= factors.data[index];
    }
  }
  return share(std::move(result));
}

Weights shifted(const Weights& bias, const op::ScaleShift& after) {
  return make_vector(after.shift->data.size(), [&](std::size_t i) {
    return (bias ? double{bias->data[i]} * after.scale->data[i] : 0) + after.shift->data[i];
  });
}

}  // namespace

op::Conv folded(const op::Conv& conv, const op::ScaleShift& after) {
  return {scaled(conv.weights, 0, *after.scale), shifted(conv.bias, after), conv.window, conv.groups, after.relu};
}

op::Linear folded(const op::Linear& linear, const op::ScaleShift& after) {
  return {scaled(linear.weights, 1, *after.scale), shifted(linear.bias, after), linear.binary, after.relu};
}

op::ScaleShift folded(const op::ScaleShift& first, const op::ScaleShift& after) {
  return {
      make_vector(first.scale->data.size(), [&](std::size_t i) { return first.scale->data[i] * after.scale->data[i]; }),
      shifted(first.shift, after), after.relu};
}

bool may_fold(const op::ScaleShift& after, const Tensor& weights, bool binary) {
  return all_are(*after.scale, 1) ||
         !(binary || std::ranges::all_of(weights.data, [](float weight) { return weight == std::trunc(weight); }));
}

bool fold(const op::Pad& before, op::Window& window) {
  const auto only_grows_image = [](const Dimensions& pad) {
    return pad[0] == 0 && pad[1] == 0 && pad[2] >= 0 && pad[3] >= 0;
  };
  if (before.mode != op::Pad::Mode::kConstant || before.value != 0 || !only_grows_image(before.before) ||
      !only_grows_image(before.after))
    return false;
  window.pad = {window.pad.height + before.before[2], window.pad.width + before.before[3]};
  window.pad_end = {window.pad_end.height + before.after[2], window.pad_end.width + before.after[3]};
  return true;
}

op::Threshold threshold_of(const op::ScaleShift& scale) {
  const std::vector<float>& factors = scale.scale->data;
  const auto level = [&](std::size_t i) {
    constexpr double kNever = std::numeric_limits<double>::infinity();
    const double shift = scale.shift->data[i];
    if (factors[i] == 0) return shift < 0 ? kNever : -kNever;
    return -shift / factors[i];
  };
  return {make_vector(factors.size(), level),
          make_vector(factors.size(), [&](std::size_t i) { return factors[i] < 0 ? -1 : 1; })};
}

std::optional<op::ScaleShift> as_scale(const op::Arithmetic& arithmetic, const Tensor& constant, bool value_first,
                                       const Dimensions& shape) {
  using enum op::Arithmetic::Kind;
  const std::vector<float>& values = constant.data;
  if (shape.size() < 2 || widened(constant.shape, shape.size())[1] != std::ssize(values)) return {};
  const auto each = [&](auto function) {
    return make_vector(shape[1], [&](std::size_t i) { return function(double{values[i % values.size()]}); });
  };
  const auto times = [&](double factor) { return each([&](double value) { return factor * value; }); };
  const auto always = [&](double number) { return each([&](double /*value*/) { return number; }); };
  const double sign = value_first ? 1 : -1;
  switch (arithmetic.kind) {
    case kAdd: return op::ScaleShift{always(1), times(1), arithmetic.relu};
    case kSubtract: return op::ScaleShift{always(sign), times(-sign), arithmetic.relu};
    case kMultiply: return op::ScaleShift{times(1), always(0), arithmetic.relu};
    case kDivide: break;
  }
  if (!value_first) return {};
  return op::ScaleShift{each([](double value) { return 1 / value; }), always(0), arithmetic.relu};
}

float common_factor(const op::ScaleShift& scale) {
  const float factor = scale.scale->data[0];
  return !scale.relu && all_are(*scale.scale, factor) && all_are(*scale.shift, 0) ? factor : 0;
}

std::optional<op::ScaleShift> beside_signs(const op::Linear& linear, float size) {
  const std::vector<float>& weights = linear.weights->data;
  const std::size_t outputs = linear.weights->shape[1];
  for (std::size_t i = outputs; i < weights.size(); ++i) {
    if (std::abs(weights[i]) != std::abs(weights[i - outputs])) return {};
  }
  return op::ScaleShift{make_vector(outputs, [&](std::size_t i) { return std::abs(weights[i]) * size; }),
                        make_vector(outputs, [&](std::size_t i) { return linear.bias ? linear.bias->data[i] : 0; })};
}

Weights rows_before(const op::Transpose& transpose, const Dimensions& shape, const Tensor& weights) {
  // The weights' rows have the axes of one transposed sample, and then comes the axis of the outputs.
  Dimensions rows{shape.begin() + 1, shape.end()};
  rows.push_back(weights.shape[1]);
  Dimensions back(shape.size(), std::ssize(shape) - 1);
  for (Index axis = 1; axis < std::ssize(shape); ++axis) back[transpose.axes[axis] - 1] = axis - 1;
  Tensor result{weights.shape, zeroed_floats(weights.data.size())};
  catena::transpose(weights.data.data(), rows, back, result.data.data());
  return share(std::move(result));
}

}  // namespace catena

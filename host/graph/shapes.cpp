#include "host/graph/shapes.hpp"

#include <algorithm>
#include <numeric>

#include "sim/error.hpp"

namespace catena {
namespace {

Index size_of(const Dimensions& shape) { return count_elements(shape, "the tensor"); }

Size2 extra_pad(const op::Window& window) {
  return {window.pad_end.height - window.pad.height, window.pad_end.width - window.pad.width};
}

void need_count(const Weights& values, Index count, std::string_view what, std::string_view each) {
  if (values && size_of(values->shape) != count)
    fail("expected a {} for each of the {} {}, but it has {}", what, count, each, describe(values->shape));
}

void need_image(const Dimensions& input) {
  if (input.size() != 4) fail("expected an input of batch, channels, height and width, but got {}", describe(input));
}

void need_axis(const Dimensions& input, Index axis) {
  if (axis < 0 || axis >= std::ssize(input)) fail("its input is {}, which has no axis {}", describe(input), axis);
}

void need_range(Index number, Index least, std::string_view what) {
  if (number < least || number >= kMostElements / 2) fail("its {} cannot be {}", what, number);
}

void validate(const op::Window& window) {
  for (const auto axis : {&Size2::height, &Size2::width}) {
    need_range(window.stride.*axis, 1, "stride");
    need_range(window.dilation.*axis, 1, "dilation");
    need_range(window.pad.*axis, 0, "padding");
    need_range(window.pad_end.*axis, 0, "padding");
  }
}

class Rules {
 public:
  explicit Rules(std::span<const Dimensions> inputs) : inputs_{inputs} {}

  Dimensions operator()(const op::Input& input) const { return input.shape; }
  Dimensions operator()(const op::Constant& constant) const { return constant.value->shape; }

  Dimensions operator()(const op::Conv& conv) const {
    const Dimensions& input = only();
    const Dimensions& weights = conv.weights->shape;
    need_image(input);
    if (weights.size() != 4)
      fail("expected weights of filters, channels, height and width, but they are {}", describe(weights));
    need_range(conv.groups, 1, "number of groups");
    if (weights[1] * conv.groups != input[1]) {
      fail("its weights ({}{}) expect {} channels, but its input ({}) has {}", describe(weights),
           conv.groups > 1 ? fmt::format(", {} groups", conv.groups) : "", weights[1] * conv.groups, describe(input),
           input[1]);
    }
    need_count(conv.bias, weights[0], "bias", "filters");
    validate(conv.window);
    const ConvShape shape = kernel_shape(conv, input);
    catena::validate(shape);
    return {shape.batch, shape.filters, shape.output().height, shape.output().width};
  }

  Dimensions operator()(const op::Linear& linear) const {
    Dimensions shape = only();
    const Dimensions& weights = linear.weights->shape;
    if (weights.size() != 2) fail("expected a matrix of weights, but they are {}", describe(weights));
    if (shape.empty() || shape.back() != weights[0]) {
      fail("its weights take {} inputs to {} outputs, but its input is {}", weights[0], weights[1], describe(shape));
    }
    need_count(linear.bias, weights[1], "bias", "outputs");
    shape.back() = weights[1];
    return shape;
  }

  Dimensions operator()(const op::Pool& pool) const {
    const Dimensions& input = only();
    need_image(input);
    validate(pool.window);
    PoolShape reach = kernel_shape(pool, input);
    for (const auto axis : {&Size2::height, &Size2::width}) {
      need_range(pool.size.*axis, 1, "size");
      reach.window.*axis = (pool.size.*axis - 1) * pool.window.dilation.*axis + 1;
    }
    catena::validate(reach);
    return {input[0], input[1], reach.output().height, reach.output().width};
  }

  Dimensions operator()(const op::ScaleShift& scale) const { return by_channel(scale.scale, scale.shift); }
  Dimensions operator()(const op::Threshold& threshold) const {
    return by_channel(threshold.level, threshold.direction);
  }
  Dimensions operator()(const op::Activation& /*activation*/) const { return only(); }

  Dimensions operator()(const op::Softmax& softmax) const {
    need_axis(only(), softmax.axis);
    return only();
  }

  Dimensions operator()(const op::Arithmetic& /*arithmetic*/) const {
    if (inputs_.size() != 2) fail("expected two inputs, but got {}", inputs_.size());
    const bool first_longer = inputs_[0].size() >= inputs_[1].size();
    Dimensions shape = inputs_[first_longer ? 0 : 1];
    const Dimensions& other = inputs_[first_longer ? 1 : 0];
    auto size = shape.end() - std::ssize(other);
    for (const Index theirs : other) {
      if (*size == 1) *size = theirs;
      if (theirs != 1 && theirs != *size)
        fail("its inputs, {} and {}, do not broadcast", describe(inputs_[0]), describe(inputs_[1]));
      ++size;
    }
    return shape;
  }

  Dimensions operator()(const op::Concat& concat) const {
    if (inputs_.empty()) fail("it has no input");
    Dimensions shape = inputs_[0];
    need_axis(shape, concat.axis);
    for (Dimensions other : inputs_.subspan(1)) {
      const std::string found = describe(other);
      if (other.size() == shape.size()) other[concat.axis] = shape[concat.axis] += other[concat.axis];
      if (other != shape)
        fail("its inputs {} and {} should differ only along axis {}", describe(inputs_[0]), found, concat.axis);
    }
    return shape;
  }

  Dimensions operator()(const op::Pad& pad) const {
    Dimensions shape = only();
    if (pad.before.size() != shape.size() || pad.after.size() != shape.size())
      fail("it pads {} axes, but its input is {}", pad.before.size(), describe(shape));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      need_range(pad.before[axis], -shape[axis], "padding");
      need_range(pad.after[axis], -shape[axis], "padding");
      shape[axis] += pad.before[axis] + pad.after[axis];
    }
    return shape;
  }

  Dimensions operator()(const op::Reshape& reshape) const {
    Dimensions shape = reshape.shape;
    if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
      *open = 1;
      if (std::ranges::all_of(shape, [](Index size) { return size > 0; })) *open = size_of(only()) / size_of(shape);
    }
    if (std::ranges::any_of(shape, [](Index size) { return size < 1; }) || size_of(shape) != size_of(only()))
      fail("its input, {}, cannot take the shape {}", describe(only()), describe(reshape.shape));
    return shape;
  }

  Dimensions operator()(const op::Transpose& transpose) const {
    Dimensions axes(only().size());
    std::ranges::iota(axes, 0);
    if (!std::ranges::is_permutation(axes, transpose.axes))
      fail("({}) is not an order of the axes of {}", fmt::join(transpose.axes, ", "), describe(only()));
    return permuted(only(), transpose.axes);
  }

 private:
  [[nodiscard]] const Dimensions& only() const {
    if (inputs_.size() != 1) fail("expected one input, but got {}", inputs_.size());
    return inputs_[0];
  }

  [[nodiscard]] Dimensions by_channel(const Weights& first, const Weights& second) const {
    need_axis(only(), 1);
    need_count(first, only()[1], "value", "channels");
    need_count(second, only()[1], "value", "channels");
    return only();
  }

  std::span<const Dimensions> inputs_;
};

}  // namespace

Dimensions output_shape(const Operation& operation, std::span<const Dimensions> inputs) {
  Dimensions shape = std::visit(Rules{inputs}, operation);
  if (shape.size() > kMostAxes) fail("it has {} axes, and the limit is {}", shape.size(), kMostAxes);
  // Only a constant, such as a list of no axes, may be empty.
  const Index least = std::holds_alternative<op::Constant>(operation) ? 0 : 1;
  if (std::ranges::any_of(shape, [&](Index size) { return size < least; }))
    fail("its output would be {}, which is empty", describe(shape));
  size_of(shape);
  return shape;
}

ConvShape kernel_shape(const op::Conv& conv, const Dimensions& input, Index samples) {
  const Dimensions& weights = conv.weights->shape;
  return {.batch = samples * input[0],
          .channels = input[1],
          .image = {input[2], input[3]},
          .filters = weights[0],
          .kernel = {weights[2], weights[3]},
          .stride = conv.window.stride,
          .pad = conv.window.pad,
          .dilation = conv.window.dilation,
          .groups = conv.groups,
          .bias = conv.bias != nullptr,
          .relu = conv.relu,
          .extra_pad = extra_pad(conv.window)};
}

MatmulShape kernel_shape(const op::Linear& linear, const Dimensions& input, Index samples) {
  return {.rows = samples * size_of(input) / input.back(),
          .depth = input.back(),
          .columns = linear.weights->shape[1],
          .binary = linear.binary,
          .bias = linear.bias != nullptr,
          .relu = linear.relu,
          .weights = true};
}

PoolShape kernel_shape(const op::Pool& pool, const Dimensions& input, Index samples) {
  return {.kind = pool.kind,
          .planes = samples * input[0] * input[1],
          .image = {input[2], input[3]},
          .window = pool.size,
          .stride = pool.window.stride,
          .pad = pool.window.pad,
          .ceil = pool.ceil,
          .extra_pad = extra_pad(pool.window)};
}

std::vector<float> window_counts(const op::Pool& pool, Size2 image, Size2 output) {
  const op::Window& window = pool.window;
  const auto count = [&](Index Size2::* axis, Index at) {
    const Index first = pool.counts_padding ? -(window.pad.*axis) : 0;
    const Index end = image.*axis + (pool.counts_padding ? window.pad_end.*axis : 0);
    Index inside = 0;
    for (Index tap = 0; tap < pool.size.*axis; ++tap) {
      const Index position = at * window.stride.*axis - window.pad.*axis + tap * window.dilation.*axis;
      inside += position >= first && position < end ? 1 : 0;
    }
    return inside;
  };
  std::vector<float> counts;
  for (Index y = 0; y < output.height; ++y) {
    for (Index x = 0; x < output.width; ++x)
      counts.push_back(static_cast<float>(count(&Size2::height, y) * count(&Size2::width, x)));
  }
  return counts;
}

Index pad_source(op::Pad::Mode mode, Index index, Index size) {
  if (index >= 0 && index < size) return index;
  if (mode == op::Pad::Mode::kConstant) return -1;
  if (mode == op::Pad::Mode::kEdge || size == 1) return std::clamp<Index>(index, 0, size - 1);
  const Index period = 2 * (size - 1);
  const Index phase = std::abs(index) % period;
  return std::min(phase, period - phase);
}

Dimensions widened(Dimensions shape, std::size_t axes) {
  shape.insert(shape.begin(), axes - std::min(axes, shape.size()), 1);
  return shape;
}

Dimensions settled(Dimensions declared, const Dimensions& data) {
  if (!declared.empty() && declared[0] < 0) declared[0] = 1;
  if (!std::ranges::contains(declared, -1)) return declared;
  const Dimensions given = widened(data, declared.size());
  std::vector<Dimensions> readings{{given.end() - std::ssize(declared) + 1, given.end()}};
  if (const Dimensions last = readings[0]; last.size() == 3)
    readings.insert(
        readings.end(),
        {permuted(last, {2, 0, 1}), permuted(last, {1, 2, 0}), {1, last[1], last[2]}, {last[1], last[2], 1}});
  for (const Dimensions& sizes : readings) {
    if (!data.empty() && std::equal(sizes.begin(), sizes.end(), declared.begin() + 1,
                                    [](Index size, Index wanted) { return wanted < 0 || size == wanted; })) {
      std::ranges::copy(sizes, declared.begin() + 1);
      return declared;
    }
  }
  fail("it leaves sizes of its input open ({}, with -1 for those), and {}", describe(declared),
       data.empty() ? "there is no data to settle them\n  give --input a file, or a shape such as 1x3x224x224"
                    : fmt::format("data of {} does not fit the others", describe(data)));
}

Around around(const Dimensions& shape, Index axis, Index samples) {
  const auto at = shape.begin() + axis;
  return {std::accumulate(shape.begin(), at, samples, std::multiplies{}), *at,
          std::accumulate(at + 1, shape.end(), Index{1}, std::multiplies{})};
}

}  // namespace catena

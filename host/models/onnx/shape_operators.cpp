// The ONNX operators that move values, and those with which exporters compute shapes.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "host/graph/shapes.hpp"
#include "host/models/onnx/importer.hpp"
#include "sim/error.hpp"

namespace catena::onnx_file {
namespace {

Tensor list_of(const Dimensions& numbers) { return {{std::ssize(numbers)}, {numbers.begin(), numbers.end()}}; }

NodeId constant(Call& call) {
  if (const Attribute* given = call.find("value"); given != nullptr && given->array.values) {
    call.integer_result = given->array.integer;
    return call.add(op::Constant{given->array.values}, {});
  }
  for (const std::string_view name : {"value_int", "value_ints", "value_float", "value_floats"}) {
    const Attribute* given = call.find(name);
    if (given == nullptr) continue;
    call.integer_result = name.starts_with("value_int");
    Tensor tensor = call.integer_result ? list_of(given->integers) : Tensor{{std::ssize(given->floats)}, given->floats};
    if (!name.ends_with('s') && tensor.data.size() == 1) tensor.shape.clear();
    return call.add(std::move(tensor));
  }
  fail("its value is not a dense tensor of numbers");
}

NodeId filled(Call& call, Dimensions shape, float value) {
  call.reserve(shape);
  std::vector<float> values(count_elements(shape, "its constant"), value);
  return call.add(Tensor{std::move(shape), std::move(values)});
}

NodeId constant_of_shape(Call& call) {
  const Attribute* given = call.find("value");
  const bool has_value = given != nullptr && given->array.values && !given->array.values->data.empty();
  call.integer_result = has_value && given->array.integer;
  return filled(call, call.list("", 0), has_value ? given->array.values->data[0] : 0);
}

NodeId shape(Call& call) {
  const Dimensions sizes = call.shape();
  const auto position = [&](Index given) {
    return sizes.begin() + std::clamp<Index>(given < 0 ? given + call.rank() : given, 0, call.rank());
  };
  const auto first = position(call.integer("start", 0));
  call.integer_result = true;
  return call.add(list_of({first, std::max(first, position(call.integer("end", call.rank())))}));
}

NodeId cast(Call& call) {
  constexpr Index kBoolean = 9;
  const Index type = call.integer("to", 1);
  if (type == kBoolean) fail("Catena has no booleans");
  const bool truncates = is_integer(type) && !call.integer_result;
  call.integer_result = is_integer(type);
  if (!truncates) return call.input();
  std::ignore = call.constant(0);
  // Whatever a call computes for an integer is truncated.
  return call.reshape(call.input(), call.shape());
}

NodeId dropout(Call& call) {
  if (call.has_input(2) && call.scalar(2) != 0) fail("it is in training mode\n  export the model after model.eval()");
  return call.input();
}

NodeId reshape(Call& call) {
  Dimensions sizes = call.list("shape", 1);
  for (Index axis = 0; axis < std::min(std::ssize(sizes), call.rank()); ++axis) {
    if (sizes[axis] == 0 && call.integer("allowzero", 0) == 0) sizes[axis] = call.shape()[axis];
  }
  return call.reshape(call.input(), sizes);
}

NodeId flatten(Call& call) {
  const Index axis = call.integer("axis", 1);
  if (axis == call.rank()) return call.reshape(call.input(), {-1, 1});
  return call.reshape(call.input(), {around(call.shape(), Call::axis(axis, call.rank())).outer, -1});
}

Dimensions axes_of(const Call& call, std::size_t input, Index rank) {
  Dimensions axes = call.list("axes", input);
  for (Index& given : axes) given = Call::axis(given, rank);
  return axes;
}

/// The axes that `count` entries of other lists refer to: the first ones, unless the node names them.
Dimensions axes_for(const Call& call, std::size_t input, std::size_t count) {
  Dimensions axes = axes_of(call, input, call.rank());
  if (axes.empty() && std::cmp_less_equal(count, call.rank())) {
    axes.resize(count);
    std::ranges::iota(axes, 0);
  }
  if (axes.size() != count) fail("its lists do not fit the axes of {}", describe(call.shape()));
  return axes;
}

NodeId squeeze(Call& call) {
  const Dimensions axes = axes_of(call, 1, call.rank());
  Dimensions sizes;
  for (Index axis = 0; axis < call.rank(); ++axis) {
    const Index size = call.shape()[axis];
    if (axes.empty() ? size != 1 : !std::ranges::contains(axes, axis)) sizes.push_back(size);
  }
  return call.reshape(call.input(), sizes);
}

NodeId unsqueeze(Call& call) {
  Dimensions sizes = call.shape();
  Dimensions axes = axes_of(call, 1, call.rank() + std::ssize(call.list("axes", 1)));
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end()) fail("it names an axis twice");
  for (const Index axis : axes) sizes.insert(sizes.begin() + axis, 1);
  return call.reshape(call.input(), sizes);
}

NodeId transposition(Call& call) {
  Dimensions reversed(call.rank());
  std::ranges::iota(std::views::reverse(reversed), 0);
  return call.add(op::Transpose{call.list("perm", SIZE_MAX, reversed)});
}

NodeId concat(Call& call) {
  std::vector<NodeId> inputs(call.inputs());
  for (std::size_t index = 0; index < inputs.size(); ++index) inputs[index] = call.input(index);
  return call.add(op::Concat{Call::axis(call.integer("axis", 1), call.rank())}, inputs);
}

NodeId pad(Call& call) {
  using enum op::Pad::Mode;
  const std::string mode = call.text("mode", "constant");
  if (mode != "constant" && mode != "edge" && mode != "reflect") fail("Catena has no padding of the mode '{}'", mode);
  op::Pad padding{Dimensions(call.rank()), Dimensions(call.rank()), mode == "edge" ? kEdge : kReflect,
                  call.has_input(2) ? call.scalar(2) : call.real("value", 0)};
  if (mode == "constant") padding.mode = kConstant;
  const Dimensions counts = call.list("pads", 1);
  const Dimensions axes = axes_for(call, 3, counts.size() / 2);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    padding.before[axes[i]] = counts[i];
    padding.after[axes[i]] = counts[i + axes.size()];
  }
  return call.add(padding);
}

/// The given indices of one axis.
Weights take(Call& call, const Tensor& tensor, Index axis, const Dimensions& indices) {
  const auto [outer, along, inner] = around(tensor.shape, axis);
  Tensor result{tensor.shape};
  result.shape[axis] = std::ssize(indices);
  call.reserve(result.shape);
  for (Index line = 0; line < outer && inner > 0; ++line) {
    for (const Index index : indices)
      std::copy_n(&tensor.data[(line * along + index) * inner], inner, std::back_inserter(result.data));
  }
  return share(std::move(result));
}

NodeId crop(Call& call, NodeId id, Index axis, Index first, Index end) {
  if (first == 0 && end == call.shape(id)[axis]) return id;
  op::Pad cut{Dimensions(call.rank()), Dimensions(call.rank())};
  cut.before[axis] = -first;
  cut.after[axis] = end - call.shape(id)[axis];
  return call.add(cut, {id});
}

NodeId gather(Call& call) {
  const Index axis = Call::axis(call.integer("axis", 0), call.rank());
  Dimensions sizes = call.shape();
  Dimensions indices = call.list("", 1);
  for (Index& index : indices) {
    if (index < -sizes[axis] || index >= sizes[axis]) fail("it takes index {} of {}", index, sizes[axis]);
    index += index < 0 ? sizes[axis] : 0;
  }
  const auto jumps = [](Index index, Index next) { return next != index + 1; };
  const bool run = !indices.empty() && std::ranges::adjacent_find(indices, jumps) == indices.end();
  const NodeId taken = run && !call.known(0) ? crop(call, call.input(), axis, indices.front(), indices.back() + 1)
                                             : call.add(op::Constant{take(call, *call.constant(0), axis, indices)}, {});
  const Dimensions inserted = call.constant(1)->shape;
  sizes.insert(sizes.erase(sizes.begin() + axis), inserted.begin(), inserted.end());
  return call.reshape(taken, sizes);
}

NodeId slice(Call& call) {
  const Dimensions starts = call.list("starts", 1);
  const Dimensions ends = call.list("ends", 2);
  const Dimensions steps = call.list("", 4, Dimensions(starts.size(), 1));
  const Dimensions axes = axes_for(call, 3, starts.size());
  if (ends.size() != axes.size() || steps.size() != axes.size() || std::ranges::contains(steps, 0))
    fail("expected a start, an end and a step other than 0 for each axis");
  NodeId id = call.input();
  Weights values = call.known(0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Index size = (values ? values->shape : call.shape(id))[axes[i]];
    const Index back = steps[i] < 0 ? 1 : 0;
    const auto position = [&](Index given, Index least) {
      return std::min(std::max(given < 0 ? given + size : given, least), size - back);
    };
    const Index first = position(starts[i], 0);
    const Index end = position(ends[i], -back);
    if (!values && steps[i] != 1) fail("it takes steps of {}, which Catena does only on constants", steps[i]);
    if (!values) {
      id = crop(call, id, axes[i], first, end);
      continue;
    }
    Dimensions indices;
    for (Index at = first; back == 0 ? at < end : at > end; at += steps[i]) indices.push_back(at);
    values = take(call, *values, axes[i], indices);
  }
  return values ? call.add(op::Constant{values}, {}) : id;
}

}  // namespace

const Converters& shape_converters() {
  static const Converters kTable{
      {"Identity", [](Call& call) { return call.input(); }},
      {"Dropout", dropout},
      {"Cast", cast},
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"Expand",
       [](Call& call) { return call.add(op::Arithmetic{}, {call.input(), filled(call, call.list("", 1), 0)}); }},
      {"Shape", shape},
      {"Reshape", reshape},
      {"Flatten", flatten},
      {"Squeeze", squeeze},
      {"Unsqueeze", unsqueeze},
      {"Transpose", transposition},
      {"Concat", concat},
      {"Pad", pad},
      {"Gather", gather},
      {"Slice", slice},
  };
  return kTable;
}

}  // namespace catena::onnx_file

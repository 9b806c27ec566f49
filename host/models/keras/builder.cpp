#include "host/models/keras/builder.hpp"

#include <algorithm>
#include <numeric>

#include "sim/error.hpp"

namespace catena::keras {
namespace {

constexpr std::array<Index, 4> kToFirst{0, 3, 1, 2};
constexpr std::array<Index, 4> kToLast{0, 2, 3, 1};

Dimensions list(const std::array<Index, 4>& axes) { return {axes.begin(), axes.end()}; }

}  // namespace

Value Builder::input() const {
  if (inputs.size() != 1) fail("expected one input, but got {}", inputs.size());
  return inputs[0];
}

Dimensions Builder::shape(Value value) const {
  return value.moved ? permuted(graph[value.node].shape, list(kToLast)) : graph[value.node].shape;
}

Index Builder::axis(Value value, Index axis) const {
  const Index rank = std::ssize(shape(value));
  if (axis < -rank || axis >= rank) fail("its input is {}, which has no axis {}", describe(shape(value)), axis);
  return value.moved ? kToLast.at((axis + rank) % rank) : (axis + rank) % rank;
}

bool Builder::channels_first() const {
  const std::string order = settings.text({"data_format", "dim_ordering"}, config.channels_first ? "th" : "tf");
  return order == "channels_first" || order == "th";
}

std::string Builder::name_of(std::string_view step) const {
  return step.empty() ? name : fmt::format("{}/{}", name, step);
}

Value Builder::add(Operation operation, Value value, std::string_view step) {
  return {graph.add(name_of(step), std::move(operation), {value.node}), value.moved};
}

Value Builder::constant(Tensor tensor) {
  return {graph.add(name_of("constant"), op::Constant{share(std::move(tensor))})};
}

Value Builder::arithmetic(op::Arithmetic::Kind kind, Value left, Value right, std::string_view step) {
  left = like(left, right);
  right = like(right, left);
  return {graph.add(name_of(step), op::Arithmetic{kind}, {left.node, right.node}), left.moved || right.moved};
}

Value Builder::plain(Value value) {
  return value.moved ? add(op::Transpose{list(kToLast)}, {value.node}, "channels_last") : value;
}

Value Builder::image(Value value) {
  if (shape(value).size() != 4) fail("expected an image of 4 axes with its batch, but got {}", describe(shape(value)));
  return channels_first() ? plain(value) : moved(value);
}

Value Builder::moved(Value value) {
  return value.moved ? value : add(op::Transpose{list(kToFirst)}, {value.node, true}, "channels_first");
}

Value Builder::like(Value value, Value other) {
  if (value.moved || !other.moved) return value;
  Dimensions sizes = shape(value);
  if (sizes.size() > 4) fail("its inputs, {} and {}, do not fit", describe(sizes), describe(shape(other)));
  if (graph[value.node].size() == 1) return value;
  if (sizes.size() < 4) {
    sizes.insert(sizes.begin(), 4 - sizes.size(), 1);
    value = add(op::Reshape{sizes}, value, "broadcast");
  }
  return moved(value);
}

std::vector<Weights> Builder::tensors(const std::vector<std::string_view>& names) const {
  std::vector<std::string_view> wanted = names;
  std::erase(wanted, "");
  if (stored == nullptr || stored->tensors.size() != wanted.size()) {
    fail("expected the tensors {}, but the weights have {}", fmt::join(wanted, ", "),
         stored != nullptr ? stored->describe() : "none");
  }
  std::vector<Weights> found;
  found.reserve(names.size());
  auto next = stored->tensors.begin();
  for (const std::string_view one : names) found.push_back(one.empty() ? nullptr : (next++)->value);
  return found;
}

Weights Builder::weights(const Weights& tensor, const Dimensions& expected) const {
  if (reading.shape(tensor->shape) != expected) {
    // Say it in the order of the file.
    Dimensions order(expected.size());
    std::ranges::iota(order, 0);
    order = reading.shape(order);
    Dimensions in_file = expected;
    for (std::size_t i = 0; i < order.size(); ++i) in_file[order[i]] = expected[i];
    fail("expected weights of {} for an input of {}, but they are {}", describe(in_file), describe(shape(input())),
         describe(tensor->shape));
  }
  return reading.weights(tensor);
}

const LayerKind* find_kind(std::string_view kind) {
  static const LayerKinds kKinds = [] {
    LayerKinds all = weighted_layers();
    all.merge(shaping_layers());
    all.merge(elementwise_layers());
    return all;
  }();
  const auto found = kKinds.find(kind);
  return found == kKinds.end() ? nullptr : &found->second;
}

Value activate(Builder& layer, Value value, std::string_view step) {
  const auto [kind, settings] = layer.settings.object("activation");
  if (kind.empty()) return value;
  if (find_kind(kind) == nullptr || settings.has({"activation"})) fail("Catena has no activation '{}'", kind);
  Builder activation{layer.graph, layer.config, layer.reading, layer.name_of(step), settings, {value}};
  return find_kind(kind)->add(activation);
}

}  // namespace catena::keras

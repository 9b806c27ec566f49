#include "host/models/onnx/importer.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "host/backends/cpu.hpp"
#include "host/formats/input_file.hpp"
#include "host/graph/shapes.hpp"
#include "host/models/onnx/onnx.hpp"

namespace catena {
namespace onnx_file {
namespace {

/// Over a whole model. Quantising a large network's weights takes about a tenth of this.
constexpr Index kMostFolded = Index{1} << 32;
/// A computed constant may be this large, or as large as one that it is computed from.
constexpr Index kLargestFolded = Index{1} << 26;

const Converters::mapped_type* converter_for(std::string_view type) {
  for (const Converters* table : {&layer_converters(), &shape_converters()}) {
    if (const auto found = table->find(type); found != table->end()) return &found->second;
  }
  return nullptr;
}

/// Leaves the nodes that `result` depends on, and returns the names of all that they read.
std::set<std::string> keep_needed(std::vector<Node>& nodes, const std::string& result) {
  std::set<std::string> needed{result};
  std::vector<Node> kept;
  for (Node& node : std::views::reverse(nodes)) {
    if (std::ranges::none_of(node.outputs, [&](const auto& name) { return !name.empty() && needed.contains(name); }))
      continue;
    needed.insert_range(node.inputs);
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  nodes = std::move(kept);
  return needed;
}

void refuse_unknown(const std::vector<Node>& nodes) {
  std::map<std::string, std::string> first_use;
  for (const Node& node : nodes) {
    if (converter_for(node.type) == nullptr) first_use.try_emplace(node.type, node.name);
  }
  std::vector<std::string> entries;
  entries.reserve(first_use.size());
  for (const auto& [type, name] : first_use) entries.push_back(fmt::format("{} (first in '{}')", type, name));
  if (!entries.empty()) {
    fail("it uses operators that Catena does not have: {}\n  --result NAME stops at an earlier tensor",
         fmt::join(entries, ", "));
  }
}

void add_inputs(Scope& scope, const Model& model, const std::set<std::string>& needed, const ModelOptions& options) {
  for (const auto& given : options.constants) {
    if (!std::ranges::contains(model.inputs, given.first, &Input::name)) fail("it has no input '{}'", given.first);
  }
  std::vector<std::string> open;
  for (const Input& input : model.inputs) {
    if (!needed.contains(input.name)) continue;
    if (input.integer) scope.integers.insert(input.name);
    if (const auto given = options.constants.find(input.name); given != options.constants.end()) {
      scope.values[input.name] = scope.graph.add(input.name, op::Constant{given->second});
    } else {
      open.push_back(input.name);
      scope.values[input.name] = scope.graph.add(input.name, op::Input{settled(input.shape, options.input)});
    }
  }
  if (open.size() != 1) {
    fail("its output depends on {} inputs ({}), and Catena feeds one\n  fix any others with --constant NAME=FILE.npy",
         open.size(), fmt::join(open, ", "));
  }
  for (const auto& [name, array] : model.initializers) {
    if (array.integer) scope.integers.insert(name);
    if (needed.contains(name)) scope.values[name] = scope.graph.add(name, op::Constant{array.values});
  }
}

void add_node(Scope& scope, const Node& node, const std::set<std::string>& needed) {
  for (std::size_t index = 1; index < node.outputs.size(); ++index) {
    if (!node.outputs[index].empty() && needed.contains(node.outputs[index]))
      fail("its output '{}' is used, and Catena computes only a node's first", node.outputs[index]);
  }
  Call call{scope, node};  // NOLINT(misc-const-correctness): the converter changes it
  scope.values[node.outputs[0]] = (*converter_for(node.type))(call);
  if (call.integer_result) scope.integers.insert(node.outputs[0]);
}

Graph import(Model model, const ModelOptions& options) {
  if (model.outputs.empty()) fail("it has no output");
  const std::string result = options.result.empty() ? model.outputs[0] : options.result;
  const std::set<std::string> needed = keep_needed(model.nodes, result);
  if (model.nodes.empty() && !std::ranges::contains(model.inputs, result, &Input::name))
    fail("nothing in it computes '{}'; its outputs are {}", result, fmt::join(model.outputs, ", "));
  refuse_unknown(model.nodes);
  Scope scope{.opset = model.opset};
  add_inputs(scope, model, needed, options);
  for (const Node& node : model.nodes)
    about(fmt::format("node '{}' ({})", node.name, node.type), [&] { add_node(scope, node, needed); });
  scope.graph.set_output(scope.values.at(result));
  return std::move(scope.graph);
}

}  // namespace

Call::Call(Scope& scope, const Node& node)
    : integer_result{!node.inputs.empty() && scope.integers.contains(node.inputs[0])}, scope_{scope}, node_{node} {}

NodeId Call::input(std::size_t index) const {
  if (!has_input(index)) fail("it lacks its input number {}", index + 1);
  const auto found = scope_.values.find(node_.inputs[index]);
  if (found == scope_.values.end()) fail("it reads '{}', which nothing before it makes", node_.inputs[index]);
  return found->second;
}

Weights Call::known(std::size_t index) const {
  const auto* constant = scope_.graph[input(index)].as<op::Constant>();
  return constant != nullptr ? constant->value : nullptr;
}

Weights Call::constant(std::size_t index) const {
  Weights values = known(index);
  if (!values) fail("'{}' depends on the model's input, and Catena needs a constant there", node_.inputs[index]);
  return values;
}

float Call::scalar(std::size_t index) const {
  const Weights values = constant(index);
  if (values->data.size() != 1)
    fail("expected one number in '{}', not {}", node_.inputs[index], describe(values->shape));
  return values->data[0];
}

const Attribute* Call::find(std::string_view name) const {
  const auto found = node_.attributes.find(name);
  return found == node_.attributes.end() ? nullptr : &found->second;
}

Index Call::integer(std::string_view name, Index otherwise) const {
  const Dimensions given = list(name);
  return given.empty() ? otherwise : given[0];
}

float Call::real(std::string_view name, float otherwise) const {
  const Attribute* given = find(name);
  return given == nullptr || given->floats.empty() ? otherwise : given->floats[0];
}

std::string Call::text(std::string_view name, std::string_view otherwise) const {
  return find(name) == nullptr ? std::string{otherwise} : find(name)->text;
}

Dimensions Call::list(std::string_view name, std::size_t index, Dimensions otherwise) const {
  // Exporters write the largest integer for "to the end". Anything beyond a tensor's size means the same.
  constexpr Index kFar = 2 * kMostElements;
  Dimensions numbers = std::move(otherwise);
  if (find(name) != nullptr) {
    numbers = find(name)->integers;
  } else if (has_input(index)) {
    numbers.clear();
    for (const float value : constant(index)->data)
      numbers.push_back(static_cast<Index>(std::fmax(std::fmin(value, kFar), -kFar)));
  }
  for (Index& number : numbers) number = std::clamp(number, -kFar, kFar);
  return numbers;
}

Index Call::axis(Index given, Index axes) {
  if (given < -axes || given >= axes) fail("there is no axis {} among {}", given, axes);
  return given < 0 ? given + axes : given;
}

void Call::reserve(const Dimensions& sizes) {
  if (std::ranges::any_of(sizes, [](Index size) { return size < 0; }))
    fail("it asks for the shape {}", describe(sizes));
  Index largest = kLargestFolded;
  for (std::size_t index = 0; index < inputs(); ++index) {
    if (has_input(index) && known(index)) largest = std::max(largest, std::ssize(known(index)->data));
  }
  const Index count = count_elements(sizes, "its constant");
  if (count > largest)
    fail("it would make a constant of {}; the limit is {} elements", describe(sizes), grouped(largest));
  scope_.folded += count;
  if (scope_.folded > kMostFolded) fail("the model computes more than {} constants", grouped(kMostFolded));
}

NodeId Call::add(Operation operation, std::vector<NodeId> inputs) {
  std::vector<Weights> constants;
  std::vector<Dimensions> shapes;
  for (const NodeId id : inputs) {
    if (const auto* fixed = scope_.graph[id].as<op::Constant>()) constants.push_back(fixed->value);
    shapes.push_back(shape(id));
  }
  // This fails first, with a message that does not repeat the node's name.
  const Dimensions sizes = output_shape(operation, shapes);
  if (inputs.empty() || constants.size() < inputs.size())
    return scope_.graph.add(node_.name, std::move(operation), std::move(inputs));
  reserve(sizes);
  Tensor result = evaluate(operation, constants);
  if (integer_result) std::ranges::transform(result.data, result.data.begin(), [](float x) { return std::trunc(x); });
  return scope_.graph.add(node_.name, op::Constant{share(std::move(result))});
}

}  // namespace onnx_file

/// Writers put the fields in order, and the first is `ir_version`, a small number.
bool looks_like_onnx(std::string_view first_bytes) {
  return first_bytes.size() > 2 && first_bytes[0] == '\x08' && first_bytes[1] > 0 && first_bytes[1] < 32;
}

Graph read_onnx(const std::filesystem::path& path, const ModelOptions& options) {
  return onnx_file::import(onnx_file::read(path), options);
}

}  // namespace catena

// From a Keras model's layers and weights to a graph.

#include "host/models/keras/keras.hpp"

#include <algorithm>
#include <ranges>

#include "host/formats/input_file.hpp"
#include "host/graph/shapes.hpp"
#include "host/models/keras/binding.hpp"
#include "host/models/keras/builder.hpp"

namespace catena {
namespace keras {
namespace {

/// The names of the layers of each kind that Catena does not have.
using Unknown = std::map<std::string, std::vector<std::string>>;

void find_unknown(const Layer& model, Unknown& unknown) {  // NOLINT(misc-no-recursion): parse_config limits the nesting
  for (const Layer& layer : model.layers) {
    if (layer.is_model()) {
      find_unknown(layer, unknown);
    } else if (layer.kind != "InputLayer") {
      if (find_kind(layer.kind) == nullptr) unknown[layer.kind].push_back(layer.name);
      const std::string activation = layer.settings.object("activation").first;
      if (!activation.empty() && find_kind(activation) == nullptr)
        unknown["the activation " + activation].push_back(layer.name);
    }
  }
}

void need_known_layers(const Layer& model) {
  Unknown unknown;
  find_unknown(model, unknown);
  if (unknown.empty()) return;
  std::vector<std::string> parts;
  for (const auto& [kind, names] : unknown) {
    parts.push_back(fmt::format("{} ('{}'{})", kind, names[0],
                                names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  }
  fail("it has layers that Catena does not support: {}{}", fmt::join(parts, ", "),
       unknown.contains("Lambda")
           ? "\n  a Lambda layer is Python code, which Catena never runs; export the model to ONNX"
           : "");
}

class Network {
 public:
  Network(Graph& graph, const Config& config, const Reading& reading)
      : graph_{graph}, config_{config}, reading_{reading} {}

  /// Adds what the model's output depends on, each call after its arguments.
  Value add_model(const Layer& model, Value input) {  // NOLINT(misc-no-recursion): parse_config limits the nesting
    std::map<Reference, std::optional<Value>> values{{{model.input}, input}};
    for (std::vector<Reference> pending{model.output}; !pending.empty();) {
      if (++steps_ > 4 * kMostNodes) fail("it has more than {} layers", grouped(kMostNodes));
      const Reference at = pending.back();
      const Layer& layer = model.layers[at.layer];
      const auto [value, unseen] = values.try_emplace(at);
      if (unseen) {
        push_arguments(layer, at, values, pending);
        continue;
      }
      if (!value->second) value->second = add_call(layer, layer.calls[at.call], values);
      pending.pop_back();
    }
    return *values.at(model.output);
  }

  [[nodiscard]] Builder builder(const std::string& name) const { return {graph_, config_, reading_, name}; }

 private:
  using Values = std::map<Reference, std::optional<Value>>;

  static void push_arguments(const Layer& layer, Reference at, const Values& values, std::vector<Reference>& pending) {
    if (at.call >= layer.calls.size() || layer.kind == "InputLayer") fail("layer '{}' has no input", layer.name);
    const auto& arguments = layer.calls[at.call].arguments;
    for (const auto& argument : std::views::reverse(arguments)) {
      const auto* reference = std::get_if<Reference>(&argument);
      if (reference == nullptr) continue;
      if (values.contains(*reference) && !values.at(*reference))
        fail("its layers form a cycle through '{}'", layer.name);
      pending.push_back(*reference);
    }
  }

  Value add_call(const Layer& layer, const Call& call, const Values& values) {  // NOLINT(misc-no-recursion): as above
    Builder one{graph_, config_, reading_, layer.name, call.settings, {}, layer.stored};
    for (const auto& argument : call.arguments) {
      const auto* reference = std::get_if<Reference>(&argument);
      one.inputs.push_back(reference != nullptr ? *values.at(*reference) : one.constant(*std::get<Weights>(argument)));
    }
    if (layer.is_model()) return add_model(layer, one.input());
    try {
      return find_kind(layer.kind)->add(one);
    } catch (const Error& error) {
      // The graph names the layer itself.
      if (std::string_view{error.what()}.starts_with("layer '")) throw;
      fail("layer '{}' ({}): {}", layer.name, layer.kind, error.what());
    }
  }

  Graph& graph_;
  const Config& config_;
  const Reading& reading_;
  std::size_t steps_ = 0;
};

}  // namespace
}  // namespace keras

Graph read_keras_model(std::string_view json, const WeightFile& weights, const ModelOptions& options) {
  keras::Config config = keras::parse_config(json);
  keras::need_known_layers(config.model);
  keras::bind_weights(config.model, weights);
  config.input[0] = 1;
  const Dimensions input = settled(config.input, options.input);
  // The model's own layers say how it flattens.
  Conventions conventions{options.conventions.axes, "chw", options.conventions.theano};
  if (!conventions.theano && !config.backend.empty() && weights.order == WeightFile::Order::kByName)
    conventions.theano = config.backend == "theano";
  return settle(readings_of(weights, conventions), [&](Graph& graph, const Reading& reading) {
    keras::Network network{graph, config, reading};
    const keras::Value start{graph.add(config.model.layers[config.model.input].name, op::Input{input})};
    graph.set_output(network.builder("output").plain(network.add_model(config.model, start)).node);
  });
}

}  // namespace catena

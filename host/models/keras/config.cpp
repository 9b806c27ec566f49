#include "host/models/keras/config.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "host/formats/input_file.hpp"

namespace catena::keras {
namespace {

using nlohmann::json;

constexpr int kDeepest = 64;
constexpr std::size_t kLongest = 16 << 20;

/// Bounds every recursion over the JSON, before it takes any memory.
void need_limits(std::string_view text) {
  if (text.size() > kLongest) fail("its JSON is longer than {} bytes", grouped(kLongest));
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && (text[i] == ']' || text[i] == '}')) {
      --depth;
    } else if (!quoted && (text[i] == '[' || text[i] == '{') && ++depth > kDeepest) {
      fail("its JSON is nested more than {} deep", kDeepest);
    }
  }
}

json parse_json(std::string_view text) {
  need_limits(text);
  return json::parse(text);
}

bool is_model_kind(std::string_view kind) { return kind == "Sequential" || kind == "Functional" || kind == "Model"; }

/// ["layer", call, output], in Keras 1 and 2 and for a model's own inputs and outputs.
bool is_reference(const json& value) { return value.is_array() && value.size() >= 3 && value[0].is_string(); }

/// Whether it is a list of tensors, or of such lists, and not a constant.
bool holds_tensors(const json& list) {  // NOLINT(misc-no-recursion): to kDeepest
  if (!list.is_array() || list.empty()) return false;
  return is_reference(list[0]) || std::ranges::any_of(list, &json::is_object) || holds_tensors(list[0]);
}

Dimensions input_shape_of(const Layer& layer) {
  return layer.settings.wholes({"batch_shape", "batch_input_shape", "build_input_shape"}, Dimensions{});
}

class Parser {
 public:
  explicit Parser(Config& config) : config_{config} {}

  Layer parse(const json& entry) {  // NOLINT(misc-no-recursion): to kDeepest
    const Settings outer{&entry};
    Layer layer{.kind = outer.text({"class_name"}), .settings = Settings{outer.find({"config"}), &entry}};
    layer.name = outer.text({"name"}, layer.settings.text({"name"}, layer.kind));
    if (layer.kind == "TFOpLambda") layer.kind = "tf." + layer.settings.text({"function"});
    if (layer.kind == "TensorFlowOpLayer")
      layer.kind = "tf." + Settings{layer.settings.find({"node_def"})}.text({"op"});
    config_.keras3 = config_.keras3 || layer.settings.has({"batch_shape"});
    if (const std::string order = layer.settings.text({"data_format", "dim_ordering"}, "");
        !order.empty() && !ordered_) {
      config_.channels_first = order == "channels_first" || order == "th";
      ordered_ = true;
    }
    if (!is_model_kind(layer.kind)) return layer;
    const json& entries = entry.at("config").is_array() ? entry.at("config") : entry.at("config").at("layers");
    if (!entries.is_array() || entries.empty()) fail("the model '{}' has no layers", layer.name);
    for (const json& inner : entries) layer.layers.push_back(parse(inner));
    if (layer.kind == "Sequential") {
      chain(layer);
    } else {
      connect(layer, entries);
    }
    return layer;
  }

 private:
  using Places = std::map<std::string, std::size_t>;

  static void chain(Layer& model) {
    // An early Keras has the shape of the input in the first layer's settings.
    if (model.layers[0].kind != "InputLayer")
      model.layers.insert(model.layers.begin(),
                          {.name = "input", .kind = "InputLayer", .settings = model.layers[0].settings});
    for (std::size_t i = 1; i < model.layers.size(); ++i)
      model.layers[i].calls = {{{Reference{i - 1}}, model.layers[i].settings}};
    model.output = {model.layers.size() - 1};
  }

  void connect(Layer& model, const json& entries) const {
    Places places;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (!places.emplace(model.layers[i].name, i).second) fail("two layers have the name '{}'", model.layers[i].name);
      model.layers[i].calls.resize(entries[i].at("inbound_nodes").size());
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
      Layer& layer = model.layers[i];
      about(fmt::format("layer '{}'", layer.name), [&] {
        for (std::size_t call = 0; call < layer.calls.size(); ++call)
          layer.calls[call] = read_call(entries[i], entries[i]["inbound_nodes"].at(call), model, places);
      });
    }
    model.input = only_end(model, places, "input").layer;
    model.output = only_end(model, places, "output");
  }

  Reference only_end(const Layer& model, const Places& places, std::string_view what) const {
    const json* ends = model.settings.find({what == "input" ? "input_layers" : "output_layers"});
    while (ends != nullptr && !is_reference(*ends) && ends->is_structured() && ends->size() == 1) ends = &ends->front();
    if (ends == nullptr || !is_reference(*ends))
      fail("the model '{}' has {} {}s, and Catena runs models with one", model.name, ends == nullptr ? 0 : ends->size(),
           what);
    return resolve(*ends, model, places, true);
  }

  [[nodiscard]] Reference resolve(const json& reference, const Layer& model, const Places& places, bool is_end) const {
    const std::string name = reference.at(0);
    if (!places.contains(name)) fail("it refers to '{}', which is no layer of the model", name);
    const Layer& layer = model.layers[places.at(name)];
    if (layer.calls.size() <= 1) return {places.at(name)};
    // A nested model's own definition may count as its first call.
    const bool skips = config_.keras3 ? is_end && layer.kind == "Functional"
                                      : layer.is_model() && !input_shape_of(layer.layers[layer.input]).empty();
    const std::size_t call = reference.at(1).is_number_unsigned() ? reference[1].get<std::size_t>() : SIZE_MAX;
    if (call - (skips ? 1 : 0) >= layer.calls.size()) fail("it refers to a call of '{}' that there is not", name);
    return {places.at(name), call - (skips ? 1 : 0)};
  }

  [[nodiscard]] Call read_call(const json& entry, const json& node, const Layer& model, const Places& places) const {
    Call call;
    // Keras 2 gives the keyword arguments with every tensor, and an operation's one tensor without a list around it.
    const json& arguments = node.is_object() ? node.at("args") : node;
    const json& first = is_reference(node) || node.is_object() ? node : node.at(0);
    const json* keywords = node.is_object()   ? Settings{&node}.find({"kwargs"})
                           : first.size() > 3 ? &first.at(3)
                                              : nullptr;
    call.settings = Settings{keywords, Settings{&entry}.find({"config"})};
    add_arguments(arguments, call, model, places);
    for (const char* key : {"inputs", "x", "x1", "y", "x2"}) {
      if (const json* value = Settings{keywords}.find({key})) add_arguments(*value, call, model, places);
    }
    if (const json* constants = call.settings.find({"constants"})) {
      for (const auto& [place, value] : constants->items())
        call.arguments.insert(place == "0" ? call.arguments.begin() : call.arguments.end(), share(tensor_of(value)));
    }
    return call;
  }

  // NOLINTNEXTLINE(misc-no-recursion): to kDeepest
  void add_arguments(const json& value, Call& call, const Layer& model, const Places& places) const {
    if (is_reference(value) && value[0] == "_CONSTANT_VALUE") {
      call.arguments.emplace_back(share(tensor_of(value[2])));
    } else if (is_reference(value)) {
      call.arguments.emplace_back(resolve(value, model, places, false));
    } else if (const json* history = Settings{Settings{&value}.find({"config"})}.find({"keras_history"})) {
      call.arguments.emplace_back(resolve(*history, model, places, false));
    } else if (holds_tensors(value)) {
      for (const json& item : value) add_arguments(item, call, model, places);
    } else if (Settings{&value}.text({"class_name"}, "") == "__tuple__") {
      add_arguments(value.at("config").at("value"), call, model, places);
    } else {
      call.arguments.emplace_back(share(tensor_of(value)));
    }
  }

  Config& config_;
  bool ordered_ = false;
};

Dimensions model_input(const Layer& model) {
  for (const Layer* layer = &model; layer->is_model();
       layer = &layer->layers[std::min<std::size_t>(1, layer->layers.size() - 1)]) {
    for (const Dimensions& shape :
         {input_shape_of(layer->layers[layer->input]), input_shape_of(*layer),
          Settings{layer->settings.find({"build_config"})}.wholes({"input_shape"}, Dimensions{})}) {
      if (!shape.empty()) return shape;
    }
  }
  fail("the model does not state the shape of its input\n  build it, or begin it with keras.Input, before saving it");
}

}  // namespace

Config parse_config(std::string_view text) {
  try {
    json root = parse_json(text);
    // json.dump(model.to_json(), file) quotes the whole text.
    if (root.is_string()) root = parse_json(root.get<std::string>());
    Config config{std::make_shared<const json>(std::move(root))};
    if (!config.json->contains("class_name")) fail("it is JSON, but not a Keras model as model.to_json() writes it");
    config.model = Parser{config}.parse(*config.json);
    if (!config.model.is_model()) {
      fail("the model is of the class '{}', whose layers connect only in Python code\n  describe it in TOML for --arch",
           config.model.kind);
    }
    config.input = model_input(config.model);
    config.backend = Settings{config.json.get()}.text({"backend"}, "");
    return config;
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    fail("it is not JSON as Keras writes it: {:.300}", cause.substr(cause.find(' ') + 1));
  }
}

}  // namespace catena::keras

#pragma once
// A Keras model's JSON, with the differences between the versions' ways of connecting layers taken out.

#include <variant>

#include "host/models/keras/settings.hpp"
#include "host/models/weights/weight_file.hpp"

namespace catena::keras {

/// The output of one call of a layer of the same model.
struct Reference {
  std::size_t layer = 0;
  std::size_t call = 0;

  auto operator<=>(const Reference&) const = default;
};

struct Call {
  std::vector<std::variant<Reference, Weights>> arguments;
  Settings settings;  ///< the layer's, under the call's keyword arguments
};

struct Layer {
  std::string name;
  std::string kind;  ///< its class, or the function that it stands for
  Settings settings;
  std::vector<Call> calls;

  /// Only in a model. Its input is the first call of `input`, a layer that has no arguments.
  std::vector<Layer> layers;
  std::size_t input = 0;
  Reference output;

  const StoredLayer* stored = nullptr;

  [[nodiscard]] bool is_model() const { return !layers.empty(); }
};

struct Config {
  std::shared_ptr<const nlohmann::json> json;
  Layer model;
  Dimensions input;  ///< with −1 for a size that is left open
  bool keras3 = false;
  bool channels_first = false;  ///< for layers that do not say
  std::string backend;
};

Config parse_config(std::string_view text);

}  // namespace catena::keras

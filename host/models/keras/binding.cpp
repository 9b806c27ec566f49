#include "host/models/keras/binding.hpp"

#include <algorithm>

#include "host/models/keras/builder.hpp"
#include "sim/error.hpp"

namespace catena::keras {
namespace {

struct Wanted {
  Layer* layer;
  std::string by_class;  ///< its path in Keras 3, such as "layers/sequential/layers/conv2d_1"
  std::string by_name;   ///< with the name of the outermost nested model that it is in
  bool trained;
};

std::string_view group_of(const Layer& layer) {
  if (layer.is_model()) return layer.kind == "Sequential" ? "sequential" : "functional";
  // Statistics that were given are settings, and not weights.
  if (layer.kind == "InputLayer" || (layer.kind == "Normalization" && layer.settings.has({"mean"}))) return "";
  return find_kind(layer.kind)->group;
}

// NOLINTNEXTLINE(misc-no-recursion): parse_config limits the nesting
void collect(Layer& model, const Wanted& outer, std::vector<Wanted>& all) {
  std::map<std::string, int> counts;
  for (Layer& layer : model.layers) {
    const int count = counts[layer.kind]++;
    if (group_of(layer).empty()) continue;
    Wanted wanted{
        &layer,
        fmt::format("{}layers/{}{}", outer.by_class, group_of(layer), count > 0 ? fmt::format("_{}", count) : ""),
        outer.by_name + layer.name,
        outer.trained && layer.settings.flag({"trainable"}, true) && layer.kind != "Normalization"};
    if (!layer.is_model()) {
      all.push_back(std::move(wanted));
      continue;
    }
    const auto first = std::ssize(all);
    collect(layer,
            {nullptr, wanted.by_class + "/", outer.by_name.empty() ? layer.name + "/" : outer.by_name, wanted.trained},
            all);
    // A nested model lists the weights that train before the others.
    std::stable_partition(all.begin() + first, all.end(), [](const Wanted& one) { return one.trained; });
  }
}

const StoredLayer* by_name(const Wanted& wanted, const WeightFile& file) {
  if (file.order == WeightFile::Order::kByKerasClass) {
    const auto found = std::ranges::find(file.layers, wanted.by_class, &StoredLayer::path);
    return found == file.layers.end() ? nullptr : &*found;
  }
  const StoredLayer* found = file.find(wanted.by_name);
  return found != nullptr ? found : file.find(wanted.layer->name);
}

}  // namespace

void bind_weights(Layer& model, const WeightFile& file) {
  std::vector<Wanted> all;
  collect(model, {.trained = true}, all);
  if (all.size() > kMostStoredLayers) fail("it has more than {} layers with weights", grouped(kMostStoredLayers));
  for (const Wanted& wanted : all) wanted.layer->stored = by_name(wanted, file);
  const auto missing = std::ranges::find(all, nullptr, [](const Wanted& wanted) { return wanted.layer->stored; });
  if (missing != all.end()) {
    // Keras numbers layers anew each time that a program builds a model, and loads weights by their order.
    if (file.order != WeightFile::Order::kAsInModel || file.layers.size() != all.size()) {
      fail("layer '{}' ({}): the weights have no tensors for it\n  their layers are {}", missing->layer->name,
           missing->layer->kind, file.layer_names());
    }
    for (std::size_t i = 0; i < all.size(); ++i) all[i].layer->stored = &file.layers[i];
  }
  std::set<const StoredLayer*> used;
  for (const Wanted& wanted : all) used.insert(wanted.layer->stored);
  file.need_all_used(used);
}

}  // namespace catena::keras

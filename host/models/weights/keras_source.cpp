// The two layouts of Keras's HDF5 files.

#include <algorithm>

#include "host/formats/hdf5.hpp"
#include "host/models/weights/sources.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

/// Not the state of the optimizer, of metrics or of random layers.
bool is_of_the_model(std::string_view path) {
  const std::string_view top = path.substr(0, path.find_first_of("/\\"));
  return top != "optimizer" && top != "optimizer_weights" && !top.ends_with("metrics") &&
         !path.ends_with("seed_generator") && !path.ends_with("_random_generator");
}

std::string join(std::string_view group, std::string_view name) {
  return fmt::format("{}{}{}", group, group.empty() ? "" : "/", name);
}

const Hdf5Object& object_at(const Hdf5Tree& tree, const std::string& path) {
  const auto found = tree.find(path);
  if (found == tree.end()) fail("it lists '{}', but does not hold it", path);
  return found->second;
}

/// Keras splits a long list into NAME0, NAME1 and so on.
std::vector<std::string> texts_of(const Hdf5Object& object, const std::string& name) {
  if (object.attributes.contains(name)) return object.attributes.at(name);
  std::vector<std::string> texts;
  for (int part = 0; object.attributes.contains(name + std::to_string(part)); ++part) {
    std::ranges::copy(object.attributes.at(name + std::to_string(part)), std::back_inserter(texts));
  }
  return texts;
}

std::string text_of(const Hdf5Object& object, const std::string& name) {
  const std::vector<std::string> texts = texts_of(object, name);
  return texts.empty() ? "" : texts[0];
}

/// A group is one layer, or a whole nested model whose layers show only in the names of their tensors.
void read_group(Hdf5Tree& tree, const std::string& root, const std::string& group, WeightFile& file) {
  const std::size_t first = file.layers.size();
  std::map<std::string, std::size_t> places;
  for (const std::string& name : texts_of(object_at(tree, join(root, group)), "weight_names")) {
    const std::string path = join(join(root, group), name);
    if (!object_at(tree, path).tensor) fail("it lists '{}' twice, or that is no tensor", path);
    const TensorName parts{name};
    const std::size_t slash = name.rfind('/');
    std::string inner = parts.role == Role::kUnknown ? "" : parts.layer;
    if (slash != std::string::npos) inner = name.substr(0, slash);
    inner.erase(0, inner.rfind('/') + 1);
    const auto [place, added] = places.emplace(inner, file.layers.size());
    if (added) file.layers.push_back({inner, join(group, inner)});
    file.layers[place->second].tensors.push_back({name, parts.role, share(*std::exchange(tree[path].tensor, {}))});
    // Keras 1 had two backends, and TensorFlow ends the name of every variable with ":0".
    if (!file.theano) file.theano = !parts.tensorflow;
  }
  if (places.size() == 1) file.layers[first].name = file.layers[first].path = group;
}

/// Keras 1 and 2, and the .h5 of Keras 3: attributes list the layers and their tensors in the model's order.
WeightFile read_listed(Hdf5Tree& tree, const std::string& root) {
  WeightFile file{.framework = Framework::kKeras, .order = WeightFile::Order::kAsInModel, .axes = {Axes::kKeras}};
  const std::string backend = text_of(tree[root], "backend");
  if (backend.empty()) {
    file.axes.push_back(Axes::kPaddle);
  } else {
    file.theano = backend == "theano";
  }
  for (const std::string& group : texts_of(tree[root], "layer_names")) read_group(tree, root, group, file);
  file.keras_config = text_of(tree[""], "model_config");
  const std::string version = text_of(tree[""], "keras_version");
  file.format = fmt::format("Keras {:.20}{}{}", version, version.empty() ? "" : " ",
                            file.keras_config.empty() ? "weights" : "model");
  return file;
}

/// Keras 3, and the same formats in late Keras 2: PATH/vars/0, 1, ..., where PATH is made of the layers' classes.
WeightFile read_numbered(Hdf5Tree& tree) {
  WeightFile file{.format = "Keras weights",
                  .framework = Framework::kKeras,
                  .order = WeightFile::Order::kByKerasClass,
                  .axes = {Axes::kKeras},
                  .theano = false};
  constexpr std::string_view kVars = "/vars";
  for (const auto& [group, object] : tree) {
    if (!group.ends_with(kVars)) continue;
    StoredLayer layer{text_of(object, "name"), group.substr(0, group.size() - kVars.size())};
    std::ranges::replace(layer.path, '\\', '/');  // as some versions write it on Windows
    if (layer.name.empty()) layer.name = layer.path.substr(layer.path.rfind('/') + 1);
    for (auto found = tree.find(group + "/0"); found != tree.end() && found->second.tensor;
         found = tree.find(join(group, std::to_string(layer.tensors.size())))) {
      layer.tensors.push_back({found->first, Role::kUnknown, share(std::move(*found->second.tensor))});
    }
    if (!layer.tensors.empty()) file.layers.push_back(std::move(layer));
  }
  std::ranges::sort(file.layers, naturally_before, &StoredLayer::path);
  return file;
}

}  // namespace

WeightFile read_keras_weights(std::string_view bytes) {
  Hdf5Tree tree = read_hdf5(bytes, is_of_the_model);
  const std::string root = tree.contains("model_weights") ? "model_weights" : "";
  if (!texts_of(tree[root], "layer_names").empty()) return read_listed(tree, root);
  WeightFile file = read_numbered(tree);
  if (file.layers.empty()) fail("it is an HDF5 file, but not as Keras 1, 2 or 3 saves a model or its weights");
  return file;
}

}  // namespace catena

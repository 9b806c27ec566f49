#include "host/models/weights/weight_file.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "sim/error.hpp"

namespace catena {
namespace {

using enum Framework;

constexpr std::size_t kMostListed = 12;

struct Suffix {
  std::string_view text;  ///< a leading '?' stands for any of the separators
  Role role;
  Framework framework = kUnknown;
};

/// The first that fits counts.
constexpr auto kSuffixes = std::to_array<Suffix>({
    {"/W", Role::kWeights, kChainer},
    {"_W", Role::kWeights, kKeras},
    {"?depthwise_kernel", Role::kDepthwise, kKeras},
    {"?pointwise_kernel", Role::kWeights, kKeras},
    {"?kernel", Role::kWeights, kKeras},
    {".weight", Role::kWeights, kPyTorch},
    {".w_0", Role::kWeights, kPaddle},
    {".b_0", Role::kBias, kPaddle},
    {".w_1", Role::kMean, kPaddle},
    {".w_2", Role::kVariance, kPaddle},
    {"._mean", Role::kMean, kPaddle},
    {"._variance", Role::kVariance, kPaddle},
    {"?avg_mean", Role::kMean, kChainer},
    {"?avg_var", Role::kVariance, kChainer},
    {"?moving_mean", Role::kMean, kKeras},
    {"?moving_variance", Role::kVariance, kKeras},
    {"?running_mean", Role::kMean},
    {"?running_var", Role::kVariance, kPyTorch},
    {"?running_std", Role::kVariance, kKeras},  // a variance, in spite of Keras 1's name for it
    {"?weight", Role::kWeights},
    {"?weights", Role::kWeights},
    {"?W", Role::kWeights},
    {"?w", Role::kWeights},
    {"?gamma", Role::kWeights},
    {"?alpha", Role::kWeights},
    {"?bias", Role::kBias},
    {"?biases", Role::kBias},
    {"?b", Role::kBias},
    {"?beta", Role::kBias},
    {"?mean", Role::kMean},
    {"?variance", Role::kVariance},
    {"?N", Role::kCounter},
    {"?count", Role::kCounter},
    {"?num_batches_tracked", Role::kCounter},
});

bool fits(std::string_view name, std::string_view suffix) {
  if (name.size() <= suffix.size() || !name.ends_with(suffix.substr(1))) return false;
  const char separator = name[name.size() - suffix.size()];
  return separator == suffix[0] || (suffix[0] == '?' && std::string_view{"/._-"}.contains(separator));
}

std::string some_of(std::vector<std::string> names, std::string_view separator = ", ") {
  const std::size_t count = names.size();
  names.resize(std::min(count, kMostListed));
  if (count > kMostListed) names.push_back(fmt::format("and {} more", count - kMostListed));
  return fmt::to_string(fmt::join(names, separator));
}

/// Names lose the folders that they all share, such as Chainer's "predictor/".
void shorten_names(std::vector<StoredLayer>& layers) {
  std::string_view shared = layers[0].path;
  for (const StoredLayer& layer : layers) {
    shared = shared.substr(0, std::ranges::mismatch(shared, layer.path).in1 - shared.begin());
  }
  for (StoredLayer& layer : layers) layer.name = layer.path.substr(shared.rfind('/') + 1);
}

std::vector<Axes> axes_of(Framework framework) {
  if (framework == kChainer) return {Axes::kChainer};
  if (framework == kPaddle) return {Axes::kPaddle};
  // Paddle names its weights as PyTorch does.
  if (framework == kPyTorch) return {Axes::kChainer, Axes::kPaddle};
  return {Axes::kKeras, Axes::kReversed, Axes::kChainer, Axes::kPaddle};
}

}  // namespace

TensorName::TensorName(std::string_view name) : tensorflow{name.ends_with(":0") || name.ends_with("_z")} {
  const std::string_view plain = name.substr(0, name.size() - (tensorflow ? 2 : 0));
  const auto* suffix = std::ranges::find_if(kSuffixes, [&](const Suffix& one) { return fits(plain, one.text); });
  if (suffix == kSuffixes.end()) {
    layer = name;
    return;
  }
  layer = plain.substr(0, plain.size() - suffix->text.size());
  role = suffix->role;
  framework = suffix->framework;
  keras1 = suffix->text == "_W";
}

std::string StoredLayer::describe() const {
  std::vector<std::string> parts;
  parts.reserve(tensors.size());
  for (const StoredTensor& tensor : tensors)
    parts.push_back(fmt::format("{} {}", tensor.name, catena::describe(tensor.value->shape)));
  return some_of(parts);
}

const StoredLayer* WeightFile::find(std::string_view name) const {
  const auto only = [&](auto matches) -> const StoredLayer* {
    return std::ranges::count_if(layers, matches) == 1 ? &*std::ranges::find_if(layers, matches) : nullptr;
  };
  if (const StoredLayer* found = only([&](const StoredLayer& layer) { return layer.name == name; })) return found;
  if (const StoredLayer* found = only([&](const StoredLayer& layer) { return layer.path == name; })) return found;
  const std::string end = fmt::format("{}{}", name.starts_with('/') ? "" : "/", name);
  return only([&](const StoredLayer& layer) { return layer.path.ends_with(end) || layer.path == end.substr(1); });
}

std::string WeightFile::layer_names() const {
  std::vector<std::string> names;
  names.reserve(layers.size());
  for (const StoredLayer& layer : layers) names.push_back(layer.name);
  return names.empty() ? "none" : some_of(names);
}

std::string WeightFile::describe() const {
  std::vector<std::string> lines;
  lines.reserve(layers.size());
  for (const StoredLayer& layer : layers) lines.push_back(fmt::format("{}: {}", layer.name, layer.describe()));
  return "\n    " + some_of(lines, "\n    ");
}

void WeightFile::need_all_used(const std::set<const StoredLayer*>& used) const {
  std::vector<std::string> names;
  for (const StoredLayer& layer : layers) {
    if (!used.contains(&layer)) names.push_back(fmt::format("'{}' ({})", layer.name, layer.describe()));
  }
  if (!names.empty()) fail("no layer uses the weights of {}", some_of(names));
}

bool naturally_before(const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; }

WeightFile group_by_name(std::vector<std::pair<std::string, Tensor>> tensors, bool in_order) {
  if (!in_order) std::ranges::sort(tensors, naturally_before, &std::pair<std::string, Tensor>::first);
  WeightFile file{.order = in_order ? WeightFile::Order::kAsInModel : WeightFile::Order::kByName, .theano = false};
  std::map<std::string, std::size_t> places;
  for (auto& [name, tensor] : tensors) {
    const TensorName parts{name};
    if (parts.role == Role::kCounter && tensor.data.size() == 1) continue;
    if (file.framework == kUnknown || parts.framework == kPaddle) file.framework = parts.framework;
    if (parts.keras1 && !parts.tensorflow) file.theano.reset();
    const auto [place, added] = places.emplace(parts.layer, file.layers.size());
    if (added) file.layers.push_back({.path = parts.layer});
    file.layers[place->second].tensors.push_back({name, parts.role, share(std::move(tensor))});
  }
  for (StoredLayer& layer : file.layers) {
    std::ranges::stable_sort(layer.tensors, {}, &StoredTensor::role);
    if (const auto twin = std::ranges::adjacent_find(layer.tensors, {}, &StoredTensor::role);
        twin != layer.tensors.end())
      fail("'{}' and '{}' name the same tensor of the layer '{}'", twin[0].name, twin[1].name, layer.path);
  }
  if (!file.layers.empty()) shorten_names(file.layers);
  file.axes = axes_of(file.framework);
  return file;
}

}  // namespace catena

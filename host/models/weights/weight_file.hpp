#pragma once
// Tensors by layer, as a framework saved them, before anything says how the layers connect.

#include <filesystem>
#include <set>

#include "host/graph/operations.hpp"

namespace catena {

/// Layers are looked up one by one.
inline constexpr std::size_t kMostStoredLayers = 5'000;

enum class Framework : std::uint8_t { kUnknown, kChainer, kKeras, kPaddle, kPyTorch };

/// What a tensor's name says it is for, in the order in which Keras lists a layer's tensors.
/// A batch norm's scale and shift count as its weights and bias.
enum class Role : std::uint8_t { kDepthwise, kWeights, kBias, kMean, kVariance, kCounter, kUnknown };

/// The order of the axes of filters and of a linear layer's weights.
enum class Axes : std::uint8_t {
  kKeras,     ///< height, width, in, out; in, out
  kReversed,  ///< out, in, width, height; out, in
  kChainer,   ///< out, in, height, width; out, in
  kPaddle,    ///< out, in, height, width; in, out. Also Keras 1 with the ordering "th".
};

struct StoredTensor {
  std::string name;  ///< in full
  Role role = Role::kUnknown;
  Weights value;
};

struct StoredLayer {
  std::string name;                   ///< such as "conv1"
  std::string path;                   ///< where it lies in the file, such as "predictor/conv1"
  std::vector<StoredTensor> tensors;  ///< in the order of their roles, and never none

  /// "conv1/W 32×1×5×5, conv1/b 32"
  [[nodiscard]] std::string describe() const;
};

struct WeightFile {
  enum class Order : std::uint8_t { kByName, kAsInModel, kByKerasClass };

  std::string format;  ///< for people, such as "Chainer weights"
  Framework framework = Framework::kUnknown;
  Order order = Order::kByName;
  std::vector<StoredLayer> layers;
  std::vector<Axes> axes;      ///< those that the format and the names allow
  std::optional<bool> theano;  ///< if the file shows it
  std::string keras_config;    ///< the JSON of a whole Keras model

  /// By name, by path or by the end of a path. Null if no layer, or more than one, goes by it.
  [[nodiscard]] const StoredLayer* find(std::string_view name) const;
  /// The first layers' names, for a message.
  [[nodiscard]] std::string layer_names() const;
  /// The same with their tensors, a line for each.
  [[nodiscard]] std::string describe() const;
  /// Throws an Error that names the layers which are not `used`.
  void need_all_used(const std::set<const StoredLayer*>& used) const;
};

/// A tensor's name, taken apart by the habits of the frameworks.
struct TensorName {
  explicit TensorName(std::string_view name);

  std::string layer;
  Role role = Role::kUnknown;
  Framework framework = Framework::kUnknown;
  bool keras1 = false;
  bool tensorflow = false;  ///< it ends in ":0", or in the "_z" that stands for it in a file's name
};

/// Groups tensors by what their names say. Unless they are `in_order`, layers are sorted with "l2" before "l10".
WeightFile group_by_name(std::vector<std::pair<std::string, Tensor>> tensors, bool in_order = false);

/// Whether `a` comes before `b` when runs of digits count as numbers.
bool naturally_before(const std::string& a, const std::string& b);

}  // namespace catena

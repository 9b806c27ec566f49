#pragma once

#include <nlohmann/json_fwd.hpp>

#include "host/formats/tensor.hpp"

namespace catena::keras {

/// A layer's settings. Each reader takes the names that the versions of Keras have for one setting, and throws an
/// Error if the value is of the wrong kind, or absent without a fallback. A null counts as absent.
class Settings {
 public:
  using Keys = std::initializer_list<const char*>;

  Settings() = default;
  /// Where `first` has a key, that counts.
  explicit Settings(const nlohmann::json* first, const nlohmann::json* second = nullptr) : tables_{first, second} {}

  [[nodiscard]] bool has(Keys keys) const { return find(keys) != nullptr; }
  [[nodiscard]] bool flag(Keys keys, bool fallback) const;
  [[nodiscard]] float number(Keys keys, std::optional<float> fallback = {}) const;
  [[nodiscard]] std::string text(Keys keys, const std::optional<std::string>& fallback = {}) const;
  /// A number or nested lists of them.
  [[nodiscard]] Tensor tensor(Keys keys, std::optional<float> fallback = {}) const;
  /// The same, flattened and whole. A null in a list is −1.
  [[nodiscard]] Dimensions wholes(Keys keys, const std::optional<Dimensions>& fallback = {}) const;
  [[nodiscard]] Index whole(Keys keys, std::optional<Index> fallback = {}) const;
  [[nodiscard]] Size2 size(Keys keys, std::optional<Size2> fallback = {}) const;
  /// The class or function that `key` names, and its own settings.
  [[nodiscard]] std::pair<std::string, Settings> object(const char* key) const;

  [[nodiscard]] const nlohmann::json* find(Keys keys) const;

 private:
  [[nodiscard]] const nlohmann::json& need(Keys keys) const;

  std::array<const nlohmann::json*, 2> tables_{};
};

/// A number, or lists of them that are all of one length.
Tensor tensor_of(const nlohmann::json& value);

}  // namespace catena::keras

#pragma once

#include <toml++/toml.h>

#include <set>

#include "host/graph/operations.hpp"

namespace catena {

/// A table of an architecture file. It remembers which keys were asked for, so that it can refuse the others.
class Entry {
 public:
  explicit Entry(const toml::table& table) : table_{table} {}

  /// Null if the key is absent. The other readers then give `fallback`, or throw an Error where there is none.
  const toml::node* find(std::string_view key);
  std::string text(std::string_view key, const std::optional<std::string>& fallback = {});
  bool flag(std::string_view key, bool fallback);
  double number(std::string_view key, std::optional<double> fallback = {});
  Index whole(std::string_view key, Index fallback);
  /// One value stands for a list of one.
  Dimensions wholes(std::string_view key, const std::optional<Dimensions>& fallback = {});
  std::vector<std::string> texts(std::string_view key);
  /// N or [height, width]
  Size2 size(std::string_view key, std::optional<Size2> fallback = {});

  void refuse_other_keys() const;

 private:
  template <class T>
  T one(std::string_view key, const std::optional<T>& fallback, std::string_view expected);
  template <class T>
  std::vector<T> list(std::string_view key, const std::optional<std::vector<T>>& fallback, std::string_view expected);

  const toml::table& table_;
  std::set<std::string_view> asked_;
};

}  // namespace catena

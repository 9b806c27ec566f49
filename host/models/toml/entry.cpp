#include "host/models/toml/entry.hpp"

#include "sim/error.hpp"

namespace catena {
namespace {

template <class T>
T value_of(const toml::node& node, std::string_view key, std::string_view expected) {
  // toml++ would take 1 for true and true for 1, and casts any float to an integer.
  const bool castable = !std::integral<T> || !node.is_floating_point() || std::abs(node.value_or(0.0)) < 0x1p62;
  const std::optional<T> value =
      castable && node.is_boolean() == std::is_same_v<T, bool> ? node.value<T>() : std::nullopt;
  if (!value) fail("`{}` should be {}", key, expected);
  return *value;
}

template <class T>
T needed(const std::optional<T>& fallback, std::string_view key, std::string_view expected) {
  if (!fallback) fail("it needs the key `{}`, with {}", key, expected);
  return *fallback;
}

Index in_range(Index number, std::string_view key) {
  if (number <= -kMostElements / 2 || number >= kMostElements / 2) fail("`{}` cannot be {}", key, number);
  return number;
}

}  // namespace

const toml::node* Entry::find(std::string_view key) {
  asked_.insert(key);
  return table_.get(key);
}

template <class T>
T Entry::one(std::string_view key, const std::optional<T>& fallback, std::string_view expected) {
  const toml::node* node = find(key);
  return node != nullptr ? value_of<T>(*node, key, expected) : needed(fallback, key, expected);
}

template <class T>
std::vector<T> Entry::list(std::string_view key, const std::optional<std::vector<T>>& fallback,
                           std::string_view expected) {
  const toml::node* node = find(key);
  if (node == nullptr) return needed(fallback, key, expected);
  if (!node->is_array()) return {value_of<T>(*node, key, expected)};
  std::vector<T> values;
  for (const toml::node& item : *node->as_array()) values.push_back(value_of<T>(item, key, expected));
  return values;
}

std::string Entry::text(std::string_view key, const std::optional<std::string>& fallback) {
  return one(key, fallback, "a name in quotes");
}

bool Entry::flag(std::string_view key, bool fallback) { return one<bool>(key, fallback, "true or false"); }

double Entry::number(std::string_view key, std::optional<double> fallback) { return one(key, fallback, "a number"); }

Index Entry::whole(std::string_view key, Index fallback) {
  return in_range(one<Index>(key, fallback, "a whole number"), key);
}

Dimensions Entry::wholes(std::string_view key, const std::optional<Dimensions>& fallback) {
  Dimensions numbers = list(key, fallback, "a whole number or a list of them");
  for (const Index number : numbers) in_range(number, key);
  return numbers;
}

std::vector<std::string> Entry::texts(std::string_view key) {
  return list<std::string>(key, std::vector<std::string>{}, "a name in quotes or a list of them");
}

Size2 Entry::size(std::string_view key, std::optional<Size2> fallback) {
  if (fallback && find(key) == nullptr) return *fallback;
  const Dimensions sizes = wholes(key);
  if (sizes.empty() || sizes.size() > 2) fail("`{}` should be one number, or [height, width]", key);
  return {sizes.front(), sizes.back()};
}

void Entry::refuse_other_keys() const {
  for (const auto& [key, value] : table_) {
    if (!asked_.contains(key.str()))
      fail("it has the unknown key `{}`\n  the keys here are {}", key.str(), fmt::join(asked_, ", "));
  }
}

}  // namespace catena

#include "host/models/keras/settings.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/error.hpp"

namespace catena::keras {
namespace {

using nlohmann::json;

[[noreturn]] void should_be(Settings::Keys keys, std::string_view expected) {
  fail("its setting '{}' should be {}", *keys.begin(), expected);
}

/// Keras wraps a tuple, an array or a tensor in an object that names its class.
const json& unwrapped(const json& value) {
  if (value.contains("items")) return value["items"];
  if (!value.contains("config")) return value;  // NOLINT(bugprone-return-const-ref-from-parameter): part of the config
  return value["config"].contains("value") ? value["config"]["value"] : value["config"];
}

// NOLINTNEXTLINE(misc-no-recursion): parse_config limits the nesting
void collect_leaves(const json& wrapped, std::vector<const json*>& leaves) {
  const json& value = unwrapped(wrapped);
  if (!value.is_array()) return leaves.push_back(&value);
  for (const json& item : value) collect_leaves(item, leaves);
}

}  // namespace

Tensor tensor_of(const json& value) {
  Tensor tensor;
  for (const json* list = &unwrapped(value); list->is_array() && !list->empty(); list = &unwrapped(list->front()))
    tensor.shape.push_back(std::ssize(*list));
  std::vector<const json*> leaves;
  collect_leaves(value, leaves);
  for (const json* leaf : leaves) {
    if (!leaf->is_number()) fail("a constant holds a value of the type {}, and not a number", leaf->type_name());
    tensor.data.push_back(leaf->get<float>());
  }
  if (count_elements(tensor.shape, "a constant") != std::ssize(leaves)) fail("a constant's lists differ in length");
  return tensor;
}

const json* Settings::find(Keys keys) const {
  for (const json* table : tables_) {
    for (const char* key : keys) {
      if (table != nullptr && table->contains(key) && !(*table)[key].is_null()) return &(*table)[key];
    }
  }
  return nullptr;
}

const json& Settings::need(Keys keys) const {
  if (!has(keys)) fail("it lacks the setting '{}'", *keys.begin());
  return *find(keys);
}

bool Settings::flag(Keys keys, bool fallback) const {
  if (!has(keys)) return fallback;
  return need(keys).is_boolean() ? need(keys).get<bool>() : whole(keys) != 0;
}

Tensor Settings::tensor(Keys keys, std::optional<float> fallback) const {
  return fallback && !has(keys) ? Tensor{{}, {*fallback}} : tensor_of(need(keys));
}

float Settings::number(Keys keys, std::optional<float> fallback) const {
  const Tensor numbers = tensor(keys, fallback);
  if (numbers.data.size() != 1) should_be(keys, "one number");
  return numbers.data[0];
}

std::string Settings::text(Keys keys, const std::optional<std::string>& fallback) const {
  if (fallback && !has(keys)) return *fallback;
  if (!need(keys).is_string()) should_be(keys, "text");
  return need(keys);
}

Dimensions Settings::wholes(Keys keys, const std::optional<Dimensions>& fallback) const {
  if (fallback && !has(keys)) return *fallback;
  std::vector<const json*> leaves;
  collect_leaves(need(keys), leaves);
  Dimensions numbers;
  for (const json* leaf : leaves) {
    if (!leaf->is_null() && !leaf->is_number()) should_be(keys, "whole numbers");
    const double number = leaf->is_null() ? -1 : leaf->get<double>();
    if (number != std::floor(number) || std::abs(number) * 2 >= kMostElements) should_be(keys, "small whole numbers");
    numbers.push_back(static_cast<Index>(number));
  }
  return numbers;
}

Index Settings::whole(Keys keys, std::optional<Index> fallback) const {
  if (fallback && !has(keys)) return *fallback;
  const Dimensions numbers = wholes(keys);
  if (numbers.size() != 1) should_be(keys, "one number");
  return numbers[0];
}

Size2 Settings::size(Keys keys, std::optional<Size2> fallback) const {
  if (fallback && !has(keys)) return *fallback;
  const Dimensions numbers = wholes(keys);
  if (numbers.empty() || numbers.size() > 2) should_be(keys, "one number or two");
  return {numbers.front(), numbers.back()};
}

std::pair<std::string, Settings> Settings::object(const char* key) const {
  if (!has({key}) || need({key}).is_string()) return {text({key}, ""), {}};
  const Settings wrapper{&need({key})};
  const std::string kind = wrapper.text({"class_name"});
  if (kind == "function") return {wrapper.text({"config"}), {}};
  return {kind, Settings{wrapper.find({"config"})}};
}

}  // namespace catena::keras

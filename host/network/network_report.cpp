#include "host/network/network_report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "host/report/comparison_report.hpp"
#include "host/report/counters_report.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/machine/estimates.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

constexpr Index kClassesShown = 5;
constexpr std::size_t kLongestName = 36;
/// Accuracy is near chance if it has come less than this share of the way from chance to all.
constexpr double kNearChance = 0.25;

std::string error_text(std::optional<double> error) { return error ? fmt::format("{:.1e}", *error) : "–"; }

std::vector<std::string> checkers_of(const NetworkResult& result) {
  std::vector<std::string> names;
  for (const auto& [name, participant] : result.participants) {
    if (name != result.backend && participant.unavailable.empty()) names.push_back(name);
  }
  return names;
}

/// Exporters' names end in what tells them apart.
std::string short_name(const std::string& name) {
  if (name.size() <= kLongestName) return printable(name);
  return "…" + printable(name.substr(name.size() - kLongestName + 1));
}

Dimensions image_shape(Dimensions shape) {
  if (shape.size() > 1 && shape[0] == 1) shape.erase(shape.begin());
  return shape;
}

std::string layer_table(const NetworkResult& result) {
  const std::vector<std::string> checkers = checkers_of(result);
  const Cost total = result.total();
  Table table{std::string{result.simulated() ? "lllrlrrr" : "lllr"} + std::string(checkers.size(), 'r')};
  const auto add = [&](std::vector<std::string> cells, std::string where, const Cost& cost, auto error_against) {
    cells.push_back(cost.macs == 0 ? "" : format_count(cost.macs / result.images));
    if (result.simulated()) {
      cells.insert(cells.end(), {std::move(where), grouped(cost.counters.total() / result.images),
                                 format_share(cost.counters.total(), total.counters.total()),
                                 cost.macs == 0 ? "" : format_share(cost.utilization(), 1)});
    }
    for (const std::string& checker : checkers) cells.push_back(error_text(error_against(checker)));
    table.add(std::move(cells));
  };
  std::vector<std::string> heading{"for each image", "op", "output", "MACs"};
  if (result.simulated()) heading.insert(heading.end(), {"on", "cycles", "share", "of peak"});
  for (const std::string& checker : checkers) heading.push_back("vs " + checker);
  table.add(heading);
  for (const LayerResult& layer : result.layers) {
    add({short_name(layer.name), layer.op, describe(image_shape(layer.shape))}, layer.plan ? "array" : "host",
        layer.cost, [&](const std::string& checker) { return layer.max_error(checker); });
  }
  add({"all", "", ""}, "", total, [&](const std::string& checker) { return result.max_error(checker); });
  return table.text();
}

std::string time_table(const NetworkResult& result) {
  Table table{"lrrll"};
  table.add({"", "time", "an image", "", ""});
  const auto add = [&](std::string label, double seconds, std::string kind, std::string remark) {
    table.add({std::move(label), format_seconds(seconds), format_seconds(seconds / static_cast<double>(result.images)),
               std::move(kind), std::move(remark)});
  };
  const std::uint64_t cycles = result.total().counters.total();
  if (result.simulated()) {
    const std::optional<double> joules = estimated_joules(result.machine, cycles / result.images);
    add("array", result.machine.seconds(cycles), "modelled",
        result.machine.name + (joules ? fmt::format(", an estimated {:.3g} mJ an image in 28 nm", *joules * 1e3) : ""));
  }
  for (const auto& [name, participant] : result.participants) {
    const std::string label = name == "cudnn" ? "gpu" : name;
    if (!participant.unavailable.empty()) {
      table.add({label, "not run: " + participant.unavailable});
    } else if (name != "cgra") {
      add(label, participant.seconds, "measured", participant.device + (name == "cudnn" ? ", without transfers" : ""));
    }
  }
  if (result.simulated()) {
    add("simulation", result.participants.at("cgra").seconds, "measured",
        result.threads == 0 ? "timing only" : counted(result.threads, "thread"));
  }
  return table.text();
}

std::string best_classes(const Tensor& outputs) {
  const Index classes = outputs.shape[1];
  std::string text;
  for (Index image = 0; image < outputs.shape[0]; ++image) {
    const auto score = [&](Index index) { return outputs.data[image * classes + index]; };
    Dimensions order(classes);
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {},
                             [&](Index index) { return std::isnan(score(index)) ? INFINITY : -score(index); });
    order.resize(std::min(classes, kClassesShown));
    std::vector<std::string> entries;
    for (const Index index : order) entries.push_back(fmt::format("{} ({:.4g})", index, score(index)));
    text += fmt::format("image {}: class {}\n", image, fmt::join(entries, ", "));
  }
  return text;
}

void add_cost(Json& json, const NetworkResult& result, const Cost& cost) {
  json["macs"] = cost.macs;
  if (!result.simulated()) return;
  json["utilization"] = cost.utilization();
  add_counters(json, result.machine, cost.counters);
  json["setup_cycles"] = cost.setup_cycles;
  json["roofline_cycles"] = std::llround(cost.roofline_cycles);
}

/// The kept backend's time goes into `json` itself, and each other's under "checks".
void add_share(Json& json, const NetworkResult& result, const std::string& name, double seconds,
               std::optional<double> error) {
  if (name == "cgra") json["simulation_seconds"] = seconds;
  Json& entry = name == result.backend ? json : json["checks"][name] = Json::object();
  if (error) entry["max_error"] = finite_error(*error);
  if (name != "cgra") entry["seconds"] = seconds;
}

Json layer_json(const NetworkResult& result, const LayerResult& layer) {
  Json json{{"name", layer.name}, {"op", layer.op}, {"shape", layer.shape}};
  if (result.simulated()) json["on"] = layer.plan ? "array" : "host";
  if (layer.plan) json["mapping"] = layer.plan->describe();
  add_cost(json, result, layer.cost);
  json["checks"] = Json::object();
  for (const auto& [name, share] : layer.contributions)
    add_share(json, result, name, share.seconds, layer.max_error(name));
  return json;
}

}  // namespace

std::string network_text(std::string_view title, const NetworkResult& result, const Feed* feed) {
  std::string text = fmt::format("{}: {} on {}{}\n", printable(title), counted(result.layers.size(), "layer"),
                                 counted(result.images, "image"),
                                 result.images > result.batch ? fmt::format(", {} at a time", result.batch) : "");
  text += fmt::format("input: {}\n", feed != nullptr ? printable(feed->describe()) : "seeded random values");
  if (result.simulated()) text += describe(result.machine) + '\n';
  text += fmt::format("\n{}\n{}", layer_table(result), time_table(result));
  if (result.simulated()) text += '\n' + phase_table(result.machine, result.total().counters);
  if (feed != nullptr && !result.first_outputs.data.empty() && result.first_outputs.shape[0] == result.images)
    text += '\n' + best_classes(result.first_outputs);
  if (result.accuracy) {
    text += fmt::format("\naccuracy {:.2f}%: {} of {}\n", *result.accuracy * 100,
                        grouped(std::llround(*result.accuracy * static_cast<double>(result.images))),
                        grouped(result.images));
  }
  return text;
}

std::string network_json(const NetworkResult& result, const Feed* feed) {
  Json json = start_json(result.machine);
  json["backend"] = result.backend;
  json["images"] = result.images;
  json["batch"] = result.batch;
  if (feed != nullptr) {
    json["input"] = {{"scale", feed->scale()}, {"mean", feed->options().mean}, {"std", feed->options().std}};
    if (const auto [least, most] = feed->range(); least <= most) json["input"]["range"] = {least, most};
  }
  if (result.accuracy) json["accuracy"] = *result.accuracy;
  const Cost total = result.total();
  add_cost(json, result, total);
  if (result.simulated()) {
    const auto images = static_cast<double>(result.images);
    Json& each = json["per_image"] = {{"cycles", static_cast<double>(total.counters.total()) / images},
                                      {"modeled_seconds", result.machine.seconds(total.counters.total()) / images}};
    if (const auto joules = estimated_joules(result.machine, total.counters.total()))
      each["estimated_joules"] = *joules / images;
    json["planning_seconds"] = result.planning_seconds;
    add_hazards(json, result.hazards);
  }
  json["checks"] = Json::object();
  for (const auto& [name, participant] : result.participants) {
    if (!participant.unavailable.empty()) {
      json["checks"][name] = {{"unavailable", participant.unavailable}};
      continue;
    }
    add_share(json, result, name, participant.seconds, result.max_error(name));
    if (name != "cgra") (name == result.backend ? json : json["checks"][name])["device"] = participant.device;
  }
  json["layers"] = Json::array();
  for (const LayerResult& layer : result.layers) json["layers"].push_back(layer_json(result, layer));
  return dump(json);
}

std::string explanation_text(const NetworkResult& result, const LayerResult& layer) {
  const Machine& machine = result.machine;
  return explanation_text(simulate(
      {machine, layer.plan, predict(*layer.plan, machine), roofline(layer.kernel, machine)}, {}, {.values = false}));
}

RunVerdict verdict_of(const std::filesystem::path& model, const NetworkResult& result) {
  const Cost total = result.total();
  RunVerdict verdict{.title = (model.has_filename() ? model : model.parent_path()).filename(),
                     .macs = total.macs,
                     .counters = total.counters,
                     .hazards = result.hazards,
                     .tolerance = result.tolerance,
                     .images = static_cast<std::uint64_t>(result.images),
                     .accuracy = result.accuracy};
  for (const auto& [name, participant] : result.participants) {
    if (name == "cgra") continue;
    Check& check = verdict.checks[name] = {.unavailable = participant.unavailable};
    if (!check.unavailable.empty()) continue;
    check.measurement = {participant.device, participant.seconds};
    check.max_error = result.max_error(name == result.backend ? "cgra" : name);
  }
  return verdict;
}

std::string accuracy_advice(const NetworkResult& result, const Feed& feed) {
  if (!result.accuracy) return {};
  const double chance = 1 / static_cast<double>(result.first_outputs.shape[1]);
  if (*result.accuracy >= chance + kNearChance * (1 - chance)) return {};
  return fmt::format(
      "the accuracy is near chance ({}). Cross-checks cannot see wrong preprocessing, and the input was {}\n  compare "
      "--scale, --mean, --std, --layout and --bgr with the training script, and --arch with its layers",
      format_share(chance, 1), printable(feed.describe()));
}

}  // namespace catena

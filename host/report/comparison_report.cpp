#include "host/report/comparison_report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/report/counters_report.hpp"
#include "host/report/mapping_drawing.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

double utilization(const Simulation& array) {
  return array.roofline.compute / static_cast<double>(array.outcome.counters.total());
}

/// What is busy for longest.
std::string_view bound(const Prediction& prediction) {
  if (prediction.compute >= std::max(prediction.transfer, prediction.host)) return "compute";
  return prediction.transfer >= prediction.host ? "transfer" : "host";
}

std::string cycles_text(double cycles) { return grouped(static_cast<std::uint64_t>(std::llround(cycles))); }

class TimeTable {
 public:
  explicit TimeTable(const Comparison& comparison) : comparison_{comparison} {
    table_.add({"", "time", "", "GMAC/s", "max error", ""});
  }

  void add(std::string label, double seconds, bool modelled, std::optional<double> error, std::string remark) {
    table_.add({std::move(label), format_seconds(seconds), modelled ? "modelled" : "measured",
                fmt::format("{:.2f}", static_cast<double>(comparison_.macs) / seconds / 1e9),
                error ? fmt::format("{:.1e}", *error) : "", std::move(remark)});
  }

  void add(const Simulation& array, std::optional<double> error) {
    add("array", array.modeled_seconds(), true, error,
        fmt::format("{}, {} of its peak", array.machine.name, format_share(utilization(array), 1)));
  }

  void add(const std::string& backend, const Check& check) {
    const std::string label = backend == "cudnn" ? "gpu" : backend;
    if (!check.unavailable.empty()) table_.add({label, "not run: " + check.unavailable});
    if (!check.measurement) return;
    const Measurement& measured = *check.measurement;
    add(label, measured.seconds, false, check.max_error, measured.device);
    if (measured.tf32_seconds) add("", *measured.tf32_seconds, false, {}, "with TF32 allowed");
    if (measured.seconds_with_transfers) add("", *measured.seconds_with_transfers, false, {}, "with transfers");
  }

  [[nodiscard]] std::string text() const { return table_.text(); }

 private:
  const Comparison& comparison_;
  Table table_{"lrlrrl"};
};

std::string time_table(const Comparison& comparison) {
  TimeTable table{comparison};
  if (comparison.array) {
    const auto check = comparison.checks.find("cgra");
    table.add(*comparison.array, check == comparison.checks.end() ? std::nullopt : check->second.max_error);
  }
  for (const Simulation& other : comparison.other_machines) table.add(other, {});
  for (const auto& [backend, check] : comparison.checks) table.add(backend, check);
  if (const auto& array = comparison.array) {
    const double speed = array->modeled_seconds() / array->simulation_seconds;
    table.add("simulation", array->simulation_seconds, false, {},
              fmt::format("{}, {:.{}f}× the speed of the modelled array",
                          array->outcome.threads == 0 ? "timing only" : counted(array->outcome.threads, "thread"),
                          speed, speed < 1 ? 2 : 1));
  }
  return table.text();
}

void add_simulation(Json& json, const Simulation& array) {
  json["mapping"] = array.plan->describe();
  json["utilization"] = utilization(array);
  add_counters(json, array.machine, array.outcome.counters);
  json["setup_cycles"] = array.outcome.setup_cycles;
  json["predicted_cycles"] = std::llround(array.prediction.total);
  json["roofline_cycles"] = std::llround(array.roofline.cycles());
  json["bound"] = bound(array.prediction);
}

Json check_json(const Check& check) {
  if (!check.unavailable.empty()) return {{"unavailable", check.unavailable}};
  Json json = Json::object();
  if (check.max_error) json["max_error"] = finite_error(*check.max_error);
  if (const auto& measured = check.measurement) {
    json["seconds"] = measured->seconds;
    if (measured->tf32_seconds) json["tf32_seconds"] = *measured->tf32_seconds;
    if (measured->seconds_with_transfers) json["seconds_with_transfers"] = *measured->seconds_with_transfers;
    json["device"] = measured->device;
  }
  return json;
}

}  // namespace

std::string comparison_text(std::string_view title, const Comparison& comparison) {
  const std::string text = fmt::format("{}, {} multiply-adds\n", title, format_count(comparison.macs));
  if (!comparison.array) return text + '\n' + time_table(comparison);
  const Simulation& array = *comparison.array;
  return text + fmt::format("{}\n{}\n\n{}\n{}", describe(array.machine), array.plan->describe(), time_table(comparison),
                            phase_table(array.machine, array.outcome.counters));
}

std::string explanation_text(const Simulation& array) {
  const Outline& outline = array.plan->outline();
  std::string text;
  for (const Plan* stage : array.plan->stages()) text += '\n' + draw_mapping(stage->program());
  text += fmt::format("{}\nplan\n", kMappingKey);
  for (const std::string& line : outline.details) text += fmt::format("  {}\n", line);
  std::vector<std::string> loops;
  for (const Loop& loop : outline.loops) {
    if (loop.count > 1) loops.push_back(fmt::format("{} ({})", loop.name, grouped(loop.count)));
  }
  if (!loops.empty()) text += fmt::format("  loops, outermost first: {}\n", fmt::join(loops, ", "));
  if (array.machine.lanes > 1) text += fmt::format("  lanes: {} of {}\n", outline.lanes, array.machine.lanes);
  const Prediction& predicted = array.prediction;
  const auto total = static_cast<double>(array.outcome.counters.total());
  text += fmt::format("  bound: {}; the array is busy for {} cycles, the link for {} and the host for {}\n",
                      bound(predicted), cycles_text(predicted.compute), cycles_text(predicted.transfer),
                      cycles_text(predicted.host));
  text +=
      fmt::format("  predicted: {} cycles, against {} simulated\n", cycles_text(predicted.total), cycles_text(total));
  return text + fmt::format("  roofline: {} cycles to compute and {} to transfer; the plan takes {:.2f}× the larger\n",
                            cycles_text(array.roofline.compute), cycles_text(array.roofline.transfer),
                            total / array.roofline.cycles());
}

std::string comparison_json(const Machine& machine, const Comparison& comparison) {
  Json json = start_json(machine);
  json["backend"] = comparison.backend;
  json["macs"] = comparison.macs;
  if (const auto& array = comparison.array) {
    add_simulation(json, *array);
    json["planning_seconds"] = array->planning_seconds;
    json["simulation_seconds"] = array->simulation_seconds;
    add_hazards(json, array->outcome.hazards);
  }
  json["checks"] = Json::object();
  for (const auto& [backend, check] : comparison.checks) {
    if (backend == comparison.backend) {
      json.update(check_json(check));
    } else {
      json["checks"][backend] = check_json(check);
    }
  }
  for (const Simulation& other : comparison.other_machines) {
    Json entry{{"machine", start_json(other.machine)["machine"]}};
    add_simulation(entry, other);
    json["other_machines"].push_back(entry);
  }
  return dump(json);
}

TracedLayer traced_layer(const Workload& workload, Dimensions output) {
  const std::string name = std::holds_alternative<ConvShape>(workload) ? "conv" : "matmul";
  return std::visit([&](const auto& shape) { return TracedLayer{name, name, shape, shape.macs(), std::move(output)}; },
                    workload);
}

RunVerdict verdict_of(std::string title, const Comparison& comparison) {
  RunVerdict verdict{.title = std::move(title),
                     .macs = comparison.macs,
                     .checks = comparison.checks,
                     .tolerance = comparison.tolerance};
  if (const auto& array = comparison.array) {
    verdict.counters = array->outcome.counters;
    verdict.hazards = array->outcome.hazards;
    verdict.bound = bound(array->prediction);
  }
  // Where the array is the one that checks, the error belongs with the backend that it is held against.
  if (const auto own = verdict.checks.extract("cgra"))
    verdict.checks[comparison.backend].max_error = own.mapped().max_error;
  return verdict;
}

}  // namespace catena

#include "host/cc/runtime/summary.hpp"

#include <algorithm>
#include <cerrno>
#include <nlohmann/json.hpp>

#include "host/report/counters_report.hpp"
#include "host/report/table.hpp"
#include "sim/engine/lane_graph.hpp"
#include "sim/error.hpp"

namespace catena::cc {
namespace {

/// For each kind of hazard.
constexpr std::uint64_t kMostLines = 10;

struct Slots {
  int alus = 0;
  int ports = 0;
};

Slots slots_used(const Program& program) {
  Slots slots{.alus = program.outer_loop ? 2 : 1};
  for (const Statement& statement : program.statements) {
    const Exe* exe = std::get_if<Exe>(&statement.action);
    if (exe != nullptr && exe->function.does_something()) ++slots.alus;
    if (std::holds_alternative<Mop>(statement.action)) ++slots.ports;
  }
  return slots;
}

/// The float products that reach a store.
std::uint64_t macs(const RegionTotals& region) {
  if (!has_lane_graph(*region.program)) return 0;
  const auto products = std::ranges::count_if(lower(*region.program), [](const LaneNode& node) {
    return node.live() && node.primitive >= Primitive::kFma && node.primitive <= Primitive::kFml3 &&
           node.primitive != Primitive::kFad;
  });
  return products * region.iterations * region.program->chips;
}

/// Lanes run side by side: the slowest gives the cycles, and all give the traffic.
Counters overall(const Summary& summary) {
  std::map<int, Counters> lanes;
  Counters all;
  for (const RegionTotals& region : summary.regions) {
    lanes[region.lane] += region.counters;
    all += region.counters;
  }
  Counters slowest;
  for (const auto& [lane, counters] : lanes) slowest = counters.total() > slowest.total() ? counters : slowest;
  all.cycles = slowest.cycles;
  all.array_busy = slowest.array_busy;
  all.dma_busy = slowest.dma_busy;
  return all;
}

std::string label(const Summary& summary, const RegionTotals& region) {
  return summary.machine.lanes > 1 ? fmt::format("{} (lane {})", region.program->name, region.lane)
                                   : region.program->name;
}

std::string regions_text(const Summary& summary) {
  const Counters total = overall(summary);
  Table cycles{"lrrrrrrrr"};
  Table shapes{"lrrrrl"};
  cycles.add(phase_heading("cycles"));
  shapes.add({"region", "launches", "rows", "ALUs", "ports", "bound by"});
  for (const RegionTotals& region : summary.regions) {
    const Program& program = *region.program;
    const Slots slots = slots_used(program);
    const Bound bound = bound_of(region.counters);
    cycles.add(phase_cycles(label(summary, region), region.counters));
    shapes.add(
        {label(summary, region), grouped(region.counters.launches), fmt::format("{}/{}", program.rows, program.units),
         fmt::format("{}/{}", slots.alus, program.units * kColumns),
         fmt::format("{}/{}", slots.ports, 2 * program.units * kColumns),
         fmt::format("{}, {} of its cycles", bound.explanation,
                     format_share(static_cast<double>(bound.cycles), static_cast<double>(region.counters.total())))});
  }
  if (summary.regions.size() > 1) cycles.add(phase_cycles(summary.machine.lanes > 1 ? "slowest lane" : "all", total));
  return fmt::format(
      "catena: {}\n{}{}{}: {} modelled, simulated in {}.\nThe program's own C is not modelled; it took {} of "
      "wall-clock time.\n",
      describe(summary.machine), cycles.text(), shapes.text(), describe_traffic(total),
      format_seconds(summary.machine.seconds(total.total())),
      format_seconds(summary.planning_seconds + summary.simulation_seconds), format_seconds(summary.program_seconds));
}

}  // namespace

std::string summary_text(const Summary& summary) {
  std::string text;
  if (!summary.regions.empty()) {
    text = regions_text(summary);
  } else if (summary.regions_compiled > 0) {
    text = fmt::format("catena: no region ran, though the program has {}\n", summary.regions_compiled);
  } else {
    text =
        "catena: no region ran: the program has none\n  most need -DEMAX6 or -DEMAX7, and //EMAX5A begin must start in "
        "column 0\n";
  }
  std::vector<Hazard> hazards = summary.hazards.entries();
  std::ranges::stable_partition(hazards, [](const Hazard& hazard) { return is_error(hazard.kind); });
  std::map<HazardKind, std::uint64_t> lines;
  for (const Hazard& hazard : hazards) {
    if (++lines[hazard.kind] <= kMostLines) text += hazard.describe();
  }
  for (const auto& [kind, count] : lines) {
    if (count > kMostLines)
      text += fmt::format("catena: and {} with [{}]; --json lists them all\n", counted(count - kMostLines, "more line"),
                          name_of(kind));
  }
  return text;
}

std::string summary_json(const Summary& summary) {
  const Counters total = overall(summary);
  Json regions = Json::array();
  std::uint64_t all_macs = 0;
  for (const RegionTotals& region : summary.regions) {
    const Program& program = *region.program;
    const Slots slots = slots_used(program);
    Json entry{{"name", program.name}, {"source", program.source},
               {"lane", region.lane},  {"chips", program.chips},
               {"rows", program.rows}, {"alus", slots.alus},
               {"ports", slots.ports}, {"iterations", region.iterations},
               {"macs", macs(region)}, {"bound", bound_of(region.counters).name}};
    entry["per_launch"] = {{"register_words", program.counts.register_words},
                           {"range_words", program.counts.range_words},
                           {"load_descriptors", program.counts.load_descriptors},
                           {"drain_descriptors", program.counts.drain_descriptors}};
    add_counters(entry, summary.machine, region.counters);
    all_macs += entry["macs"].get<std::uint64_t>();
    regions.push_back(std::move(entry));
  }
  Json json = start_json(summary.machine);
  json["macs"] = all_macs;
  json["utilization"] = all_macs == 0 ? 0
                                      : static_cast<double>(all_macs) /
                                            (summary.machine.peak_macs() * static_cast<double>(total.total()));
  add_counters(json, summary.machine, total);
  json["planning_seconds"] = summary.planning_seconds;
  json["simulation_seconds"] = summary.simulation_seconds;
  json["program_seconds"] = summary.program_seconds;
  json["regions"] = std::move(regions);
  add_hazards(json, summary.hazards);
  return dump(json);
}

RunVerdict summary_verdict(const Summary& summary, int lane) {
  RunVerdict verdict{.title = program_invocation_short_name, .counters = overall(summary), .hazards = summary.hazards};
  for (const RegionTotals& region : summary.regions) {
    const RunPart part{region.program->name, region.program->source, macs(region), region.counters};
    verdict.macs += part.macs;
    if (region.lane == lane) verdict.regions.push_back(part);
  }
  return verdict;
}

}  // namespace catena::cc

#include "host/report/counters_report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/report/table.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr int kJsonFormat = 1;

template <class Format>
std::vector<std::string> phase_cells(std::string label, const Counters& counters, Format format) {
  std::vector<std::string> cells{std::move(label)};
  for (const std::uint64_t cycles : counters.cycles) cells.push_back(format(cycles));
  cells.push_back(format(counters.total()));
  return cells;
}

}  // namespace

std::string describe(const Machine& machine) {
  return fmt::format("{}: {}{} of {} units, {} KiB each, {} MHz, {} driver", machine.name,
                     machine.lanes > 1 ? fmt::format("{} lanes, each ", machine.lanes) : "",
                     counted(machine.chips, "chip"), machine.units, machine.lmm_kib, machine.clock_mhz, machine.driver);
}

std::string describe_traffic(const Counters& counters) {
  return fmt::format("{}, {} loaded, {} drained", counted(counters.launches, "launch", "es"),
                     format_bytes(counters.bytes_loaded), format_bytes(counters.bytes_drained));
}

std::array<Bound, 4> bounds_of(const Counters& counters) {
  const std::uint64_t others = counters.array_busy + counters.dma_busy + counters[Phase::kConf];
  return {Bound{"compute", "execution", counters.array_busy}, Bound{"transfer", "transfers", counters.dma_busy},
          Bound{"configuration", "configuration", counters[Phase::kConf]},
          Bound{"host", "the host's work for each launch", counters.total() - std::min(others, counters.total())}};
}

Bound bound_of(const Counters& counters) { return std::ranges::max(bounds_of(counters), {}, &Bound::cycles); }

std::vector<std::string> phase_heading(std::string label) {
  std::vector<std::string> cells{std::move(label)};
  cells.insert(cells.end(), kPhaseNames.begin(), kPhaseNames.end());
  cells.emplace_back("total");
  return cells;
}

std::vector<std::string> phase_cycles(std::string label, const Counters& counters) {
  return phase_cells(std::move(label), counters, grouped);
}

std::vector<std::string> phase_shares(std::string label, const Counters& counters) {
  return phase_cells(std::move(label), counters, [&](std::uint64_t cycles) {
    return format_share(static_cast<double>(cycles), static_cast<double>(counters.total()));
  });
}

std::string phase_table(const Machine& machine, const Counters& counters) {
  Table phases{"lrrrrrrrr"};
  phases.add(phase_heading(""));
  phases.add(phase_cycles("cycles", counters));
  phases.add(phase_shares("", counters));
  std::string text = phases.text() + describe_traffic(counters) + '\n';
  if (machine.link.ideal())
    text +=
        fmt::format("{} has an ideal memory and link; a real board can take several times as long.\n", machine.name);
  return text;
}

double finite_error(double error) { return std::isfinite(error) ? error : std::numeric_limits<double>::max(); }

Json start_json(const Machine& machine) {
  return {{"format", kJsonFormat},
          {"machine",
           {{"name", machine.name},
            {"chips", machine.chips},
            {"lanes", machine.lanes},
            {"units", machine.units},
            {"lmm_kib", machine.lmm_kib},
            {"clock_mhz", machine.clock_mhz},
            {"driver", machine.driver}}}};
}

void add_counters(Json& json, const Machine& machine, const Counters& counters) {
  json["launches"] = counters.launches;
  json["cycles"]["total"] = counters.total();
  for (std::size_t phase = 0; phase < kPhaseNames.size(); ++phase) {
    json["cycles"][std::string{kPhaseNames.at(phase)}] = counters.cycles.at(phase);
  }
  json["busy"] = {{"array", counters.array_busy}, {"dma", counters.dma_busy}};
  json["bytes"] = {{"loaded", counters.bytes_loaded}, {"drained", counters.bytes_drained}};
  json["transfers"] = {{"loaded", counters.transfers_loaded}, {"drained", counters.transfers_drained}};
  json["modeled_seconds"] = machine.seconds(counters.total());
}

void add_hazards(Json& json, const HazardLog& log) {
  json["hazards"] = Json::array();
  for (const Hazard& hazard : log.entries()) {
    json["hazards"].push_back({{"check", name_of(hazard.kind)},
                               {"severity", is_error(hazard.kind) ? "error" : "warning"},
                               {"source", hazard.site.source},
                               {"row", hazard.site.cell.row},
                               {"column", hazard.site.cell.column},
                               {"count", hazard.count},
                               {"message", hazard.message}});
  }
}

std::string dump(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace catena

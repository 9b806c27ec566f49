#include "host/sweep/tables.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/formats/csv.hpp"
#include "host/report/counters_report.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/machine/estimates.hpp"

namespace catena {
namespace {

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json settings_json(const SweepGrid& grid, const Point& point) {
  Json json = Json::object();
  for (std::size_t axis = 0; axis < grid.axes.size(); ++axis) {
    const Json number = Json::parse(point.values[axis], nullptr, false);
    json[grid.axes[axis].key] = number.is_number() ? number : Json(point.values[axis]);
  }
  return json;
}

void add_cost(Json& json, const Machine& machine, const Cost& cost) {
  json["macs"] = cost.macs;
  json["utilization"] = cost.utilization();
  add_counters(json, machine, cost.counters);
  json["setup_cycles"] = cost.setup_cycles;
}

Json figure_columns(const Machine& machine, const Cost& cost) {
  const Counters& counters = cost.counters;
  Json columns{{"cycles", counters.total()},
               {"modeled_seconds", machine.seconds(counters.total())},
               {"utilization", cost.utilization()},
               {"macs", cost.macs},
               {"launches", counters.launches},
               {"bytes_loaded", counters.bytes_loaded},
               {"bytes_drained", counters.bytes_drained}};
  for (std::size_t phase = 0; phase < kPhaseNames.size(); ++phase)
    columns[fmt::format("{}_cycles", kPhaseNames.at(phase))] = counters.cycles.at(phase);
  columns["setup_cycles"] = cost.setup_cycles;
  columns["estimated_joules"] = or_null(estimated_joules(machine, counters.total()));
  return columns;
}

Json point_row(const SweepGrid& grid, const Point& point) {
  Json figures = figure_columns(point.machine, point.total());
  figures["estimated_mm2"] = or_null(estimated_mm2(point.machine));
  for (Json& figure : figures) {
    if (!point.layers) figure = nullptr;
  }
  Json row = settings_json(grid, point);
  row.update(figures);
  row["pareto"] = point.pareto;
  row["pareto_energy"] = point.pareto_energy;
  row["error"] = point.layers ? Json() : Json(point.error);
  return row;
}

template <class Take>
void each_row(const SweepGrid& grid, bool layers, Take take) {
  for (const Point& point : grid.points) {
    if (!layers) take(point_row(grid, point));
    if (!layers || !point.layers) continue;
    for (const LayerCost& layer : *point.layers) {
      Json row = settings_json(grid, point);
      row["layer"] = layer.name;
      row["op"] = layer.op;
      row.update(figure_columns(point.machine, layer.cost));
      take(row);
    }
  }
}

void write_rows(std::ostream& out, const SweepGrid& grid, bool layers) {
  bool first = true;
  each_row(grid, layers, [&](const Json& row) {
    std::vector<std::string> names;
    std::vector<std::string> cells;
    for (const auto& [name, cell] : row.items()) {
      names.push_back(name);
      cells.push_back(cell.is_string() ? csv_text(cell.get<std::string>()) : cell.is_null() ? "" : cell.dump());
    }
    if (std::exchange(first, false)) out << fmt::format("{}\n", fmt::join(names, ","));
    out << fmt::format("{}\n", fmt::join(cells, ","));
  });
}

Json point_json(const SweepGrid& grid, const Point& point) {
  Json json{{"settings", settings_json(grid, point)}};
  if (!point.layers) {
    json["error"] = point.error;
    return json;
  }
  json["machine"] = start_json(point.machine)["machine"];
  const Cost total = point.total();
  add_cost(json, point.machine, total);
  if (const auto joules = estimated_joules(point.machine, total.counters.total()))
    json["estimates"]["joules"] = *joules;
  if (const auto mm2 = estimated_mm2(point.machine)) json["estimates"]["mm2"] = *mm2;
  json["pareto"] = point.pareto;
  json["pareto_energy"] = point.pareto_energy;
  for (const LayerCost& layer : *point.layers) {
    Json entry{{"name", layer.name}, {"op", layer.op}};
    add_cost(entry, point.machine, layer.cost);
    json["layers"].push_back(std::move(entry));
  }
  return json;
}

std::string in_a_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

void write_csv(std::ostream& out, const Sweep& sweep) { write_rows(out, sweep.grid(), false); }
void write_layers_csv(std::ostream& out, const Sweep& sweep) { write_rows(out, sweep.grid(), true); }

/// A point at a time, since a large sweep would not fit in memory as a tree.
void write_json(std::ostream& out, const Sweep& sweep) {
  out << R"({"format":1,"workload":)" << in_a_line(sweep.workload().title) << R"(,"points":[)";
  const char* separator = "\n";
  for (const Point& point : sweep.grid().points)
    out << std::exchange(separator, ",\n") << in_a_line(point_json(sweep.grid(), point));
  out << "\n]}\n";
}

std::string rows_json(const Sweep& sweep, bool layers) {
  std::vector<std::string> rows;
  each_row(sweep.grid(), layers, [&](const Json& row) { rows.push_back(in_a_line(row)); });
  return fmt::format("[{}]", fmt::join(rows, ","));
}

std::vector<std::vector<std::string>> summary_rows(const SweepGrid& grid) {
  std::vector<std::vector<std::string>> rows(1);
  for (const Axis& axis : grid.axes) rows[0].push_back(axis.key);
  rows[0].insert(rows[0].end(), {"cycles", "time", "of peak", "traffic", "est. energy", "est. mm²", "Pareto"});
  for (const Point& point : grid.points) {
    std::vector<std::string>& row = rows.emplace_back(point.values);
    if (!point.layers) {
      row.push_back("failed: " + point.error.substr(0, point.error.find('\n')));
      continue;
    }
    const Cost cost = point.total();
    const std::uint64_t cycles = cost.counters.total();
    const std::optional<double> joules = estimated_joules(point.machine, cycles);
    const std::optional<double> mm2 = estimated_mm2(point.machine);
    row.insert(row.end(),
               {grouped(cycles), format_seconds(point.machine.seconds(cycles)), format_share(cost.utilization(), 1),
                format_bytes(cost.counters.bytes_loaded + cost.counters.bytes_drained),
                joules ? format_joules(*joules) : "–", mm2 ? fmt::format("{:.1f}", *mm2) : "–",
                fmt::format("{}{}{}", point.pareto ? "size" : "", point.pareto && point.pareto_energy ? ", " : "",
                            point.pareto_energy ? "energy" : "")});
  }
  return rows;
}

std::string summary_note(const SweepGrid& grid) {
  std::string note =
      "Times are modelled. Energy and area are estimates, scaled from the machine's reference chip (in the presets, a "
      "28 nm synthesis).\nA machine is on a Pareto front if none is both faster and smaller, or both faster and more "
      "frugal.\n";
  if (std::ranges::any_of(grid.points, [](const Point& point) { return point.layers && point.machine.link.ideal(); }))
    note += "With an ideal memory and link, as in imax2, a real board can take several times as long.\n";
  return note;
}

std::string summary_text(const Sweep& sweep) {
  const SweepGrid& grid = sweep.grid();
  Table table{std::string(grid.axes.size(), 'r') + "rrrrrrl"};
  for (std::vector<std::string>& row : summary_rows(grid)) table.add(std::move(row));
  return fmt::format("{} on {}\n\n{}\n{}", sweep.workload().title, counted(grid.points.size(), "machine"), table.text(),
                     summary_note(grid));
}

}  // namespace catena

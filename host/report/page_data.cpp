#include "host/report/page_data.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "host/formats/input_file.hpp"
#include "host/report/counters_report.hpp"
#include "host/trace/dataflow.hpp"
#include "sim/program/listing.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

constexpr std::size_t kMostVisits = 20'000;
constexpr std::size_t kLongestSource = 16 << 20;
constexpr std::size_t kLongestLine = 400;

Json counters_json(const Counters& counters) {
  return {{"cycles", counters.cycles},
          {"array", counters.array_busy},
          {"dma", counters.dma_busy},
          {"launches", counters.launches},
          {"bytes", counters.bytes_loaded + counters.bytes_drained}};
}

Json part_json(const RunPart& part) {
  Json json = counters_json(part.counters);
  json["name"] = printable(part.name);
  json["op"] = printable(part.op);
  json["mapping"] = printable(part.mapping);
  json["macs"] = part.macs;
  json["atPeak"] = part.roofline.compute;
  json["bound"] = bound_of(part.counters).name;
  return json;
}

Json machine_json(const Machine& machine) {
  constexpr Address kBytes = 1 << 30;
  return {{"units", machine.units},
          {"chips", machine.chips},
          {"lanes", machine.lanes},
          {"memory", machine.lmm_bytes()},
          {"megahertz", machine.clock_mhz},
          {"peak", machine.peak_macs()},
          {"link", kBytes * machine.lanes / transfer_cycles(machine, 1, {.addresses = {0, kBytes}})}};
}

/// The lists hold numbers side by side, which keeps the page small.
Json timeline_json(const Journal& journal, const Snapshots& snapshots) {
  Json bands = Json::array();
  const auto band = [&](const RunPart& part) {
    bands.push_back({part.begin, part.counters.total(), printable(part.name)});
  };
  std::ranges::for_each(journal.layers, band);
  for (const Visit& visit : std::span{journal.visits}.first(std::min(journal.visits.size(), kMostVisits)))
    bands.push_back({visit.begin, visit.cycles, printable(visit.name())});
  std::vector<std::int64_t> launches;
  for (const Stretch& stretch : snapshots.detailed()) {
    for (const std::uint64_t number : {stretch.begin, stretch.counters.total(), stretch.launch})
      launches.push_back(static_cast<std::int64_t>(number));
  }
  std::array<std::vector<std::int64_t>, 3> tracks;
  std::array<std::uint64_t, 3> ends{};
  for (const Span& span : snapshots.spans()) {
    const auto actor = static_cast<std::size_t>(span.actor);
    std::vector<std::int64_t>& track = tracks.at(actor);
    track.push_back(static_cast<std::int64_t>(span.begin - std::exchange(ends.at(actor), span.begin + span.cycles)));
    track.push_back(static_cast<std::int64_t>(span.cycles));
    track.push_back(static_cast<std::int64_t>(span.phase));
    const auto bytes = static_cast<std::int64_t>(span.transfer.addresses.size());
    if (span.actor == Span::Actor::kDma)
      track.push_back(span.transfer.direction == Transfer::Direction::kLoad ? bytes : -bytes);
  }
  Json sums = Json::array();
  for (const Stretch& stretch : snapshots.sums()) {
    if (journal.others && stretch.begin >= journal.others->begin) continue;
    sums.emplace_back(counters_json(stretch.counters))["begin"] = stretch.begin;
  }
  return {{"bands", bands},   {"launches", launches}, {"host", tracks[0]},
          {"dma", tracks[1]}, {"array", tracks[2]},   {"sums", sums}};
}

/// The text of "file.c:88", where the file can still be read.
class SourceLines {
 public:
  std::string at(const std::string& source) {
    const std::size_t colon = source.rfind(':');
    std::size_t number = 0;
    if (colon == std::string::npos) return "";
    std::from_chars(source.data() + colon + 1, source.data() + source.size(), number);
    const auto [file, added] = files_.try_emplace(source.substr(0, colon));
    if (added) file->second = read_lines(file->first);
    return number == 0 || number > file->second.size() ? "" : file->second[number - 1];
  }

 private:
  static std::vector<std::string> read_lines(const std::string& path) {
    std::vector<std::string> lines;
    try {
      std::istringstream text{read_bytes(path, kLongestSource)};
      for (std::string line; std::getline(text, line);) {
        std::ranges::replace_if(line, [](char letter) { return letter == '\t' || letter == '\r'; }, ' ');
        lines.push_back(line.substr(0, kLongestLine));
      }
    } catch (const Error&) {
      return {};
    }
    return lines;
  }

  std::map<std::string, std::vector<std::string>> files_;
};

/// Where a statement is drawn in its cell: mex, port 1, port 0, ALU, cex.
int slot_of(const Statement& statement) {
  if (const Mop* mop = std::get_if<Mop>(&statement.action)) return 2 - mop->port;
  if (std::holds_alternative<Mex>(statement.action)) return 0;
  return std::holds_alternative<Exe>(statement.action) ? 3 : 4;
}

std::string_view kind_of(const Statement& statement) {
  if (const Mop* mop = std::get_if<Mop>(&statement.action)) return info(mop->op).store ? "store" : "load";
  return is_float(statement) ? "float" : "bits";
}

std::vector<int> ids(const std::vector<Value>& values) {
  std::vector<int> list(values.size());
  std::ranges::transform(values, list.begin(), &Value::id);
  return list;
}

Json program_json(const Program& program, SourceLines& lines) {
  Json statements = Json::array();
  for (const Statement& statement : program.statements) {
    const Site& site = statement.site;
    const Mop* mop = std::get_if<Mop>(&statement.action);
    const int addressing = mop == nullptr ? 0 : (mop->base ? 1 : 0) + (mop->offset ? 1 : 0);
    Json& entry = statements.emplace_back(Json::array(
        {site.cell.row, site.cell.column, slot_of(statement), kind_of(statement), mnemonic(statement),
         delay_of(program, statement), ids(inputs_of(program, statement)), addressing, ids(results_of(statement))}));
    if (site.source != program.name) entry.push_back({printable(site.source), printable(lines.at(site.source))});
  }
  Json areas = Json::array();
  for (const Area& area : program.areas) {
    areas.push_back({area.site.cell.row, area.partition.first_quarter, area.partition.quarters, area.stored,
                     printable(program[area.range.top ? area.range.top : Value{0}].name)});
  }
  Json names = Json::array();
  for (const ValueInfo& value : program.values) names.push_back(printable(value.name));
  return {{"name", printable(program.name)},
          {"rows", program.rows},
          {"names", std::move(names)},
          {"statements", std::move(statements)},
          {"areas", std::move(areas)}};
}

/// "id=value" for each constant that a statement reads.
std::string constants_of(const Snapshot& snapshot) {
  const Program& program = snapshot.launch.program();
  std::map<int, std::uint64_t> constants;
  for (const Statement& statement : program.statements) {
    for (const Value value : inputs_of(program, statement)) {
      if (program[value].constant()) constants[value.id] = snapshot.launch.get(value, snapshot.chip);
    }
  }
  std::string text;
  for (const auto& [id, value] : constants) text += fmt::format("{}={:x} ", id, value);
  return text;
}

/// Many layers run programs that read the same, so each is written once.
void add_launches(Json& json, const Snapshots& snapshots) {
  SourceLines lines;
  Json programs = Json::array();
  Json launches = Json::array();
  std::map<const Program*, std::size_t> known;
  for (const Snapshot& snapshot : snapshots.launches()) {
    const Launch& launch = snapshot.launch;
    const auto [place, added] = known.try_emplace(&launch.program());
    if (added) {
      Json program = program_json(launch.program(), lines);
      place->second = std::ranges::find(programs, program) - programs.begin();
      if (place->second == programs.size()) programs.push_back(std::move(program));
    }
    launches.push_back({{"part", printable(snapshot.part)},
                        {"program", place->second},
                        {"number", snapshot.number},
                        {"chip", snapshot.chip},
                        {"iterations", launch.iterations()},
                        {"start", snapshot.start},
                        {"ranges", snapshot.range_bytes},
                        {"constants", snapshot.values.empty() ? "" : constants_of(snapshot)},
                        {"values", snapshot.values}});
  }
  json["programs"] = std::move(programs);
  json["launches"] = std::move(launches);
}

}  // namespace

std::string page_data(const RunVerdict& verdict, const Journal& journal, const Snapshots& snapshots,
                      std::uint64_t batch) {
  const bool program = journal.kind == Journal::Kind::kProgram;
  const TraceWindow& window = snapshots.window();
  Json json{{"partNoun", program ? "region" : "layer"},      {"batch", journal.others ? Json(batch) : Json{}},
            {"machine", machine_json(journal.machine)},      {"phases", kPhaseNames},
            {"total", counters_json(verdict.counters)},      {"parts", Json::array()},
            {"timeline", timeline_json(journal, snapshots)}, {"cyclesPerIteration", kCyclesPerIteration},
            {"firstIteration", window.iterations.first},     {"rows", {window.rows.first, window.rows.last}}};
  for (const RunPart& part : program ? verdict.regions : journal.layers) json["parts"].push_back(part_json(part));
  add_launches(json, snapshots);
  return json.dump();
}

}  // namespace catena

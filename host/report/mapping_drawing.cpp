#include "host/report/mapping_drawing.hpp"

#include <algorithm>

#include "host/report/table.hpp"
#include "host/trace/dataflow.hpp"
#include "sim/error.hpp"
#include "sim/program/listing.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

struct Row {
  std::array<std::string, kColumns> cells;
  int results = 0;  ///< that leave it for later rows
  std::string memory = "....";

  bool operator==(const Row&) const = default;
};

char letter_of(const Area& area) {
  if (area.scratch) return 'b';
  if (area.loaded && area.stored) return 'U';
  return std::string_view{"LSPD"}.at(static_cast<std::size_t>(area.role));
}

std::vector<Row> rows_of(const Program& program) {
  std::vector<Row> rows(program.rows);
  std::vector<int> last_use(program.values.size());
  for (const Statement& statement : program.statements) {
    const Cell cell = statement.site.cell;
    const Exe* exe = std::get_if<Exe>(&statement.action);
    std::string& text = rows.at(cell.row).cells.at(cell.column);
    text += (text.empty() ? "" : " ") + mnemonic(statement);
    if (exe != nullptr && exe->feedback != Feedback::kNone) text += "↺";
    for (const Value value : inputs_of(program, statement)) last_use[value.id] = cell.row;
  }
  for (std::size_t id = 0; id < last_use.size(); ++id) {
    if (program.values[id].constant()) continue;
    for (int row = program.values[id].cell.row; row < last_use[id]; ++row) ++rows.at(row).results;
  }
  for (const Area& area : program.areas) {
    rows.resize(std::max<std::size_t>(rows.size(), area.site.cell.row + 1));
    rows[area.site.cell.row].memory.replace(area.partition.first_quarter, area.partition.quarters,
                                            area.partition.quarters, letter_of(area));
  }
  return rows;
}

}  // namespace

std::string draw_mapping(const Program& program) {
  const std::vector<Row> rows = rows_of(program);
  Table table{"rllllll"};
  table.add({"row", "│ column 0", "│ column 1", "│ column 2", "│ column 3", "│ down", "memory"});
  for (auto row = rows.begin(); row != rows.end();) {
    const auto next = std::find_if(row, rows.end(), [&](const Row& other) { return other != *row; });
    const auto first = row - rows.begin();
    std::vector cells{next - row == 1 ? fmt::to_string(first) : fmt::format("{}-{}", first, next - rows.begin() - 1)};
    for (const std::string& cell : row->cells) cells.push_back("│ " + (cell.empty() ? "·" : cell));
    cells.push_back(row->results > 0 ? fmt::format("│ ↓ {}", row->results) : "│");
    cells.push_back(row->memory);
    table.add(std::move(cells));
    row = next;
  }
  return fmt::format("{}: {} of {} rows, {}{}\n{}", printable(program.name), program.rows, program.units,
                     counted(program.chips, "chip"),
                     program.mapdist > 0 ? fmt::format(", mapdist {}", program.mapdist) : "", table.text());
}

}  // namespace catena

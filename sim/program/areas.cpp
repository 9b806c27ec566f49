#include "sim/program/areas.hpp"

#include <algorithm>
#include <span>

namespace catena {
namespace {

using Role = Area::Role;
using Row = std::array<CellState, kColumns>;

bool variable(const Program& program, Value value) {
  return value && program[value].kind == ValueInfo::Kind::kArgument;
}
std::uint64_t literal(const Program& program, Value value) { return value ? program[value].literal : 0; }
bool may_force(const Program& program, const Range& range) {
  return variable(program, range.force) || literal(program, range.force) != 0;
}
bool overlapped(const Area& area) { return area.role >= Role::kPrefetch || area.range.other_top; }

/// Load and store count as the same, and so do any two variable lengths.
bool same_range(const Program& program, const Area& a, const Area& b) {
  const bool same_length =
      a.range.length == b.range.length || (variable(program, a.range.length) && variable(program, b.range.length));
  return a.range.top == b.range.top && same_length && may_force(program, a.range) == may_force(program, b.range) &&
         overlapped(a) == overlapped(b);
}

bool compares(const Program& program, const CellState& cell) {
  return cell.mex != CellState::kFree &&
         std::ranges::max(std::get<Mex>(program.statements[cell.mex].action).merge.advance) > Advance::kAlways;
}

void book_partner(const Program& program, Grid& grid, const Area& own) {
  const bool store = own.role == Role::kStore;
  const Cell cell{own.site.cell.row + (store ? -program.mapdist : program.mapdist), own.site.cell.column};
  const char* const what = store ? "post-drain" : "prefetch";
  if (cell.row < 0 || cell.row >= grid.rows()) {
    reject(own.site, "with mapdist={} its {} would be in row {}, outside the array", program.mapdist, what, cell.row);
  }
  CellState& partner = grid[cell];
  const int port = store ? 1 : 0;
  if (partner.port[port] >= 0 || (program.mapdist > 0 && store && partner.area)) {
    reject(own.site, "its {} needs memory port {} of row {}, which is in use", what, port, cell.row);
  }
  partner.port[port] = CellState::kTransfer;
  partner.prefetch = partner.prefetch || !store;
  if (program.mapdist == 0) return;
  partner.area =
      Area{.site = {own.site.source, cell},
           .role = store ? Role::kPostDrain : Role::kPrefetch,
           .range = {.top = own.range.other_top, .length = own.range.other_length, .force = own.range.force}};
}

/// The first area among `cells` if they name exactly one range.
Area* only_range(const Program& program, std::span<CellState> cells) {
  Area* first = nullptr;
  for (CellState& cell : cells) {
    if (!cell.area) continue;
    if (first == nullptr) first = &*cell.area;
    if (!same_range(program, *first, *cell.area)) return nullptr;
  }
  return first;
}

Partition partition_of(int column, int quarters) { return {column / quarters * quarters, quarters}; }

/// Each range gets the widest aligned group of columns in which it is alone.
void split_row(const Program& program, Row& row) {
  for (int column = 0; column < kColumns; ++column) {
    if (!row[column].area) continue;
    int quarters = kColumns;
    while (only_range(program, std::span{row}.subspan(partition_of(column, quarters).first_quarter, quarters)) ==
           nullptr) {
      quarters /= 2;
    }
    row[column].area->partition = partition_of(column, quarters);
  }
}

void shrink(Row& row, int column, int quarters) {
  const Area& area = *row[column].area;
  const Partition before = area.partition;
  const Partition after = partition_of(column, quarters);
  if (quarters >= before.quarters) return;
  for (int other = before.first_quarter; other < before.first_quarter + before.quarters; ++other) {
    if (!row[other].area) continue;
    if (partition_of(other, quarters) != after) {
      reject(area.site,
             "the range must shrink to the size of its prefetch or post-drain, but column {} shares its memory\n  "
             "give both rows the same split",
             other);
    }
    row[other].area->partition = after;
  }
}

/// What a shift hands from one row to another must lie in the same partition in both.
void match_partners(const Program& program, Grid& grid) {
  for (int row = 0; row + program.mapdist < grid.rows(); ++row) {
    for (int column = 0; column < kColumns; ++column) {
      const auto& upper = grid[{row, column}].area;
      const auto& lower = grid[{row + program.mapdist, column}].area;
      if (!upper || !lower) continue;
      if ((upper->role == Role::kLoad && lower->role == Role::kPrefetch) ||
          (upper->role == Role::kPostDrain && lower->role == Role::kStore)) {
        const int quarters = std::min(upper->partition.quarters, lower->partition.quarters);
        shrink(grid.row(row), column, quarters);
        shrink(grid.row(row + program.mapdist), column, quarters);
      }
    }
  }
}

int find_area(const Program& program, int row, Partition partition) {
  const auto found = std::ranges::find_if(
      program.areas, [&](const Area& area) { return area.site.cell.row == row && area.partition == partition; });
  return found == program.areas.end() ? -1 : static_cast<int>(found - program.areas.begin());
}

/// Columns that share a partition share the lowest one's descriptor, even if one loads and the other stores.
void collect_areas(Program& program, Grid& grid) {
  for (int column = 0; column < kColumns; ++column) {
    for (int row = 0; row < grid.rows(); ++row) {
      const auto& booked = grid[{row, column}].area;
      if (!booked || find_area(program, row, booked->partition) >= 0) continue;
      Area& area = program.areas.emplace_back(*booked);
      area.scratch = !variable(program, area.range.top) ||
                     (!variable(program, area.range.length) && literal(program, area.range.length) == 0);
      area.per_chip = area.range.top && program[area.range.top].per_chip;
      area.takes_loads = area.role == Role::kLoad || area.role == Role::kPrefetch || may_force(program, area.range);
      area.folded = std::ranges::any_of(grid.row(row), &CellState::folded);
    }
    program.column_areas[column + 1] = static_cast<int>(program.areas.size());
  }
}

void choose_leaders(Program& program) {
  const int count = static_cast<int>(program.areas.size());
  for (int index = 0; index < count; ++index) {
    Area& area = program.areas[index];
    area.leader = index;
    for (int later = index + 1; later < count && !area.scratch; ++later) {
      const Area& other = program.areas[later];
      if (other.site.cell.column != area.site.cell.column || !same_range(program, area, other)) continue;
      if (area.role == Role::kStore && other.role == Role::kStore) {
        reject(other.site, "row {} of this column stores to the same range, and both would answer its write-back",
               area.site.cell.row);
      }
      area.leader = later;
    }
  }
}

void count_descriptors(Program& program, Grid& grid) {
  HostCounts& counts = program.counts;
  for (const Area& area : program.areas) {
    if (area.scratch) continue;
    const int chips = area.per_chip ? program.chips : 1;
    counts.range_words += chips;
    if (&program.areas[area.leader] != &area) continue;
    const bool store = area.role == Role::kStore;
    if (area.role == Role::kLoad || (store && may_force(program, area.range))) {
      counts.load_descriptors += chips;
      counts.chip_descriptors += chips - 1;
    }
    if (store && !overlapped(area)) counts.drain_descriptors += chips;
    if (overlapped(area)) counts.overlap_descriptors += chips;
    // The host also visits the row that a stored range moves to in a shift.
    const Cell moved{area.site.cell.row - program.mapdist, area.site.cell.column};
    if (store && moved.row >= 0 && !grid[moved].area) {
      ++counts.range_words;
      ++counts.load_descriptors;
    }
  }
}

}  // namespace

Cell booked_cell(const Program& program, Grid& grid, Cell cell, const Mop& mop) {
  const CellState& state = grid[cell];
  if (mop.port == 0 && compares(program, state) && program.mop(state.port[1]).range.top != mop.range.top) {
    return {cell.row, 1};
  }
  return cell.column == 1 && compares(program, grid[{cell.row, 2}]) ? Cell{cell.row, 0} : cell;
}

void book_range(const Program& program, Grid& grid, const Site& site, const Mop& mop) {
  const MemoryOpInfo& op = info(mop.op);
  if (!op.local) return;
  const Cell cell = booked_cell(program, grid, site.cell, mop);
  std::optional<Area>& area = grid[cell].area;
  const bool second_load = !op.store && mop.port == 0 && cell == site.cell;
  if (area && (second_load || !variable(program, mop.range.top))) return;
  area = Area{.site = {site.source, cell}, .role = op.store ? Role::kStore : Role::kLoad, .range = mop.range};
  if (!variable(program, mop.range.other_top)) {
    area->range.other_top = {};
    return;
  }
  book_partner(program, grid, *area);
  if (program.mapdist > 0) area->range.other_top = {};
}

void divide_memory(Program& program, Grid& grid) {
  for (int row = 0; row < grid.rows(); ++row) split_row(program, grid.row(row));
  if (program.mapdist > 0) match_partners(program, grid);
  collect_areas(program, grid);
  choose_leaders(program);
  count_descriptors(program, grid);
  for (Statement& statement : program.statements) {
    Mop* mop = std::get_if<Mop>(&statement.action);
    if (mop == nullptr || !info(mop->op).local) continue;
    const Cell cell = statement.site.cell;
    const auto& booked = grid[booked_cell(program, grid, cell, *mop)].area;
    mop->area = find_area(program, cell.row, (booked ? booked : grid[cell].area).value().partition);
    (info(mop->op).store ? program.areas[mop->area].stored : program.areas[mop->area].loaded) = true;
  }
}

}  // namespace catena

#include "sim/program/router.hpp"

#include <algorithm>

namespace catena {

bool Router::holds(int row, Value value) {
  return std::ranges::any_of(grid_.row(row), [&](const CellState& cell) {
    return std::ranges::find(cell.registers, value) != cell.registers.end();
  });
}

Value* Router::free_register(int row, bool passing, bool beside_exe) {
  for (CellState& cell : grid_.row(row)) {
    if (passing && (cell.prefetch || cell.stores_passed_value)) continue;
    for (int index = 0; index < 4; ++index) {
      const bool reserved = index == kAluRegister && cell.has_exe && !beside_exe;
      if (!cell.registers[index] && !reserved) return &cell.registers[index];
    }
  }
  return nullptr;
}

void Router::overflow(const Site& site, Value value, int row) const {
  reject(site,
         "row {} has no output register left for {}\n  a row's 16 registers carry its loads, its results, passing "
         "values and the next row's constants; use a value closer to where it is made",
         row, program_[value].name);
}

void Router::claim(const Site& site, Value value, int index) {
  const ValueInfo& made = program_[value];
  Value& slot = grid_[made.cell].registers[index];
  if (slot && slot != value) {
    reject(site, "{} needs BR[{}][{}][{}], which already carries {}", made.name, made.cell.row, made.cell.column, index,
           program_[slot].name);
  }
  slot = value;
}

void Router::hold_constant(const Site& site, Value value, int row) {
  if (holds(row, value)) return;
  Value* slot = free_register(row, false, false);
  if (slot == nullptr) overflow(site, value, row);
  *slot = value;
  ++constants_;
  if (program_[value].per_chip) ++chip_constants_;
}

void Router::pass(const Site& site, Value value, int row) {
  if (holds(row, value)) return;
  if (Value* slot = free_register(row, true, false)) {
    *slot = value;
    return;
  }
  for (CellState& cell : grid_.row(row)) {
    if (!cell.has_exe && !cell.registers[kAluRegister]) {
      cell.has_exe = cell.alu_busy = true;
      cell.registers[kAluRegister] = value;
      return;
    }
  }
  Value* slot = free_register(row, true, true);
  if (slot == nullptr) overflow(site, value, row);
  *slot = value;
}

void Router::deliver(const Site& site, Value value, bool folded) {
  if (!value) return;
  const ValueInfo& info = program_[value];
  const int last = folded ? site.cell.row : site.cell.row - 1;
  if (info.constant()) return hold_constant(site, value, (last + grid_.rows()) % grid_.rows());
  if (info.cell.row < site.cell.row && !holds(info.cell.row, value)) {
    claim(site, value, kAluRegister + (info.kind == ValueInfo::Kind::kMex ? info.port : 0));
  }
  for (int row = info.cell.row + 1; row <= last; ++row) pass(site, value, row);
}

void Router::deliver(const Site& site, const std::array<Value, 4>& quad, bool folded) {
  const ValueInfo& first = program_[quad[0]];
  const bool together = !first.constant() && std::ranges::all_of(quad, [&](Value value) {
    return !program_[value].constant() && program_[value].cell.row == first.cell.row;
  });
  if (!together) {
    for (const Value value : quad) deliver(site, value, folded);
    return;
  }
  for (int row = first.cell.row; row < site.cell.row + (folded ? 1 : 0); ++row) {
    if (std::ranges::all_of(quad, [&](Value value) { return holds(row, value); })) continue;
    auto* cell = std::ranges::find_if(grid_.row(row), [](const CellState& state) {
      return !state.prefetch && state.registers == std::array<Value, 4>{};
    });
    if (cell == grid_.row(row).end()) {
      reject(site, "row {} has no cell with four free registers to carry {} and its three companions", row, first.name);
    }
    cell->registers = quad;
  }
}

}  // namespace catena

#include "sim/program/placer.hpp"

#include <algorithm>

namespace catena {

std::string Site::describe() const { return fmt::format("{}: row {}, column {}", source, cell.row, cell.column); }

bool same_tokens(const Range& a, const Range& b) {
  return a.top == b.top && a.length == b.length && a.force == b.force;
}

Placer::Placer(const Program& program, Grid& grid)
    : program_{program}, grid_{grid}, cursor_{0, program.outer_loop ? 1 : 0} {
  for (int counter = 0; counter <= cursor_.column; ++counter) {
    grid_[{0, counter}].has_exe = grid_[{0, counter}].alu_busy = true;
  }
}

void Placer::raise(Earliest& earliest, Value value, bool same_row) const {
  if (!value || program_[value].constant()) return;
  const int row = program_[value].cell.row + (same_row ? 0 : 1);
  if (row > earliest.row) earliest = {row, value};
}

Placer::Earliest Placer::earliest(const Mop& mop) const {
  Earliest result;
  for (const Value address : {mop.base, mop.offset}) {
    raise(result, address, address && program_[address].kind == ValueInfo::Kind::kMex);
  }
  raise(result, mop.condition, true);
  if (info(mop.op).store) {
    for (const Value data : mop.data) raise(result, data, data && program_[data].kind == ValueInfo::Kind::kExe);
  }
  return result;
}

bool Placer::folds_onto_load(const Exe& exe, const Earliest& earliest) const {
  const ValueInfo& first = program_[exe.in[0]];
  return cursor_.row == earliest.row - 1 && exe.feedback != Feedback::kNone && first.kind == ValueInfo::Kind::kLoad &&
         first.port == 1 && first.cell.row == cursor_.row;
}

Cell Placer::next_cell() const {
  return cursor_.column + 1 < kColumns ? Cell{cursor_.row, cursor_.column + 1} : Cell{cursor_.row + 1, 0};
}

void Placer::move_to(Site& site, Cell cell, const Earliest& earliest) {
  site.cell = cursor_ = cell;
  if (cell.row < 0 || cell.row >= grid_.rows() || cell.column < 0 || cell.column >= kColumns) {
    reject(site, "there is no such cell: the array has {} rows of {} columns", grid_.rows(), kColumns);
  }
  if (cell.row < earliest.row) {
    const ValueInfo& late = program_[earliest.because];
    reject(site, "{} is made in row {}, and data only moves forward\n  use row {} or a later one", late.name,
           late.cell.row, earliest.row);
  }
}

void Placer::keep_order(const Site& site, Cell cell) const {
  if (cell.row < cursor_.row) {
    reject({site.source, cell}, "the statement before this one is in row {}, and only an exe may go back a row",
           cursor_.row);
  }
}

void Placer::place(Site& site, Exe& exe, std::optional<Cell> fixed) {
  Earliest first;
  for (const Value value : exe.in) raise(first, value);
  Cell cell = cursor_;
  if (fixed) {
    cell = *fixed;
    exe.folded = cell.row == first.row - 1 && exe.feedback == Feedback::kNone;
  } else if (cursor_.row < first.row) {
    exe.folded = folds_onto_load(exe, first);
    cell = exe.folded ? program_[exe.in[0]].cell : Cell{first.row, 0};
  } else if (grid_[cursor_].alu_busy) {
    cell = next_cell();
  }
  move_to(site, cell, exe.folded ? Earliest{} : first);
  if (grid_[cell].alu_busy) {
    reject(site, "this cell's ALU is already in use{}",
           cell.row == 0 ? "; the loop counters take the first of row 0" : "");
  }
}

void Placer::place(Site& site, std::array<Exe, kColumns>& exes, std::optional<int> fixed_row) {
  Earliest first;
  for (const Exe& exe : exes) {
    for (const Value value : exe.in) raise(first, value);
  }
  int row = cursor_.row;
  bool folded = false;
  if (fixed_row) {
    row = *fixed_row;
    keep_order(site, {row, 0});
  } else if (row < first.row) {
    folded = folds_onto_load(exes[0], first);
    row = folded ? row : first.row;
  } else if (grid_[{row, 0}].alu_busy) {
    ++row;
  }
  move_to(site, {row, 0}, folded ? Earliest{} : first);
  if (std::ranges::any_of(grid_.row(row), &CellState::alu_busy)) reject(site, "ex4 needs all four ALUs of its row");
  for (Exe& exe : exes) exe.folded = folded;
}

void Placer::place(Site& site, const Cex& cex) {
  Earliest first;
  for (const Value value : cex.in) raise(first, value);
  Cell cell = cursor_;
  if (cell.row < first.row) {
    cell = {first.row, 0};
  } else {
    if (grid_[cell].cex != CellState::kFree) ++cell.column;
    if (cell.column < kColumns && grid_[cell].port[0] != CellState::kFree) ++cell.column;
  }
  move_to(site, cell, first);
  if (grid_[cell].cex != CellState::kFree) reject(site, "this cell already has a cex");
}

void Placer::place(Site& site, const Mex& mex, Cell fixed) {
  Earliest first;
  for (const Value value : mex.start) raise(first, value);
  keep_order(site, fixed);
  move_to(site, fixed, first);
  if (grid_[fixed].mex != CellState::kFree) reject(site, "this cell already has a mex");
}

Cell Placer::free_load(Mop& mop) {
  const std::array<int, 2>& port = grid_[cursor_].port;
  if (port[1] == CellState::kFree) return cursor_;
  if (port[0] == CellState::kFree && port[1] >= 0 && same_tokens(program_.mop(port[1]).range, mop.range)) {
    mop.port = 0;
    return cursor_;
  }
  return next_cell();
}

void Placer::place(Site& site, Mop& mop, std::optional<Cell> fixed) {
  const MemoryOpInfo& op = info(mop.op);
  const bool quad = op.registers() > 1;
  const auto any_port_used = [&](Cell cell) { return grid_[cell].port != CellState{}.port; };
  if (op.store || !op.local) {
    mop.port = 0;
  } else if (!fixed || quad) {
    mop.port = 1;
  }
  const Earliest first = earliest(mop);
  Cell cell = cursor_;
  if (fixed) {
    cell = {fixed->row, fixed->column < 0 ? cursor_.column : fixed->column};
    keep_order(site, cell);
  } else if (cell.row < first.row) {
    cell = {first.row, 0};
  } else if (quad) {
    cell = any_port_used(cell) ? next_cell() : cell;
  } else if (!op.store) {
    cell = free_load(mop);
  } else if (const ValueInfo& data = program_[mop.data[0]];
             data.kind == ValueInfo::Kind::kExe && data.cell.row == cell.row) {
    cell = data.cell;
  }
  move_to(site, cell, first);
  if (quad && any_port_used(cell)) reject(site, "mo4 needs both memory ports of its cell");
  const int user = grid_[cell].port[mop.port];
  if (user == CellState::kTransfer) reject(site, "memory port {} is needed by a prefetch or post-drain", mop.port);
  if (user != CellState::kFree) {
    reject(site, "memory port {} is already in use, by {}", mop.port, program_.statements[user].site.source);
  }
}

}  // namespace catena

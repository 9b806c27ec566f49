#include "sim/program/verifier.hpp"

#include <algorithm>
#include <bit>

#include "sim/program/placer.hpp"

namespace catena {
namespace {

using Kind = ValueInfo::Kind;

constexpr Word kLargestMexStep = 64;
constexpr Word kLargestMexLimit = 131072;

bool is(const Program& program, Value value, Kind kind) { return value && program[value].kind == kind; }

/// Whether an address operand comes from the row above, and not from the host or the cell's own mex.
bool from_register(const Program& program, const Site& site, Value value) {
  return value && !program[value].constant() &&
         !(program[value].kind == Kind::kMex && program[value].cell == site.cell);
}

void verify_range(const Program& program, const Site& site, const Range& range) {
  for (const Value value : {range.top, range.length, range.force, range.other_top, range.other_length}) {
    if (value && !program[value].constant()) {
      reject(site, "{} is computed by the array, but a range must be known before the launch", program[value].name);
    }
  }
  for (const Value value : {range.length, range.force, range.other_length}) {
    if (value && program[value].per_chip) {
      reject(site, "{} differs by chip, but all chips share a range's length and force", program[value].name);
    }
  }
}

void verify_neighbour(const Program& program, const Site& site, const Mop& mop, const Mop& other, bool mex) {
  if (!info(mop.op).store && !info(other.op).store) {
    const bool agree = mex ? mop.range.force == other.range.force : same_tokens(mop.range, other.range);
    if (!agree) reject(site, "the two loads of a cell must name the same range\n  move one to another column");
  }
  for (const auto operand : {&Mop::base, &Mop::offset}) {
    if (from_register(program, site, mop.*operand) && from_register(program, site, other.*operand) &&
        mop.*operand != other.*operand) {
      reject(site,
             "the two ports of a cell can read only one computed {}, but here they read {} and {}\n  swap base and "
             "offset in one of them",
             operand == &Mop::base ? "base" : "offset", program[other.*operand].name, program[mop.*operand].name);
    }
  }
}

/// The first of a row's sixteen that holds `value`.
int register_of(Grid& grid, int row, Value value) {
  int index = 0;
  for (const CellState& cell : grid.row(row)) {
    for (const Value held : cell.registers) {
      if (held == value) return index;
      ++index;
    }
  }
  return -1;
}

}  // namespace

void verify(const Frame& frame) {
  if (frame.units < 1) fail("{}: a program needs at least one row", frame.name);
  if (frame.chips < 1 || frame.chips > kMaxChips) {
    fail("{}: a program runs on 1 to {} chips, not {}", frame.name, kMaxChips, frame.chips);
  }
  if (frame.mapdist < 0 || frame.mapdist >= frame.units) {
    fail("{}: mapdist is {}, but the ring has {} units", frame.name, frame.mapdist, frame.units);
  }
}

void verify(const Program& program, const Site& site, const Exe& exe) {
  const OpInfo& op = info(exe.function.op);
  if (op.code == Op::kWhile || op.code == Op::kFor) reject(site, "{} belongs to the loop counters", op.name);
  if (exe.feedback == Feedback::kLine && exe.first_only) {
    reject(site, "an exe can have INIT0? on its first input or on its second, but not on both");
  }
  const auto needs_register = [&](Value value) { return value && !is(program, value, Kind::kLiteral); };
  if (needs_register(exe.in[4]) && op.inputs == 3) {
    reject(site, "a variable shift count uses the third input, which {} needs\n  make it a constant", op.name);
  }
  const int inputs = op.inputs + (needs_register(exe.in[3]) ? 1 : 0) + (needs_register(exe.in[4]) ? 1 : 0);
  if (inputs > 3) {
    reject(site, "an ALU has three register inputs, but this exe needs {}\n  make one a constant, or split the exe",
           inputs);
  }
  if (is(program, exe.in[4], Kind::kLiteral) && program[exe.in[4]].literal > 63) {
    reject(site, "the shift count is {}, but the largest is 63", program[exe.in[4]].literal);
  }
  if (std::ranges::any_of(exe.in, [&](Value value) { return is(program, value, Kind::kCex); })) {
    reject(site, "a cex only steers its cell's store\n  select values with OP_CMOV");
  }
}

void verify_quad(const Site& site, const Exe& exe) {
  const Op op = exe.function.op;
  if (op != Op::kSfma && (op < Op::kFma || op > Op::kSub)) reject(site, "ex4 cannot run {}", info(op).name);
  if (exe.function.logic != Logic::kNop || exe.function.shift != Shift::kNop) {
    reject(site, "ex4 has no logic or shift stage: both must be OP_NOP");
  }
  if (exe.first_only) reject(site, "ex4 can have INIT0? only on its first input");
}

void verify(const Site& site, const Mex& mex) {
  const Merge& merge = mex.merge;
  if (merge.advance[0] == Advance::kIfKeyAtMost || merge.advance[1] == Advance::kIfKeyAtLeast) {
    reject(site, "mex compares with OP_CMPA_LE for slot 1 and with OP_CMPA_GE for slot 0");
  }
  if (std::ranges::max(merge.advance) > Advance::kAlways && site.cell.column < 2) {
    reject(site, "a mex that compares must be in column 2 or 3");
  }
  for (const Word step : merge.step) {
    if (std::popcount(step) > 1 || step > kLargestMexStep) {
      reject(site, "a mex step is 0 or a power of two up to {}, not {}", kLargestMexStep, step);
    }
  }
  if (std::popcount(merge.limit) > 1 || merge.limit % 8 != 0 || merge.limit > kLargestMexLimit) {
    reject(site, "a mex limit is 0 or a power of two from 8 to {}, not {}", kLargestMexLimit, merge.limit);
  }
}

void verify(const Program& program, const Site& site, const Mop& mop, const CellState& cell) {
  const MemoryOpInfo& op = info(mop.op);
  verify_range(program, site, mop.range);
  if (op.store) {
    for (int i = 0; i < op.registers() && op.local; ++i) {
      if (!mop.data[i] || program[mop.data[i]].constant()) {
        reject(site, "a store's data must be computed or loaded in the region\n  pass the constant through an exe");
      }
    }
  } else if (op.local && mop.port == 0 && cell.port[1] < 0) {
    reject(site, "a cell's first load must go to slot 1, and its second to slot 0");
  }
  if (mop.increment) {
    if (!op.local || cell.mex != CellState::kFree) reject(site, "++ needs a local load or store in a cell without mex");
    if (mop.offset && (!is(program, mop.offset, Kind::kLiteral) || program[mop.offset].literal != 0)) {
      reject(site, "++ uses the offset's adder, so the offset must be 0");
    }
  }
  if (mop.op == MemoryOp::kLddmq && cell.alu_busy) reject(site, "OP_LDDMQ needs its cell's ALU for the address");
  if (const int other = cell.port[1 - mop.port]; other >= 0) {
    verify_neighbour(program, site, mop, program.mop(other), cell.mex != CellState::kFree);
  }
}

/// A folded store reads its own row's registers and the load beside it those of the row above, through one selector.
void verify_selectors(const Program& program, const Site& site, const Mop& mop, Grid& grid) {
  const CellState& cell = grid[site.cell];
  if (!cell.folded || !info(mop.op).store || cell.port[1] < 0) return;
  for (const auto operand : {&Mop::base, &Mop::offset}) {
    const Value value = mop.*operand;
    if (!from_register(program, site, value) || program.mop(cell.port[1]).*operand != value) continue;
    if (register_of(grid, site.cell.row - 1, value) == register_of(grid, site.cell.row, value)) continue;
    reject(site,
           "the load and the folded store of this cell both take {} as their {}, but it lies in different registers "
           "of rows {} and {}\n  swap base and offset in the store",
           program[value].name, operand == &Mop::base ? "base" : "offset", site.cell.row - 1, site.cell.row);
  }
}

void verify_complete(const Program& program, const Site& site, const CellState& cell) {
  if (cell.mex == CellState::kFree) return;
  const Mex& mex = std::get<Mex>(program.statements[cell.mex].action);
  for (const int port : {1, 0}) {
    const int load = cell.port[port];
    if (load < 0 || info(program.mop(load).op).store || program.mop(load).base != mex.out[port]) {
      reject(site, "a mex must be followed by a load into slot {} of its cell, with {} as its base", port,
             program[mex.out[port]].name);
    }
  }
}

}  // namespace catena

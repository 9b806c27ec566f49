#include "kernels/pieces.hpp"

namespace catena {

Walk::Walk(ProgramBuilder& p, std::uint64_t position_step, std::uint64_t line_step)
    : position_start_{p.argument("x")},
      line_start_{p.argument("y")},
      position_step_{position_step},
      line_step_{line_step} {
  position = p.exe({.op = Op::kAdd, .a = position_start_, .b = p.literal(position_step), .feedback = Feedback::kLine});
  line = p.exe(
      {.op = Op::kAdd, .a = line_start_, .b = p.literal(line_step), .feedback = Feedback::kLaunch, .first_only = true});
  output = p.exe({.op = Op::kAdd, .a = line, .b = position, .logic = Logic::kAnd, .d = p.literal(kLowLane)});
}

void Walk::start(Launch& launch) const {
  launch.set(position_start_, step_back(0, position_step_));
  launch.set(line_start_, step_back(0, line_step_));
}

void multiply_add(ProgramBuilder& p, int row, Columns& sums, const std::array<Operand, kColumns>& pixels,
                  const Columns& weights) {
  for (int column = 0; column < kColumns; ++column) {
    const Cell cell{row, column};
    sums[column] =
        sums[column]
            ? p.exe({.op = Op::kFma, .a = sums[column], .b = pixels[column], .c = weights[column], .cell = cell})
            : p.exe({.op = Op::kFml, .a = pixels[column], .b = weights[column], .cell = cell});
  }
}

void store(ProgramBuilder& p, Cell cell, MemoryOp size, Value data, Value base, Value at, const Range& range) {
  p.mop({.op = size, .data = {data}, .base = at, .offset = base, .range = range, .cell = cell});
}

void add_to_memory(ProgramBuilder& p, Cell cell, MemoryOp size, Value sum, Value base, Value at, const Range& range) {
  const Value old = p.mop({.op = size, .base = base, .offset = at, .mask = Mask::kW0, .range = range, .cell = cell});
  const Value total = p.exe({.op = Op::kFad, .a = sum, .b = old, .cell = cell});
  store(p, cell, size == MemoryOp::kLdr ? MemoryOp::kStr : MemoryOp::kStwr, total, base, at, range);
}

void rectify(ProgramBuilder& p, int row, Columns& values) {
  const auto both = [&](Word word) { return p.literal(join({word, word})); };
  Columns negative;
  for (int column = 0; column < kColumns && values[column]; ++column) {
    negative[column] = p.exe({.op = Op::kAdd,
                              .a = values[column],
                              .b = both(lane::kFractionBits),
                              .logic = Logic::kAnd,
                              .d = values[column],
                              .shift = Shift::kSrl,
                              .e = p.literal(31),
                              .cell = Cell{row, column}});
  }
  for (int column = 0; column < kColumns && values[column]; ++column) {
    values[column] = p.exe({.op = Op::kCmov,
                            .a = negative[column],
                            .b = p.literal(0),
                            .c = values[column],
                            .logic = Logic::kAnd,
                            .d = both(lane::kMagnitudeBits),
                            .cell = Cell{row + 1, column}});
  }
}

}  // namespace catena

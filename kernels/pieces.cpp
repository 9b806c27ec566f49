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
  both = p.exe({.op = Op::kAdd, .a = line, .b = position});
}

void Walk::start(Launch& launch) const {
  // An accumulator is updated before it is used, so it starts one step back.
  const auto back = [](std::uint64_t step) { return join({-split(step).low, -split(step).high}); };
  launch.set(position_start_, back(position_step_));
  launch.set(line_start_, back(line_step_));
}

void multiply_add(ProgramBuilder& p, int row, Columns& sums, Operand shared, const Columns& own) {
  for (int column = 0; column < kColumns; ++column) {
    const Cell cell{row, column};
    sums[column] = sums[column]
                       ? p.exe({.op = Op::kFma, .a = sums[column], .b = shared, .c = own[column], .cell = cell})
                       : p.exe({.op = Op::kFml, .a = shared, .b = own[column], .cell = cell});
  }
}

void add_to_memory(ProgramBuilder& p, Cell cell, MemoryOp size, Value sum, Value base, Value at, const Range& range) {
  const Value old = p.mop({.op = size, .base = base, .offset = at, .mask = Mask::kW0, .range = range, .cell = cell});
  const Value total = p.exe({.op = Op::kFad, .a = sum, .b = old, .cell = cell});
  p.mop({.op = size == MemoryOp::kLdr ? MemoryOp::kStr : MemoryOp::kStwr,
         .data = {total},
         .base = base,
         .offset = at,
         .mask = Mask::kW0,
         .range = range,
         .cell = cell});
}

Address stage_input(Staging& staging, bool values, std::span<const float> tensor, Index size) {
  return values ? staging.space.map_input(std::as_bytes(tensor)) : staging.space.reserve(size * kFloatBytes);
}

Address stage_output(Staging& staging, bool values, std::span<float> tensor, Index size) {
  return values ? staging.space.map_output(std::as_writable_bytes(tensor)) : staging.space.reserve(size * kFloatBytes);
}

}  // namespace catena

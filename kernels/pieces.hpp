#pragma once
// What the mappings have in common.

#include "kernels/plan.hpp"
#include "sim/program/builder.hpp"

namespace catena {

/// One value in each column of a row.
using Columns = std::array<Value, kColumns>;

/// The floats that fit `quarters` quarters of a local memory.
inline Index memory_floats(const Machine& machine, int quarters) {
  return Index{machine.lmm_bytes()} / 4 * quarters / kFloatBytes;
}

/// In words, under the older driver rules.
inline constexpr Index kLongestRange = Index{1} << 16;

/// The smallest size that cuts `total` into as few pieces as `most` would.
constexpr Index balanced(Index total, Index most) { return divide_up(total, divide_up(total, most)); }

inline constexpr std::uint64_t kLowLane = 0xffffffff;

/// Two byte offsets in the two lanes of a register.
constexpr std::uint64_t offsets(Index high, Index low) {
  return join({static_cast<Word>(low), static_cast<Word>(high)});
}

/// Where an accumulator with this step starts, for its first value to be `first`: it is updated before it is used.
constexpr std::uint64_t step_back(std::uint64_t first, std::uint64_t step) {
  return join({split(first).low - split(step).low, split(first).high - split(step).high});
}

/// Byte offsets that follow the two loops, made in rows 0 and 1. Each lane has its own steps.
class Walk {
 public:
  Walk() = default;
  Walk(ProgramBuilder& p, std::uint64_t position_step, std::uint64_t line_step);

  void start(Launch& launch) const;

  Value position;  ///< along the line
  Value line;
  Value output;  ///< the low lane of their sum

 private:
  Value position_start_, line_start_;
  std::uint64_t position_step_ = 0, line_step_ = 0;
};

/// sums[column] += pixels[column] × weights[column], in `row`. Sums that are not set yet start as the product.
void multiply_add(ProgramBuilder& p, int row, Columns& sums, const std::array<Operand, kColumns>& pixels,
                  const Columns& weights);
inline void multiply_add(ProgramBuilder& p, int row, Columns& sums, Operand shared, const Columns& own) {
  multiply_add(p, row, sums, std::array{shared, shared, shared, shared}, own);
}

/// max(value, 0) in two rows from `row`. A NaN passes, and loses its sign.
void rectify(ProgramBuilder& p, int row, Columns& values);

/// A folded store reads `at` from its own row, so it cannot share an offset selector with its cell's load. This takes
/// `at` as the base, which has no mask: it must have no high lane.
void store(ProgramBuilder& p, Cell cell, MemoryOp size, Value data, Value base, Value at, const Range& range);

/// Adds `sum` to memory in one folded cell. `size` is OP_LDR or OP_LDWR, and `at` has no high lane.
void add_to_memory(ProgramBuilder& p, Cell cell, MemoryOp size, Value sum, Value base, Value at, const Range& range);

}  // namespace catena

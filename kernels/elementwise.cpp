#include "kernels/elementwise.hpp"

#include <algorithm>

#include "kernels/pieces.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

/// Each column takes a quarter of a block, one float at a time. More stacks make up for the idle lanes.
constexpr Index kStep = kColumns;
constexpr int kMostStacks = 8;

int stack_rows(const ElementwiseShape& shape) {
  return 1 + (shape.kind == ElementwiseShape::Kind::kAdd ? 2 : 0) + (shape.rectifies() ? 2 : 0) +
         (shape.clips() ? 3 : 0);
}

/// min(value, ceiling) in three rows from `row`. Floats without a sign are ordered as their bits are, and NaNs pass.
void clip(ProgramBuilder& p, int row, Columns& values, float ceiling) {
  const auto both = [&](Word word) { return p.literal(join({word, word})); };
  const auto bits = std::bit_cast<Word>(ceiling);
  const auto infinity = std::bit_cast<Word>(std::numeric_limits<float>::infinity());
  Columns over;
  for (int i = 0; i < kColumns; ++i)
    over[i] = p.exe({.op = Op::kSub, .a = values[i], .b = both(bits), .cell = Cell{row, i}});
  for (int i = 0; i < kColumns; ++i)
    over[i] = p.exe({.op = Op::kCmpLe, .a = over[i], .b = both(infinity - bits), .cell = Cell{row + 1, i}});
  for (int i = 0; i < kColumns; ++i)
    values[i] = p.exe({.op = Op::kCmov, .a = over[i], .b = both(bits), .c = values[i], .cell = Cell{row + 2, i}});
}

/// What a plan computes, and from which buffer.
struct Task {
  ElementwiseShape shape;
  TensorSizes tensors;
  Buffer source;
};

/// Each *stack* of rows takes one block of the tensor in each launch. The last block may run past the tensors' end,
/// into the gap that follows every buffer.
class ElementwisePlan final : public Plan {
 public:
  ElementwisePlan(const Task& task, const Machine& machine, int stacks, bool overlap)
      : steps_{divide_up(task.shape.size, kStep)}, stacks_{stacks}, overlap_{overlap} {
    const Index most = std::min(memory_floats(machine, overlap ? 2 : 4), kLongestRange) / kStep;
    const Index rounds = divide_up(divide_up(steps_, most * stacks), machine.lanes) * machine.lanes;
    block_ = divide_up(steps_, rounds * stacks);
    build(task, {.name = task.shape.kind == ElementwiseShape::Kind::kAdd ? "add" : "relu",
                 .units = machine.units,
                 .outer_loop = false});
    set_tensors(task.tensors);
    outline_.overrun = block_ * kStep;
    outline_.loops = {{"block", divide_up(steps_, block_ * stacks), true}};
    outline_.part_loops = 1;
    outline_.lanes = static_cast<int>(std::min<Index>(machine.lanes, parts()));
    outline_.summary = fmt::format("{}: {} floats an iteration, {} a launch",
                                   task.source == Buffer::kOutput ? "ReLU on the array" : "auto", kStep * stacks,
                                   grouped(block_ * kStep * stacks));
    outline_.details = {"chips: 1, since the link sets the pace",
                        overlap ? "transfers: under execution" : "transfers: between launches"};
  }

  /// An idle stack stores to a top of 0, which suppresses its drain. It loads from beyond the end.
  void set_launch(std::span<const Index> at, const Addresses& addresses, Launch& launch) const override {
    launch.set_loops(1, block_);
    for (const Stream& stream : streams_) {
      // Each stack works through a stretch of its own, so that its blocks follow each other in local memory.
      const Index first = (stream.stack * parts() + at[0]) * block_;
      if (stream.stored && first >= steps_) continue;
      const Address top = addresses[stream.buffer] + std::min(first, steps_) * kStep * kFloatBytes;
      launch.set(stream.range.top, top);
      for (int column = 0; column < kColumns; ++column)
        launch.set(stream.bases[column], top + column * block_ * kFloatBytes);
    }
    launch.set(start_, step_back(0, kFloatBytes));
  }

 private:
  struct Stream {
    Buffer buffer;
    int stack;
    bool stored;
    Range range;
    Columns bases;
  };

  /// Loads a row's four floats, or stores them if given.
  Columns access(ProgramBuilder& p, Buffer buffer, int stack, int row, const Columns& stored = {}) {
    const std::string_view name = stored[0] ? "output" : buffer == Buffer::kSecond ? "second" : "first";
    const auto argument = [&](std::string_view what, int index) {
      return p.argument(fmt::format("{}_{}[{}]", name, what, index));
    };
    // A cell that prefetches passes no values on, and the first operand must pass the second's row.
    const bool overlaps = overlap_ && buffer != Buffer::kSecond;
    Stream& stream = streams_.emplace_back(Stream{buffer,
                                                  stack,
                                                  static_cast<bool>(stored[0]),
                                                  {.top = argument("top", stack),
                                                   .length = p.literal(block_ * kStep),
                                                   .other_top = overlaps ? argument("other", stack) : Value{}}});
    Columns loaded;
    for (int column = 0; column < kColumns; ++column) {
      stream.bases[column] = argument("base", stack * kColumns + column);
      loaded[column] = p.mop({.op = stream.stored ? MemoryOp::kStwr : MemoryOp::kLdwr,
                              .data = {stored[column]},
                              .base = stream.bases[column],
                              .offset = position_,
                              .mask = Mask::kW0,
                              .range = stream.range,
                              .cell = Cell{row, column}});
    }
    return loaded;
  }

  void build(const Task& task, Frame frame) {
    ProgramBuilder p{std::move(frame)};
    start_ = p.argument("position_start");
    position_ = p.exe({.op = Op::kAdd, .a = start_, .b = p.literal(kFloatBytes), .feedback = Feedback::kLine});
    for (int stack = 0, row = 1; stack < stacks_; ++stack, ++row) {
      Columns values = access(p, task.source, stack, row);
      if (task.shape.kind == ElementwiseShape::Kind::kAdd) {
        const Columns second = access(p, Buffer::kSecond, stack, row + 1);
        row += 2;
        for (int column = 0; column < kColumns; ++column)
          values[column] = p.exe({.op = Op::kFad, .a = values[column], .b = second[column], .cell = Cell{row, column}});
      }
      if (task.shape.rectifies()) rectify(p, std::exchange(row, row + 2) + 1, values);
      if (task.shape.clips()) clip(p, std::exchange(row, row + 3) + 1, values, task.shape.ceiling);
      access(p, Buffer::kOutput, stack, row, values);
    }
    outline_.program = p.build();
  }

  Index steps_;
  int stacks_;
  bool overlap_;
  Index block_ = 1;  ///< iterations in a launch
  Value start_, position_;
  std::vector<Stream> streams_;
};

std::vector<std::unique_ptr<Plan>> plans_for(const Task& task, const Machine& machine) {
  std::vector<std::unique_ptr<Plan>> plans;
  for (int stacks = 1; stacks <= kMostStacks && 1 + stacks * stack_rows(task.shape) < machine.units; stacks *= 2) {
    for (const bool overlap : {false, true})
      plans.push_back(std::make_unique<ElementwisePlan>(task, machine, stacks, overlap));
  }
  return plans;
}

}  // namespace

std::vector<std::unique_ptr<Plan>> elementwise_plans(const ElementwiseShape& shape, const Machine& machine) {
  return plans_for({shape, tensor_sizes(shape), Buffer::kFirst}, machine);
}

std::vector<std::unique_ptr<Plan>> relu_stages(const TensorSizes& tensors, const Machine& machine) {
  return plans_for({{ElementwiseShape::Kind::kRelu, tensors.output}, tensors, Buffer::kOutput}, machine);
}

}  // namespace catena

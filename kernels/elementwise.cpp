#include "kernels/elementwise.hpp"

#include "kernels/pieces.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

/// Two floats in each column: one 32-byte line of memory.
constexpr Index kStep = 2 * kColumns;

/// Each chip takes one block of the tensor in each launch. The last block may run past the tensors' end, into the gap
/// that follows every buffer.
class ElementwisePlan final : public Plan {
 public:
  ElementwisePlan(const ElementwiseShape& shape, const Machine& machine, int chips, bool overlap)
      : steps_{divide_up(shape.size, kStep)} {
    const Index most = memory_floats(machine, overlap ? 1 : 2) / kStep;
    const Index rounds = divide_up(divide_up(steps_, most * chips), machine.lanes) * machine.lanes;
    block_ = divide_up(steps_, rounds * chips);
    build(shape,
          {.name = shape.kind == ElementwiseShape::Kind::kAdd ? "add" : "relu",
           .units = machine.units,
           .chips = chips,
           .outer_loop = false},
          overlap);
    set_tensors(tensor_sizes(shape));
    outline_.overrun = block_ * kStep;
    outline_.loops = {{"block", divide_up(steps_, block_ * chips), true}};
    outline_.part_loops = 1;
    outline_.lanes = static_cast<int>(std::min<Index>(machine.lanes, parts()));
    outline_.summary = fmt::format("auto: {} floats an iteration, {} a launch", kStep, grouped(block_ * kStep * chips));
    outline_.details = {fmt::format("chips: {}", chips),
                        overlap ? "transfers: under execution" : "transfers: between launches"};
  }

  /// A chip without a block keeps tops of 0, which suppress its transfers.
  void set_launch(std::span<const Index> at, const Addresses& addresses, Launch& launch) const override {
    launch.set_loops(1, block_);
    for (int chip = 0; chip < program().chips; ++chip) {
      const Index first = (at[0] * program().chips + chip) * block_;
      if (first >= steps_) break;
      for (const Stream& stream : streams_) {
        const Address top = addresses[stream.buffer] + first * kStep * kFloatBytes;
        launch.set(stream.range.top, top, chip);
        for (int column = 0; column < kColumns; ++column)
          launch.set(stream.bases[column], top + column * 2 * kFloatBytes, chip);
      }
    }
    launch.set(start_, step_back(0, kStep * kFloatBytes));
  }

 private:
  struct Stream {
    Buffer buffer;
    Range range;
    Columns bases;
  };

  void build(const ElementwiseShape& shape, Frame frame, bool overlap) {
    ProgramBuilder p{std::move(frame)};
    start_ = p.argument("position_start");
    const Value at =
        p.exe({.op = Op::kAdd, .a = start_, .b = p.literal(kStep * kFloatBytes), .feedback = Feedback::kLine});
    const auto access = [&](Buffer buffer, const std::string& name, int row, const Columns& stored) {
      // A cell that prefetches passes no values on, and the first operand must pass the second's row.
      const bool overlaps = overlap && buffer != Buffer::kSecond;
      Stream& stream =
          streams_.emplace_back(Stream{buffer,
                                       {.top = p.chip_argument(name + "_top"),
                                        .length = p.literal(block_ * kStep),
                                        .other_top = overlaps ? p.chip_argument(name + "_other") : Value{}}});
      Columns loaded;
      for (int column = 0; column < kColumns; ++column) {
        stream.bases[column] = p.chip_argument(fmt::format("{}_base[{}]", name, column));
        loaded[column] = p.mop({.op = stored[column] ? MemoryOp::kStr : MemoryOp::kLdr,
                                .data = {stored[column]},
                                .base = stream.bases[column],
                                .offset = at,
                                .mask = Mask::kW0,
                                .range = stream.range,
                                .cell = Cell{row, column}});
      }
      return loaded;
    };
    Columns values = access(Buffer::kFirst, "first", 1, {});
    if (shape.kind == ElementwiseShape::Kind::kRelu) {
      rectify(p, 2, values);
    } else {
      const Columns second = access(Buffer::kSecond, "second", 2, {});
      for (int column = 0; column < kColumns; ++column)
        values[column] = p.exe({.op = Op::kFad, .a = values[column], .b = second[column], .cell = Cell{3, column}});
    }
    access(Buffer::kOutput, "output", 3, values);
    outline_.program = p.build();
  }

  Index steps_;
  Index block_ = 1;  ///< iterations in a launch
  Value start_;
  std::vector<Stream> streams_;
};

}  // namespace

std::vector<std::unique_ptr<Plan>> elementwise_plans(const ElementwiseShape& shape, const Machine& machine) {
  std::vector<std::unique_ptr<Plan>> plans;
  for (int chips = machine.chips; chips >= 1; chips /= 2) {
    for (const bool overlap : {false, true})
      plans.push_back(std::make_unique<ElementwisePlan>(shape, machine, chips, overlap));
  }
  return plans;
}

}  // namespace catena

#include "kernels/matrix_vector.hpp"

#include <algorithm>

#include "kernels/pieces.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr int kFirstProductRow = 3;

/// Each row holds whole lines of A, or a stretch of one, and an accumulator. The vector passes down the rows.
/// The last block may run past the end of A and of the product.
class MatrixVectorPlan final : public Plan {
 public:
  MatrixVectorPlan(const MatmulShape& shape, const Machine& machine, Index most_rows)
      : shape_{shape}, length_{balanced(shape.depth, memory_floats(machine, 2))} {
    const Index most_lines = memory_floats(machine, 2) / length_;
    const Index rounds = divide_up(divide_up(shape.rows, most_lines * most_rows), machine.lanes) * machine.lanes;
    lines_ = divide_up(shape.rows, rounds * most_rows);
    const Index blocks = divide_up(shape.rows, lines_);
    const Index rows = divide_up(blocks, rounds);
    build(machine, rows);
    set_tensors(tensor_sizes(shape));
    // The array adds to the product, so the host fills it first.
    add({Buffer::kBias, product(), {{shape.bias ? 1 : 0, 1}}, {{shape.rows, 0, 0}}, Packing::Kind::kFill});
    if (shape.relu) add({Buffer::kOutput, product(), {{shape.rows, 1}}, {{shape.rows, 0}}, Packing::Kind::kUnpackRelu});
    outline_.overrun = lines_ * length_;
    outline_.loops = {{"lines", divide_up(blocks, rows), true}, {"pass", divide_up(shape.depth, length_), true}};
    outline_.part_loops = 1;
    outline_.lanes = static_cast<int>(std::min<Index>(machine.lanes, parts()));
    outline_.summary = fmt::format("auto: {} rows with {} lines of A each, {} terms a launch", rows, lines_, length_);
    outline_.details = {"A: read where it lies", "chips: 1, since the link sets the pace"};
  }

  /// A row without lines repeats the first ones, and keeps a top of 0 for its sums.
  void set_launch(std::span<const Index> at, const Addresses& addresses, Launch& launch) const override {
    const Index term = at[1] * length_;
    const Index length = std::min(length_, shape_.depth - term);
    launch.set_loops(lines_, length);
    walk_.start(launch);
    launch.set(vector_.top, addresses[Buffer::kSecond] + term * kFloatBytes);
    launch.set(vector_.length, length);
    launch.set(block_length_, lines_ * length);
    Index line = at[0] * std::ssize(rows_) * lines_;
    for (const Row& row : rows_) {
      const bool used = line < shape_.rows;
      launch.set(row.block, addresses[Buffer::kFirst] + ((used ? line : 0) * shape_.depth + term) * kFloatBytes);
      launch.set(row.sums, used ? addresses[product()] + line * kFloatBytes : 0);
      line += lines_;
    }
  }

 private:
  struct Row {
    Value block, sums;
  };

  [[nodiscard]] Buffer product() const { return shape_.relu ? Buffer::kPackedOutput : Buffer::kOutput; }

  void build(const Machine& machine, Index rows) {
    ProgramBuilder p{{.name = "matrix_vector", .units = machine.units}};
    // A's offset is in the high lane and the product's in the low one.
    walk_ = {p, offsets(kFloatBytes, 0), offsets(length_ * kFloatBytes, kFloatBytes)};
    const Value block_at = p.exe({.op = Op::kAdd, .a = walk_.line, .b = walk_.position});
    vector_ = {.top = p.argument("vector"), .length = p.argument("vector_length")};
    block_length_ = p.argument("block_length");
    const Value x = p.mop({.op = MemoryOp::kLdwr,
                           .base = vector_.top,
                           .offset = walk_.position,
                           .mask = Mask::kW1,
                           .range = vector_,
                           .cell = Cell{1, 0}});
    for (int index = 0; index < rows; ++index) {
      const Row& row = rows_.emplace_back(
          Row{p.argument(fmt::format("block[{}]", index)), p.argument(fmt::format("sums[{}]", index))});
      const Range sums{.top = row.sums, .length = p.literal(lines_), .force = p.literal(1)};
      const Cell cell{kFirstProductRow + index, 0};
      // In IMAX C an accumulator has a name and so no fixed cell. A load in the last column above steers it here.
      const Value a = p.mop({.op = MemoryOp::kLdwr,
                             .base = row.block,
                             .offset = block_at,
                             .mask = Mask::kW1,
                             .range = {row.block, block_length_},
                             .cell = Cell{cell.row - 1, kColumns - 1}});
      const Value old = p.mop({.op = MemoryOp::kLdwr,
                               .base = row.sums,
                               .offset = walk_.output,
                               .mask = Mask::kW0,
                               .range = sums,
                               .cell = cell});
      // An accumulator that starts from a load of the cursor's row is folded onto that load.
      const Value sum = p.exe({.op = Op::kFma, .a = old, .b = a, .c = x, .feedback = Feedback::kLine});
      store(p, cell, MemoryOp::kStwr, sum, row.sums, walk_.output, sums);
    }
    outline_.program = p.build();
  }

  MatmulShape shape_;
  Index length_;     ///< of a line, in a launch
  Index lines_ = 1;  ///< in a row
  Walk walk_;
  Range vector_;
  Value block_length_;
  std::vector<Row> rows_;
};

}  // namespace

/// Each row costs the host two ranges, so fewer can be faster. The ring's last row carries row 0's constants.
std::vector<std::unique_ptr<Plan>> matrix_vector_plans(const MatmulShape& shape, const Machine& machine) {
  std::vector<std::unique_ptr<Plan>> plans;
  for (Index rows = machine.units - kFirstProductRow - 1; rows >= 4; rows /= 2)
    plans.push_back(std::make_unique<MatrixVectorPlan>(shape, machine, rows));
  return plans;
}

}  // namespace catena

#include <algorithm>

#include "kernels/classic.hpp"
#include "kernels/pieces.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr int kFirstTermRow = 1;
constexpr int kRowsBesideTerms = 4;
constexpr Index kMostLinesOfA = 15;
/// Two floats in each column.
constexpr Index kColumnsOfB = 2 * kColumns;
/// With room for fewer whole lines of A than this, packing A is cheaper than loading B so often.
constexpr Index kFewLines = 4;

/// A launch adds one *pass* of `depth` products to `lines` × `width` elements of C on each chip.
struct MatmulTiling {
  Index depth = 1;
  Index passes = 1;
  Index pitch = kColumnsOfB;  ///< of B and C, padded to whole iterations
  Index width = kColumnsOfB;
  Index lines = 1;
  int chips = 1;
  bool packed_a = false;  ///< as [pass][line][depth], and not as it is
};

MatmulTiling choose_tiling(const MatmulShape& shape, const Machine& machine) {
  const Index half = memory_floats(machine, 2);
  MatmulTiling tiling;
  tiling.depth = balanced(shape.depth, std::min<Index>(machine.units - kRowsBesideTerms, half));
  tiling.passes = divide_up(shape.depth, tiling.depth);
  tiling.pitch = divide_up(shape.columns, kColumnsOfB) * kColumnsOfB;
  tiling.width = balanced(tiling.pitch / kColumnsOfB, half / kColumnsOfB) * kColumnsOfB;
  tiling.chips = static_cast<int>(std::min<Index>(machine.chips, shape.rows));
  const Index lines =
      std::min({kMostLinesOfA, shape.rows / tiling.chips, tiling.width < tiling.pitch ? 1 : 2 * half / tiling.pitch});
  tiling.packed_a = shape.depth % tiling.depth != 0 || half / shape.depth < std::min(lines, kFewLines);
  tiling.lines = std::min(lines, half / (tiling.packed_a ? tiling.depth : shape.depth));
  return tiling;
}

class ClassicMatmul final : public Plan {
 public:
  ClassicMatmul(const MatmulShape& shape, const Machine& machine)
      : shape_{shape},
        tiling_{choose_tiling(shape, machine)},
        a_pitch_{tiling_.packed_a ? tiling_.depth : shape.depth},
        padded_{tiling_.pitch != shape.columns},
        strips_{divide_up(tiling_.pitch, tiling_.width)} {
    build(machine);
    lay_out();
    outline_.summary = fmt::format("classic: {} lines of B down the rows, {}×{} outputs a launch", tiling_.depth,
                                   tiling_.lines * tiling_.chips, tiling_.width);
    outline_.loops = {{"lines", even_rounds() + (shape.rows % tiling_.chips > 0 ? 1 : 0), true},
                      {"columns", strips_, true},
                      {"pass", tiling_.passes}};
    outline_.part_loops = 2;
  }

  /// An idle chip keeps tops of 0, which suppress its transfers.
  void set_launch(std::span<const Index> at, const Addresses& addresses, Launch& launch) const override {
    const Round round = round_at(at[0]);
    const Index column = at[1] * tiling_.width;
    const Index first = at[2] * tiling_.depth;
    const Index width = std::min(tiling_.width, tiling_.pitch - column);
    launch.set_loops(round.lines, width / kColumnsOfB);
    walk_.start(launch);
    launch.set(a_.length, round.lines * a_pitch_);
    launch.set(b_length_, width);
    launch.set(c_.length, round.lines * width);
    for (Index k = 0; k < tiling_.depth; ++k) {
      const Address line = addresses[padded_ ? Buffer::kPackedSecond : Buffer::kSecond] +
                           ((first + k) * tiling_.pitch + column) * kFloatBytes;
      set_line(launch, rows_[k].b_top, rows_[k].b, first + k < shape_.depth ? line : addresses[Buffer::kZeros], 0);
    }
    for (int chip = 0; chip < round.chips; ++chip) {
      const Index line = round.line + chip * round.lines;
      const Address a = addresses[tiling_.packed_a ? Buffer::kPackedFirst : Buffer::kFirst] +
                        (line * a_pitch_ + (tiling_.packed_a ? first * shape_.rows : 0)) * kFloatBytes;
      launch.set(a_.top, a, chip);
      for (Index k = 0; k < tiling_.depth; ++k)
        launch.set(rows_[k].a, a + (k + (tiling_.packed_a ? 0 : first)) * kFloatBytes, chip);
      set_line(launch, c_.top, outputs_, addresses[product()] + (line * tiling_.pitch + column) * kFloatBytes, chip);
    }
  }

 private:
  struct Row {
    Value b_top;
    Columns b;
    Value a;
  };
  struct Round {
    Index line;
    Index lines;  ///< on each chip
    Index chips;
  };

  void build(const Machine& machine) {
    ProgramBuilder p{{.name = "classic_matmul", .units = machine.units, .chips = tiling_.chips}};
    // A's offset is in the high lane, and that of B or C in the low one.
    walk_ = {p, offsets(0, kColumnsOfB * kFloatBytes), offsets(a_pitch_ * kFloatBytes, tiling_.pitch * kFloatBytes)};
    a_ = {.top = p.chip_argument("a"), .length = p.argument("a_length")};
    c_ = {.top = p.chip_argument("c"), .length = p.argument("c_length"), .force = p.literal(1)};
    b_length_ = p.argument("b_length");

    Columns sums;
    int row = kFirstTermRow;
    for (Index k = 0; k < tiling_.depth; ++k, ++row) {
      Row& step = rows_.emplace_back(
          Row{.b_top = p.argument(fmt::format("b{}", k)), .a = p.chip_argument(fmt::format("a{}", k))});
      Columns pairs;
      for (int column = 0; column < kColumns; ++column) {
        step.b[column] = p.argument(fmt::format("b{}_{}", k, column));
        pairs[column] = p.mop({.op = MemoryOp::kLdr,
                               .base = step.b[column],
                               .offset = walk_.position,
                               .mask = Mask::kW0,
                               .range = {.top = step.b_top, .length = b_length_},
                               .cell = Cell{row, column / 2},
                               .port = 1 - column % 2});
      }
      const Value a = p.mop({.op = MemoryOp::kLdwr,
                             .base = step.a,
                             .offset = walk_.line,
                             .mask = Mask::kW1,
                             .range = a_,
                             .cell = Cell{row, 2}});
      multiply_add(p, row + 1, sums, Operand{a, Expand::kLowTwice}, pairs);
    }
    for (int column = 0; column < kColumns; ++column) {
      outputs_[column] = p.chip_argument(fmt::format("c{}", column));
      add_to_memory(p, {row + 1, column}, MemoryOp::kLdr, sums[column], outputs_[column], walk_.output, c_);
    }
    outline_.program = p.build();
  }

  [[nodiscard]] Buffer product() const { return padded_ || shape_.relu ? Buffer::kPackedOutput : Buffer::kOutput; }

  void lay_out() {
    const Index rows = shape_.rows;
    const Index depth = shape_.depth;
    const Index columns = shape_.columns;
    set_tensors(tensor_sizes(shape_));
    outline_.floats[Buffer::kZeros] = tiling_.width;
    if (tiling_.packed_a) {
      add({Buffer::kFirst,
           Buffer::kPackedFirst,
           {{rows, depth}, {depth, 1}},
           {{tiling_.passes, 1, tiling_.depth}, {rows, 0}, {tiling_.depth, 1}}});
    }
    // The array adds to C, so the host fills it first.
    add({Buffer::kBias,
         product(),
         {{shape_.bias ? columns : 0, 1}},
         {{rows, 0, 0}, {tiling_.pitch, 0}},
         Packing::Kind::kFill});
    if (padded_) {
      add({.tensor = Buffer::kSecond,
           .packed = Buffer::kPackedSecond,
           .coordinates = {{depth, columns}, {columns, 1}},
           .axes = {{depth, 0}, {tiling_.pitch, 1}},
           .once = shape_.weights});
    }
    if (product() == Buffer::kOutput) return;
    add({Buffer::kOutput,
         Buffer::kPackedOutput,
         {{rows, columns}, {columns, 1}},
         {{rows, 0}, {tiling_.pitch, 1}},
         shape_.relu ? Packing::Kind::kUnpackRelu : Packing::Kind::kUnpack});
  }

  /// All chips run the same number of lines. So the lines that are over after an even share take one more round.
  [[nodiscard]] Index even_rounds() const { return divide_up(shape_.rows / tiling_.chips, tiling_.lines); }

  [[nodiscard]] Round round_at(Index index) const {
    const Index over = shape_.rows % tiling_.chips;
    if (index == even_rounds()) return {shape_.rows - over, 1, over};
    const Index line = index * tiling_.lines * tiling_.chips;
    return {line, std::min(tiling_.lines, (shape_.rows - line) / tiling_.chips), tiling_.chips};
  }

  static void set_line(Launch& launch, Value top, const Columns& bases, Address line, int chip) {
    launch.set(top, line, chip);
    for (int column = 0; column < kColumns; ++column) launch.set(bases[column], line + kFloatBytes * 2 * column, chip);
  }

  MatmulShape shape_;
  MatmulTiling tiling_;
  Index a_pitch_;
  bool padded_;
  Index strips_;  ///< launches across a line of C

  Walk walk_;
  std::vector<Row> rows_;
  Columns outputs_;
  Range a_, c_;
  Value b_length_;
};

}  // namespace

std::unique_ptr<Plan> classic_plan(const MatmulShape& shape, const Machine& machine) {
  validate(shape);
  if (shape.binary) fail("the classic mapping has no binary product\n  use --mapping auto");
  return std::make_unique<ClassicMatmul>(shape, machine);
}

}  // namespace catena

#include <algorithm>

#include "kernels/classic.hpp"
#include "kernels/pieces.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr int kFirstRow = 1;
constexpr int kOtherRows = 4;
constexpr Index kMostLines = 15;
/// Two floats in each column.
constexpr Index kStep = 2 * kColumns;
/// With room for fewer whole lines of A than this, packing A is cheaper than loading B so often.
constexpr Index kFewLines = 4;

/// A launch adds one *pass* of `depth` products to `lines` × `width` elements of C on each chip.
struct MatmulTiling {
  Index depth = 1;
  Index passes = 1;
  Index pitch = kStep;  ///< of B and C, padded to whole iterations
  Index width = kStep;
  Index lines = 1;
  int chips = 1;
  bool packed_a = false;  ///< as [pass][line][depth], and not as it is
};

MatmulTiling choose_tiling(const MatmulShape& shape, const Machine& machine) {
  const Index half = memory_floats(machine, 2);
  MatmulTiling tiling;
  tiling.depth = balanced(shape.depth, std::min<Index>(machine.units - kOtherRows, half));
  tiling.passes = divide_up(shape.depth, tiling.depth);
  tiling.pitch = divide_up(shape.columns, kStep) * kStep;
  tiling.width = balanced(tiling.pitch / kStep, half / kStep) * kStep;
  tiling.chips = static_cast<int>(std::min<Index>(machine.chips, shape.rows));
  const Index lines =
      std::min({kMostLines, shape.rows / tiling.chips, tiling.width < tiling.pitch ? 1 : 2 * half / tiling.pitch});
  tiling.packed_a = shape.depth % tiling.depth != 0 || half / shape.depth < std::min(lines, kFewLines);
  tiling.lines = std::min(lines, half / (tiling.packed_a ? tiling.depth : shape.depth));
  return tiling;
}

std::vector<float> repitch(std::span<const float> matrix, Index columns, Index pitch) {
  std::vector<float> wide(matrix.size() / columns * pitch);
  for (Index line = 0; line < std::ssize(matrix) / columns; ++line) {
    std::ranges::copy(matrix.subspan(line * columns, columns), wide.begin() + line * pitch);
  }
  return wide;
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
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("classic: {} lines of B down the rows, {}×{} outputs a launch", tiling_.depth,
                       tiling_.lines * tiling_.chips, tiling_.width);
  }
  [[nodiscard]] const Program& program() const override { return *program_; }
  [[nodiscard]] Index parts() const override { return divide_up(shape_.rows, tiling_.lines * tiling_.chips) * strips_; }

  /// The array adds to C, so the host clears it first.
  [[nodiscard]] HostWork host_work() const override {
    Index floats = shape_.rows * tiling_.pitch;
    if (tiling_.packed_a) floats += shape_.rows * shape_.depth + a_floats();
    if (padded_) floats += shape_.depth * (shape_.columns + tiling_.pitch) + 2 * shape_.rows * shape_.columns;
    return {.bytes = static_cast<std::uint64_t>(floats * kFloatBytes)};
  }
  [[nodiscard]] HostWork setup_work() const override { return {}; }

  void stage(const Operands* operands, Staging& staging) const override {
    const bool values = operands != nullptr;
    Operands staged = values ? *operands : Operands{};
    if (values) {
      validate(shape_, staged);
      if (tiling_.packed_a) staged.first = staging.packed_first = pack_a(staged.first);
      if (padded_) {
        staged.second = staging.packed_second = repitch(staged.second, shape_.columns, tiling_.pitch);
        staged.output = staging.packed_output = std::vector<float>(shape_.rows * tiling_.pitch);
      } else {
        std::ranges::fill(staged.output, 0);
      }
    }
    staging.first = stage_input(staging, values, staged.first, a_floats());
    staging.second = stage_input(staging, values, staged.second, shape_.depth * tiling_.pitch);
    staging.output = stage_output(staging, values, staged.output, shape_.rows * tiling_.pitch);
    staging.zeros = staging.space.reserve(tiling_.width * kFloatBytes);
  }

  void unstage(const Operands& operands, const Staging& staging) const override {
    for (Index line = 0; line < shape_.rows && padded_; ++line) {
      std::copy_n(staging.packed_output.begin() + line * tiling_.pitch, shape_.columns,
                  operands.output.subspan(line * shape_.columns).begin());
    }
  }

  /// All chips run the same number of lines. So the last lines take two rounds: an even share, then what is over.
  void launch_part(Index part, const Staging& staging, Device& device) const override {
    const Index line = part / strips_ * tiling_.lines * tiling_.chips;
    const Index column = part % strips_ * tiling_.width;
    const Index count = std::min(tiling_.lines * tiling_.chips, shape_.rows - line);
    const Index over = count % tiling_.chips;
    if (count > over) launch_round(staging, device, {line, column, count / tiling_.chips, tiling_.chips});
    if (over > 0) launch_round(staging, device, {line + count - over, column, 1, over});
  }

 private:
  struct Row {
    Value b_top;
    Columns b;
    Value a;
  };
  struct Round {
    Index line;
    Index column;
    Index lines;  ///< on each chip
    Index chips;
  };

  void build(const Machine& machine) {
    ProgramBuilder p{{.name = "classic_matmul", .units = machine.units, .chips = tiling_.chips}};
    // A's offset is in the high lane, and that of B or C in the low one.
    walk_ = {p, offsets(0, kStep * kFloatBytes), offsets(a_pitch_ * kFloatBytes, tiling_.pitch * kFloatBytes)};
    a_ = {.top = p.chip_argument("a"), .length = p.argument("a_length")};
    c_ = {.top = p.chip_argument("c"), .length = p.argument("c_length"), .force = p.literal(1)};
    b_length_ = p.argument("b_length");

    Columns sums;
    int row = kFirstRow;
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
      multiply_add(p, row + 1, sums, {a, Expand::kLowTwice}, pairs);
    }
    for (int column = 0; column < kColumns; ++column) {
      outputs_[column] = p.chip_argument(fmt::format("c{}", column));
      add_to_memory(p, {row + 1, column}, MemoryOp::kLdr, sums[column], outputs_[column], walk_.both, c_);
    }
    program_ = p.build();
  }

  [[nodiscard]] Index a_floats() const { return shape_.rows * tiling_.passes * tiling_.depth; }

  [[nodiscard]] std::vector<float> pack_a(std::span<const float> a) const {
    std::vector<float> packed(a_floats());
    for (Index line = 0; line < shape_.rows; ++line) {
      for (Index k = 0; k < shape_.depth; k += tiling_.depth) {
        std::ranges::copy(a.subspan(line * shape_.depth + k, std::min(tiling_.depth, shape_.depth - k)),
                          packed.begin() + k * shape_.rows + line * tiling_.depth);
      }
    }
    return packed;
  }

  /// An idle chip gets tops of 0, which suppress its transfers.
  void launch_round(const Staging& staging, Device& device, const Round& round) const {
    const Index width = std::min(tiling_.width, tiling_.pitch - round.column);
    Launch launch{program_};
    launch.set_loops(round.lines, width / kStep);
    walk_.start(launch);
    launch.set(a_.length, round.lines * a_pitch_);
    launch.set(b_length_, width);
    launch.set(c_.length, round.lines * width);
    for (Index first = 0; first < shape_.depth; first += tiling_.depth) {
      for (Index k = 0; k < tiling_.depth; ++k) {
        const Address line = staging.second + ((first + k) * tiling_.pitch + round.column) * kFloatBytes;
        set_line(launch, rows_[k].b_top, rows_[k].b, first + k < shape_.depth ? line : staging.zeros, 0);
      }
      for (int chip = 0; chip < round.chips; ++chip) {
        const Index line = round.line + chip * round.lines;
        const Address a =
            staging.first + (line * a_pitch_ + (tiling_.packed_a ? first * shape_.rows : 0)) * kFloatBytes;
        launch.set(a_.top, a, chip);
        for (Index k = 0; k < tiling_.depth; ++k)
          launch.set(rows_[k].a, a + (k + (tiling_.packed_a ? 0 : first)) * kFloatBytes, chip);
        set_line(launch, c_.top, outputs_, staging.output + (line * tiling_.pitch + round.column) * kFloatBytes, chip);
      }
      device.launch(launch);
    }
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

  ProgramPtr program_;
  Walk walk_;
  std::vector<Row> rows_;
  Columns outputs_;
  Range a_, c_;
  Value b_length_;
};

}  // namespace

std::unique_ptr<Plan> classic_plan(const MatmulShape& shape, const Machine& machine) {
  validate(shape);
  return std::make_unique<ClassicMatmul>(shape, machine);
}

}  // namespace catena

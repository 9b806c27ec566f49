#include <algorithm>

#include "kernels/classic.hpp"
#include "kernels/pieces.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr int kFirstRow = 2;
/// Two rows make the offsets, one multiplies the last tap, one adds to the output, and the ring's last holds row 0's
/// constants.
constexpr int kOtherRows = 5;
constexpr Index kMostLines = 16;

/// An output's sum is cut into *runs* of taps that share one range of input, which is normally a whole channel's
/// taps. A launch adds one *pass* of runs to one tile of the output, for four filters on each chip.
struct ConvTiling {
  Index taps = 1;  ///< in a run
  Index runs = 1;  ///< in a pass
  Index passes = 1;
  Size2 tile;
  Index blocks = 1;  ///< launches that cover a group's filters
  int chips = 1;
};

/// Where a tap reads, in floats from the output pixel's corner.
Index tap_offset(const ConvShape& shape, Index tap) {
  return tap / shape.kernel.width * shape.dilation.height * shape.padded().width +
         tap % shape.kernel.width * shape.dilation.width;
}

/// The input that a run needs for a tile. A tile of several lines spans the whole width.
Index input_floats(const ConvShape& shape, Index taps, Size2 tile) {
  const Index pitch = shape.padded().width;
  const Index last_pixel = (tile.height - 1) * shape.stride.height * pitch + (tile.width - 1) * shape.stride.width;
  return last_pixel + tap_offset(shape, taps - 1) + 1;
}

/// The most from 1 to `most` that `fits`, or 0.
template <class Fits>
Index largest(Index most, Fits fits) {
  Index found = 0;
  for (auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(most))); step > 0; step /= 2) {
    if (found + step <= most && fits(found + step)) found += step;
  }
  return found;
}

ConvTiling choose_tiling(const ConvShape& shape, const Machine& machine) {
  const Index rows = machine.units - kOtherRows;
  const Size2 output = shape.output();
  const auto fits = [&](Index taps, Size2 tile) {
    return input_floats(shape, taps, tile) <= memory_floats(machine, 2) && tile.area() <= memory_floats(machine, 1);
  };
  // A run is whole lines of the filter or an even part of one, so that all runs have the same form. A run of several
  // lines needs whole lines of the image.
  ConvTiling tiling;
  for (Index taps = std::min(rows, shape.kernel.area()); taps > 1 && tiling.taps == 1; --taps) {
    const bool lines = taps > shape.kernel.width;
    const bool even =
        lines ? taps % shape.kernel.width == 0 && shape.kernel.area() % taps == 0 : shape.kernel.width % taps == 0;
    if (even &&
        fits(taps, {1, lines ? output.width
                             : std::min(output.width, memory_floats(machine, 1) / shape.stride.width / 2 + 1)})) {
      tiling.taps = taps;
    }
  }
  tiling.tile.width = largest(output.width, [&](Index width) { return fits(tiling.taps, {1, width}); });
  if (tiling.tile.width == output.width) {
    tiling.tile.height = largest(std::min(output.height, kMostLines),
                                 [&](Index lines) { return fits(tiling.taps, {lines, output.width}); });
  }
  const Index filters = shape.filters / shape.groups;
  tiling.chips = static_cast<int>(balanced(divide_up(filters, kColumns), machine.chips));
  tiling.blocks = divide_up(filters, Index{kColumns} * tiling.chips);
  const Index most_terms = std::min(rows, memory_floats(machine, 2) / kColumns / tiling.chips);
  if (most_terms < tiling.taps) fail("{} KiB of local memory cannot hold one pass's weights", machine.lmm_kib);
  const Index all_runs = shape.terms() / tiling.taps;
  tiling.runs = balanced(all_runs, most_terms / tiling.taps);
  tiling.passes = divide_up(all_runs, tiling.runs);
  return tiling;
}

class ClassicConv final : public Plan {
 public:
  ClassicConv(const ConvShape& shape, const Machine& machine)
      : shape_{shape},
        tiling_{choose_tiling(shape, machine)},
        block_floats_{Index{kColumns} * tiling_.chips * tiling_.runs * tiling_.taps},
        weight_floats_{shape.groups * tiling_.passes * tiling_.blocks * block_floats_},
        whole_weights_{weight_floats_ <= memory_floats(machine, 2)},
        tiles_{divide_up(shape.output().height, tiling_.tile.height),
               divide_up(shape.output().width, tiling_.tile.width)} {
    build(machine);
    lay_out();
    outline_.summary =
        fmt::format("classic: {} × {} taps down the rows, {} filters across, {}×{} outputs a launch", tiling_.runs,
                    tiling_.taps, kColumns * tiling_.chips, tiling_.tile.height, tiling_.tile.width);
    outline_.loops = {{"image", shape.batch},    {"group", shape.groups},        {"y", tiles_.height, true},
                      {"x", tiles_.width, true}, {"pass", tiling_.passes, true}, {"filters", tiling_.blocks, true}};
    outline_.part_loops = 4;
  }

  void set_launch(std::span<const Index> at, const Addresses& addresses, Launch& launch) const override {
    const Size2 output = shape_.output();
    const Index group = at[1];
    const Index slice = at[0] * shape_.groups + group;
    const Index y = at[2] * tiling_.tile.height;
    const Index x = at[3] * tiling_.tile.width;
    const Index pass = at[4];
    const Index block = at[5];
    const Size2 tile{std::min(tiling_.tile.height, output.height - y), std::min(tiling_.tile.width, output.width - x)};
    launch.set_loops(tile.height, tile.width);
    walk_.start(launch);
    launch.set(input_length_, input_floats(shape_, tiling_.taps, tile));
    launch.set(output_length_, tile.area());
    const Index input_corner = slice * (shape_.channels / shape_.groups) * shape_.padded().area() +
                               y * shape_.stride.height * shape_.padded().width + x * shape_.stride.width;
    const Index output_corner = slice * (shape_.filters / shape_.groups) * output.area() + y * output.width + x;
    set_inputs(launch, addresses, input_corner, pass);
    set_weights(launch, addresses, (group * tiling_.passes + pass) * tiling_.blocks + block);
    set_outputs(launch, addresses, output_corner, block);
  }

 private:
  struct Run {
    Value top;
    std::vector<Value> pixels;  ///< by tap
    Columns weights;
  };

  void build(const Machine& machine) {
    ProgramBuilder p{{.name = "classic_conv", .units = machine.units, .chips = tiling_.chips}};
    // The input's offset is in the high lane and the output's in the low one.
    walk_ = {p, offsets(shape_.stride.width * kFloatBytes, kFloatBytes),
             offsets(shape_.stride.height * shape_.padded().width * kFloatBytes, shape_.output().width * kFloatBytes)};
    const Value input_at = p.exe({.op = Op::kAdd, .a = walk_.line, .b = walk_.position});
    weights_top_ = p.argument("weights");
    input_length_ = p.argument("input_length");
    output_length_ = p.argument("output_length");
    const Range weights{.top = weights_top_, .length = p.literal(whole_weights_ ? weight_floats_ : block_floats_)};

    Columns sums;
    int row = kFirstRow;
    for (Index index = 0; index < tiling_.runs; ++index) {
      Run& run = runs_.emplace_back(Run{.top = p.argument(fmt::format("input{}", index))});
      for (int column = 0; column < kColumns; ++column)
        run.weights[column] = p.chip_argument(fmt::format("filter{}_{}", column, index));
      for (Index tap = 0; tap < tiling_.taps; ++tap, ++row) {
        Columns weight;
        for (int column = 0; column < kColumns; ++column) {
          weight[column] = p.mop({.op = MemoryOp::kLdwr,
                                  .base = run.weights[column],
                                  .offset = p.literal(tap * kFloatBytes),
                                  .range = weights,
                                  .cell = Cell{row, column / 2},
                                  .port = 1 - column % 2});
        }
        const Value base = run.pixels.emplace_back(p.argument(fmt::format("tap{}_{}", index, tap)));
        const Value pixel = p.mop({.op = MemoryOp::kLdwr,
                                   .base = base,
                                   .offset = input_at,
                                   .mask = Mask::kW1,
                                   .range = {.top = run.top, .length = input_length_},
                                   .cell = Cell{row, 2}});
        multiply_add(p, row + 1, sums, pixel, weight);
      }
    }
    for (int column = 0; column < kColumns; ++column) {
      const Value top = outputs_[column] = p.chip_argument(fmt::format("output{}", column));
      add_to_memory(p, {row + 1, column}, MemoryOp::kLdwr, sums[column], top, walk_.output,
                    {.top = top, .length = output_length_, .force = p.literal(1)});
    }
    outline_.program = p.build();
  }

  [[nodiscard]] bool padded() const { return shape_.padded() != shape_.image; }

  void lay_out() {
    const auto [height, width] = shape_.image;
    const Index planes = shape_.batch * shape_.channels;
    const Index depth = tiling_.runs * tiling_.taps;
    const Index filters = shape_.filters / shape_.groups;
    set_tensors(tensor_sizes(shape_));
    outline_.floats[Buffer::kZeros] = input_floats(shape_, tiling_.taps, tiling_.tile);
    if (padded()) {
      add({Buffer::kFirst,
           Buffer::kPackedFirst,
           {{planes, height * width}, {height, width, -shape_.pad.height}, {width, 1, -shape_.pad.width}},
           {{planes, 0}, {shape_.padded().height, 1}, {shape_.padded().width, 2}}});
    }
    // As [group][pass][filter][term], so that each launch's weights are one range.
    add({.tensor = Buffer::kSecond,
         .packed = Buffer::kPackedSecond,
         .coordinates = {{shape_.groups, filters * shape_.terms()}, {filters, shape_.terms()}, {shape_.terms(), 1}},
         .axes = {{shape_.groups, 0},
                  {tiling_.passes, 2, depth},
                  {tiling_.blocks * kColumns * tiling_.chips, 1},
                  {depth, 2}},
         .once = true});
    // The array adds to the output, so the host fills it first.
    add({.tensor = Buffer::kBias,
         .packed = Buffer::kOutput,
         .coordinates = {{shape_.bias ? shape_.filters : 0, 1}},
         .axes = {{shape_.batch, 0, 0}, {shape_.filters, 0}, {shape_.output().area(), 0, 0}},
         .kind = Packing::Kind::kFill});
  }

  void set_inputs(Launch& launch, const Addresses& addresses, Index corner, Index pass) const {
    const Address input = addresses[padded() ? Buffer::kPackedFirst : Buffer::kFirst];
    for (Index index = 0; index < tiling_.runs; ++index) {
      const Index term = (pass * tiling_.runs + index) * tiling_.taps;
      const Index first = corner + term / shape_.kernel.area() * shape_.padded().area() +
                          tap_offset(shape_, term % shape_.kernel.area());
      const Address top = term < shape_.terms() ? input + first * kFloatBytes : addresses[Buffer::kZeros];
      launch.set(runs_[index].top, top);
      for (Index tap = 0; tap < tiling_.taps; ++tap)
        launch.set(runs_[index].pixels[tap], top + tap_offset(shape_, tap) * kFloatBytes);
    }
  }

  void set_weights(Launch& launch, const Addresses& addresses, Index block) const {
    Address next = addresses[Buffer::kPackedSecond] + block * block_floats_ * kFloatBytes;
    launch.set(weights_top_, whole_weights_ ? addresses[Buffer::kPackedSecond] : next);
    for (int filter = 0; filter < kColumns * tiling_.chips; ++filter) {
      for (const Run& run : runs_) {
        launch.set(run.weights[filter % kColumns], next, filter / kColumns);
        next += tiling_.taps * kFloatBytes;
      }
    }
  }

  /// A column without a filter gets a top of 0, which suppresses its transfers.
  void set_outputs(Launch& launch, const Addresses& addresses, Index corner, Index block) const {
    for (int index = 0; index < kColumns * tiling_.chips; ++index) {
      const Index filter = block * kColumns * tiling_.chips + index;
      const Address top = addresses[Buffer::kOutput] + (corner + filter * shape_.output().area()) * kFloatBytes;
      launch.set(outputs_[index % kColumns], filter < shape_.filters / shape_.groups ? top : 0, index / kColumns);
    }
  }

  ConvShape shape_;
  ConvTiling tiling_;
  Index block_floats_;  ///< the weights of one launch
  Index weight_floats_;
  bool whole_weights_;  ///< they all stay in local memory
  Size2 tiles_;

  Walk walk_;
  std::vector<Run> runs_;
  Columns outputs_;
  Value weights_top_, input_length_, output_length_;
};

}  // namespace

std::unique_ptr<Plan> classic_plan(const ConvShape& shape, const Machine& machine) {
  validate(shape);
  if (shape.relu) fail("the classic mapping has no ReLU\n  use --mapping auto");
  return std::make_unique<ClassicConv>(shape, machine);
}

}  // namespace catena

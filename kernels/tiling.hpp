#pragma once
// The planner's mapping for everything with windows and filters: what it may choose, and the sizes that follow.
// docs/kernels.md draws it.

#include <optional>

#include "kernels/pieces.hpp"

namespace catena {

/// A kernel as a convolution. A matrix product is a 1×1 one, with B as the image and the lines of A as the filters.
struct Problem {
  enum class Operation : std::uint8_t {
    kProduct,
    kBinary,      ///< a channel is a word of signs
    kChannelSum,  ///< each filter reads only the channel of its own number
    kChannelMax,
  };
  Operation operation = Operation::kProduct;
  ConvShape shape;  ///< for the channel operations, with one group
  Size2 output;
  TensorSizes tensors;
  bool matrices = false;     ///< the image is the second operand, and a bias belongs to a pixel
  Index signs = 0;           ///< in a binary product's sum
  bool fixed_image = false;  ///< the image is a layer's weights, so packing it is one-time
  /// What lies beside the image is read in place of its padding. That spoils the outputs on the borders.
  bool skips_padding = false;
  /// Set if `output` is only every `step`th line and column, from `first`, of planes of the size `whole`.
  struct Part {
    Size2 whole;
    Size2 first{0, 0};
    Size2 step;
  };
  std::optional<Part> part;

  [[nodiscard]] bool channelwise() const { return operation >= Operation::kChannelSum; }
  [[nodiscard]] bool weighted() const { return operation != Operation::kChannelMax; }
  /// Outputs that a chip makes in each iteration.
  [[nodiscard]] Index sums() const { return operation == Operation::kProduct ? 2 * kColumns : kColumns; }
  [[nodiscard]] Index terms() const { return channelwise() ? shape.kernel.area() : shape.terms(); }
  [[nodiscard]] Index filters() const { return shape.filters / shape.groups; }
  [[nodiscard]] Index outputs() const { return shape.batch * shape.filters * output.area(); }
  /// Whether the array can read the input where it lies.
  [[nodiscard]] bool readable() const {
    return skips_padding || (shape.padded() == shape.image && output == shape.output() && signs == 0 && !part);
  }
  /// Whether one step along that input also leads from a line's last output to the next line's first.
  [[nodiscard]] bool lines_adjoin() const {
    return shape.stride.height * shape.image.width == shape.stride.width * output.width;
  }
  /// Whether each line of the filter reads what the next one read for the last line of output.
  [[nodiscard]] bool may_slide() const {
    return operation == Operation::kProduct && readable() && shape.kernel.height > 1 &&
           shape.stride.height == shape.dilation.height;
  }
};

/// The binary product takes this many words in this many rows, and its counts fit a byte for this many blocks.
inline constexpr Index kBlockWords = 6;
inline constexpr Index kBlockRows = 7;
inline constexpr Index kMostBlocks = 10;
/// A maximum takes this many rows for each tap.
inline constexpr Index kCompareRows = 5;

/// More than any plan can use, and yet few enough to count in bytes.
inline constexpr double kHugeFloats = 0x1p58;

/// How the array finds the input.
enum class InputLayout : std::uint8_t {
  kDirect,   ///< as it is
  kPadded,   ///< tile by tile, padded, with one copy for each phase of the stride
  kShifted,  ///< and one for each column of the filter, so that lines need no margin
  kPatches,  ///< one copy for each tap
};

/// An output's terms are cut into *passes* of one term a row, and a pass into *runs* that share a range of input. A
/// launch adds one pass to `ways` *pieces* of the image on each chip, for `filters` filters in each of the chip's sums.
struct Tiling {
  InputLayout layout = InputLayout::kDirect;
  Index images = 1;  ///< side by side in each line
  Size2 piece;       ///< whole lines, or part of one
  Index filters = 1;
  int filter_chips = 1;
  int pixel_chips = 1;
  int ways = 1;  ///< groups of a chip's columns, which have the same filters and a piece each
  Index run = 1;
  Index runs = 1;
  bool keep_input = false;  ///< a run's range holds its terms of all passes, and stays for all filters
  int row_sums = kColumns;  ///< that share the local memory of one row
  bool prefetch = false;
  bool post_drain = false;
  bool filters_outside = false;  ///< the loop over filters is outside that over the image
  /// Row reuse by `mapdist`. A run is one line of the filter, and a piece one line of output. For the next piece the
  /// program moves one run down the ring, so only each channel's last run needs a new line.
  bool slides = false;

  [[nodiscard]] Index depth() const { return run * runs; }
  [[nodiscard]] int chips() const { return filter_chips * pixel_chips; }
  /// The pieces in a launch.
  [[nodiscard]] Index pieces() const { return Index{pixel_chips} * ways; }
};

/// Chips take `ways` pieces in each round. They share their loop counts, so what is left at the end is cut into smaller
/// pieces, and a last one that is smaller still has a round of its own.
class Cut {
 public:
  struct Round {
    Index start;
    Index pieces;
    Index size;
  };

  Cut() = default;
  /// With `whole_pieces`, the last piece runs past the end and all have one size.
  Cut(Index total, Index size, Index ways, bool whole_pieces)
      : size_{size},
        ways_{ways},
        full_{total / (size * ways)},
        rest_{total % (size * ways)},
        last_size_{whole_pieces || rest_ == 0 ? size : divide_up(rest_, ways)} {
    if (whole_pieces) rest_ = divide_up(rest_, size) * size;
  }

  [[nodiscard]] Index size() const { return size_; }
  /// Stretches of `ways` full pieces.
  [[nodiscard]] Index tiles() const { return full_ + (rest_ > 0 ? 1 : 0); }
  [[nodiscard]] Index full_rounds() const { return full_; }
  [[nodiscard]] Index rounds() const { return tiles() + (rest_ % last_size_ > 0 ? 1 : 0); }
  [[nodiscard]] Round round(Index index) const {
    if (index < full_) return {index * size_ * ways_, ways_, size_};
    const Index start = full_ * size_ * ways_;
    const Index over = rest_ % last_size_;
    return index == full_ ? Round{start, rest_ / last_size_, last_size_} : Round{start + rest_ - over, 1, over};
  }

 private:
  Index size_ = 1;
  Index ways_ = 1;
  Index full_ = 1;
  Index rest_ = 0;
  Index last_size_ = 1;
};

/// Along one axis of packed input, tap t reads copy t % copies, `shift` × (t / copies) further on.
struct Phases {
  Index copies = 1;
  Index shift = 0;
  Index margin = 0;  ///< the last tap's shift
};

/// Whose weights are in local memory at a time.
enum class Residence : std::uint8_t { kLaunch, kTile, kAll };

/// A tiling of a problem, with all that follows from it. The problem must outlive it. Sizes are in floats.
struct Geometry : Tiling {
  Geometry(const Problem& of, const Tiling& tiling, const Machine& machine);

  /// Which of an output's terms a pass has at one place in its chain.
  [[nodiscard]] Index term(Index pass, Index place) const {
    return (place / stretch * passes + pass) * stretch + place % stretch;
  }
  /// Where a tap reads, from its channel's start.
  [[nodiscard]] Index tap_offset(Index tap) const;
  /// Where a term's plane begins, from the first's.
  [[nodiscard]] Index plane_offset(Index term) const {
    const Index plane = term / plane_terms;
    const Index height = problem.shape.kernel.height;
    return slides ? plane / height * plane_floats + plane % height * line_step : plane * plane_floats;
  }
  [[nodiscard]] bool fits_rows(const Machine& machine) const;
  [[nodiscard]] Index output_rows() const { return divide_up(problem.sums(), row_sums); }
  [[nodiscard]] Index output_ranges() const { return divide_up(problem.sums(), range_sums); }
  /// A maximum of several passes loads its own output.
  [[nodiscard]] bool reloads() const { return !problem.weighted() && passes > 1; }
  /// A range of input holds some taps of a tile's channels, and not whole channels.
  [[nodiscard]] bool taps_outside() const { return problem.channelwise() && layout == InputLayout::kPatches; }
  /// The biases of a launch. As many zeros follow them, for the later passes.
  [[nodiscard]] Index tile_biases() const { return problem.matrices ? tile.width : tile_filters; }
  [[nodiscard]] Index iterations() const { return filters * piece_floats; }
  [[nodiscard]] Index pixel_tiles() const { return problem.shape.batch / images * lines * cut.rounds(); }
  [[nodiscard]] Index parts() const { return problem.shape.groups * pixel_tiles() * filter_tiles; }
  [[nodiscard]] Index packed_input_floats() const;
  [[nodiscard]] Packing::Kind pack_kind() const;
  [[nodiscard]] Packing::Kind unpack_kind() const;

  const Problem& problem;
  Index passes = 1;
  Index stretch = 1;       ///< neighbouring terms in a pass, and so the step from one pass to the next
  Index way_sums = 1;      ///< the sums that share a piece on a chip
  Index tile_filters = 1;  ///< in a launch, over all chips
  Index filter_tiles = 1;
  bool split_lines = false;  ///< a piece is part of a line
  Index lines = 1;           ///< that are cut one by one
  Cut cut;
  Size2 tile;  ///< the pieces of a round together

  Phases down, across;
  Index pitch = 0;      ///< of one image's line of input
  Index line_step = 0;  ///< in the input, from one output line to the next
  Index pixel_step = 1;
  Index copy_floats = 0;
  Index plane_floats = 0;  ///< a *plane* is the least that a range holds: a channel, or one copy of the patches
  Index plane_terms = 1;
  Index channel_floats = 0;  ///< from one channel to the next
  Index channels = 0;        ///< in a tile of packed input, with those of zeros that fill the last pass
  Index input_length = 0;
  Index input_room = 0;

  bool flat = false;  ///< the inner loop runs over all lines of a piece, margins included
  bool direct_output = false;
  Index range_sums = 1;  ///< in a range of output: one, or all of a row if they adjoin
  Index output_pitch = 0;
  Index piece_floats = 0;
  Index output_room = 0;

  Index block_floats = 0;  ///< the weights of one launch
  Index weight_length = 0;
  Residence weight_residence = Residence::kLaunch;

  bool offsets_in_first_row = false;  ///< the input follows only the inner loop, and the weights only the outer
  bool relu_on_array = false;
  Index rows = 0;

 private:
  void lay_out_input(const Machine& machine);
  void choose_stretch();
  void lay_out_output(const Machine& machine);
  void size_input_range();
  void count_rows(const Machine& machine);
};

/// Runs any tiling that fits the machine.
std::unique_ptr<Plan> tiled_plan(const Geometry& geometry, const Machine& machine);

}  // namespace catena

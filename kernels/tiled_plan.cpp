#include <limits>

#include "kernels/tile_program.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

using Axis = Packing::Axis;

std::string describe_input(const Geometry& g) {
  if (g.layout == InputLayout::kDirect)
    return g.problem.skips_padding ? "read where it lies, without its padding" : "read where it lies";
  const Index copies = g.down.copies * g.across.copies;
  return fmt::format("packed tile by tile{}{}{}", g.pack_kind() == Packing::Kind::kSigns ? " as signs" : "",
                     copies > 1 ? fmt::format(", in {} shifted copies", copies) : "",
                     g.images > 1 ? fmt::format(", {} images side by side", g.images) : "");
}

std::string describe_part(const Problem& problem) {
  if (!problem.part) return "auto";
  const auto [whole, first, step] = *problem.part;
  const bool lines = step.height > 1;
  const auto axis = lines ? &Size2::height : &Size2::width;
  const std::string_view what = lines ? "line" : "column";
  if (problem.output.*axis == 1) return fmt::format("{} {} again, padded", what, first.*axis);
  return fmt::format("{}s {} and {} again, padded", what, first.*axis, first.*axis + step.*axis);
}

std::vector<std::string> describe_tiling(const Geometry& g) {
  const Problem& problem = g.problem;
  const std::string_view image = problem.matrices ? "B" : "input";
  const std::string_view filters = problem.matrices ? "lines of A" : problem.channelwise() ? "channels" : "filters";
  const auto bytes = [](Index floats) { return grouped(floats * kFloatBytes); };
  constexpr std::array kWeightsStay{"loaded for each launch", "loaded for all passes at once", "loaded once"};
  std::vector<std::string> lines{
      fmt::format("array: {} of an output's {} terms, in a program of {} rows; passes: {}; {} {} across the columns{}",
                  std::min(g.depth(), problem.terms()), grouped(problem.terms()), g.rows, grouped(g.passes), g.way_sums,
                  filters, g.ways > 1 ? fmt::format(", for {} pixels at once", g.ways) : ""),
      fmt::format("launch: {} iterations, for {}{}×{} outputs of {} {} on each chip", grouped(g.iterations()),
                  g.ways > 1 ? fmt::format("{} pieces of ", g.ways) : "", g.piece.height, g.piece.width * g.images,
                  g.filters * g.way_sums, filters),
      fmt::format("chips: {} over the {} × {} over {}", g.filter_chips, filters, g.pixel_chips,
                  problem.matrices ? "B" : "the input"),
      fmt::format("{}: {}; {} × {} bytes in local memory{}{}", image, describe_input(g), g.runs, bytes(g.input_length),
                  g.slides       ? fmt::format(", reused by mapdist {}", g.run)
                  : g.keep_input ? ", kept for all passes"
                                 : "",
                  g.prefetch ? ", prefetched under execution" : "")};
  if (problem.weighted()) {
    lines.push_back(fmt::format(
        "{}: packed; {} bytes in local memory, {}", problem.matrices ? "A" : "weights", bytes(g.weight_length),
        g.slides ? "loaded after each shift" : kWeightsStay[static_cast<int>(g.weight_residence)]));
  }
  lines.push_back(fmt::format("output: {}; {} × {} bytes in local memory, drained {}{}",
                              g.direct_output ? "written where it belongs" : "unpacked by the host", problem.sums(),
                              bytes(g.iterations()), g.post_drain ? "under execution" : "between launches",
                              !problem.shape.relu ? ""
                              : g.relu_on_array   ? "; ReLU on the array"
                                                  : "; ReLU while unpacking"));
  return lines;
}

class TiledPlan final : public Plan {
 public:
  TiledPlan(const Geometry& geometry, const Machine& machine)
      : problem_{geometry.problem},
        g_{problem_, geometry, machine},
        shape_{problem_.shape},
        tile_{build_tile_program(g_, machine)},
        input_{problem_.matrices ? Buffer::kSecond : Buffer::kFirst},
        weights_{problem_.matrices ? Buffer::kPackedFirst : Buffer::kPackedSecond},
        output_{g_.direct_output ? Buffer::kOutput : Buffer::kPackedOutput} {
    set_tensors(problem_.tensors);
    if (g_.layout != InputLayout::kDirect) pack_input();
    if (problem_.weighted()) pack_weights();
    if (shape_.bias) pack_biases();
    if (!g_.direct_output) unpack_output();
    if (g_.layout == InputLayout::kDirect && problem_.terms() % g_.depth() != 0)
      outline_.floats[Buffer::kZeros] = g_.input_length;
    outline_.overrun = g_.input_length;
    if (problem_.skips_padding) {
      outline_.underrun = shape_.pad.height * shape_.image.width + shape_.pad.width;
      outline_.overrun += problem_.output.height * g_.line_step + problem_.output.width * g_.pixel_step -
                          std::min(shape_.image.area(), problem_.output.height * g_.line_step);
    }
    outline_.program = tile_.program;
    outline_.loops = nest<Loop>({"group", shape_.groups}, {"image", shape_.batch / g_.images}, {"y", g_.lines},
                                {"piece", g_.cut.rounds(), true}, {"filters", g_.filter_tiles, true});
    outline_.part_loops = static_cast<int>(outline_.loops.size());
    outline_.loops.push_back({"pass", g_.passes, true});
    outline_.lanes = static_cast<int>(std::min<Index>(machine.lanes, parts()));
    outline_.drains_every_launch = g_.reloads();
    outline_.summary = fmt::format("{}: {} terms down the rows, {} {} across, {}×{} outputs a launch",
                                   describe_part(problem_), g_.depth(), g_.tile_filters,
                                   problem_.matrices        ? "lines"
                                   : problem_.channelwise() ? "channels"
                                                            : "filters",
                                   g_.tile.height, g_.tile.width * g_.images);
    outline_.details = describe_tiling(g_);
    for (Index tap = 0; tap < g_.plane_terms; ++tap) tap_offsets_.push_back(g_.tap_offset(tap));
  }

  void set_launch(std::span<const Index> at, const Addresses& addresses, Launch& launch) const override {
    const std::size_t pixels = g_.filters_outside ? 2 : 1;
    Step step{at[0], at[pixels], at[pixels + 1], g_.cut.round(at[pixels + 2]), at[g_.filters_outside ? 1 : 4], at[5]};
    for (int loop = 0; loop < outline_.part_loops; ++loop)
      step.part = step.part * outline_.loops[loop].count + at[loop];
    const Index floats = g_.piece_floats / g_.cut.size() * step.round.size;
    if (g_.flat || g_.piece.height == 1) {
      launch.set_loops(g_.filters, floats);
    } else {
      launch.set_loops(step.round.size, g_.piece.width);
    }
    if (tile_.output_length) launch.set(tile_.output_length, g_.filters * floats);
    if (tile_.keep) launch.set(tile_.keep, keep_value(problem_, step.pass == 0));
    set_inputs(step, addresses, launch);
    if (problem_.weighted()) set_weights(step, addresses, launch);
    set_chips(step, addresses[output_], launch);
  }

 private:
  struct Step {
    Index group;
    Index image;
    Index line;
    Cut::Round round;
    Index filter_tile;
    Index pass;
    Index part = 0;
  };

  /// The order of the loops over parts.
  template <class T>
  [[nodiscard]] std::vector<T> nest(const T& group, const T& image, const T& line, const T& piece,
                                    const T& filters) const {
    if (g_.filters_outside) return {group, filters, image, line, piece};
    return {group, image, line, piece, filters};
  }

  /// A binary product's channel is several elements of the tensor.
  [[nodiscard]] Index signs() const { return problem_.signs > 0 ? kSignsPerWord : 1; }

  void add_packed(Packing packing, int channel) {
    packing.kind = g_.pack_kind();
    if (problem_.signs > 0) packing.axes.push_back({kSignsPerWord, channel});
    add(std::move(packing));
  }

  void pack_input() {
    enum { kGroup, kImage, kChannel, kY, kX };
    const Index channels = problem_.signs > 0 ? problem_.signs : shape_.channels / shape_.groups;
    const Index plane = shape_.image.area();
    const Index inner = g_.taps_outside() ? g_.tile_filters : 1;
    const Size2 stride = shape_.stride;
    const Buffer tensor = std::exchange(input_, problem_.matrices ? Buffer::kPackedSecond : Buffer::kPackedFirst);
    add_packed({.tensor = tensor,
                .packed = input_,
                .coordinates = {{shape_.groups, channels * plane},
                                {shape_.batch, shape_.channels * plane},
                                {channels, plane},
                                {shape_.image.height, shape_.image.width, -shape_.pad.height},
                                {shape_.image.width, 1, -shape_.pad.width}},
                .axes = {{shape_.groups, kGroup},
                         {shape_.batch / g_.images, kImage, g_.images},
                         {g_.lines, kY, stride.height},
                         g_.split_lines ? Axis{g_.cut.tiles(), kX, g_.tile.width * stride.width}
                                        : Axis{g_.cut.tiles(), kY, g_.tile.height * stride.height},
                         {g_.channels / inner, kChannel, inner * signs()},
                         {g_.down.copies, kY, shape_.dilation.height},
                         {g_.across.copies, kX, shape_.dilation.width},
                         {inner, kChannel},
                         {g_.tile.height + g_.down.margin, kY, stride.height},
                         {g_.images, kImage},
                         {g_.pitch, kX, stride.width}},
                .once = problem_.fixed_image,
                .padding = problem_.weighted() ? 0 : -std::numeric_limits<float>::infinity()},
               kChannel);
  }

  /// The filters of a tile as the array reads them. Each sum takes neighbouring filters, so that its outputs adjoin.
  void add_filter_axes(Packing& packing, int filter) const {
    packing.axes.insert(
        packing.axes.end(),
        {{g_.filter_chips, filter, g_.way_sums * g_.filters}, {g_.filters, filter}, {g_.way_sums, filter, g_.filters}});
  }

  /// A mean has no weight tensor: all its weights are padding.
  void pack_weights() {
    enum { kGroup, kFilter, kTerm };
    const bool mean = problem_.tensors.second == 0;
    const Index terms = problem_.signs > 0 ? problem_.signs : problem_.terms();
    Packing packing{.tensor = problem_.matrices ? Buffer::kFirst : Buffer::kSecond,
                    .packed = weights_,
                    .coordinates = {{shape_.groups, problem_.filters() * terms},
                                    {mean ? 0 : problem_.filters(), terms},
                                    {terms, 1}},
                    .axes = {{shape_.groups, kGroup},
                             {g_.filter_tiles, kFilter, g_.tile_filters},
                             {g_.passes, kTerm, g_.term(1, 0) * signs()},
                             {g_.depth() / g_.stretch, kTerm, g_.term(0, g_.stretch) * signs()},
                             {g_.stretch, kTerm, signs()}},
                    .once = !problem_.matrices,
                    .padding = mean ? 1 / static_cast<float>(terms) : 0};
    add_filter_axes(packing, kFilter);
    add_packed(std::move(packing), kTerm);
  }

  /// Each tile's biases are followed by zeros for the later passes.
  void pack_biases() {
    enum { kGroup, kFilter, kPass };
    if (problem_.matrices) {
      return add(
          {.tensor = Buffer::kBias,
           .packed = Buffer::kPackedBias,
           .coordinates = {{problem_.output.width, 1}, {1, 0}},
           .axes = {{divide_up(problem_.output.width, g_.tile.width), 0, g_.tile.width}, {2, 1}, {g_.tile.width, 0}},
           .once = true});
    }
    Packing packing{.tensor = Buffer::kBias,
                    .packed = Buffer::kPackedBias,
                    .coordinates = {{shape_.groups, problem_.filters()}, {problem_.filters(), 1}, {1, 0}},
                    .axes = {{shape_.groups, kGroup}, {g_.filter_tiles, kFilter, g_.tile_filters}, {2, kPass}},
                    .once = true};
    add_filter_axes(packing, kFilter);
    add(std::move(packing));
  }

  /// Sums whose packed outputs adjoin. A post-drained range is followed by the next part's, so that they do not
  /// collide.
  [[nodiscard]] Index adjoining_sums() const { return g_.post_drain ? g_.range_sums : g_.way_sums; }

  void unpack_output() {
    enum { kGroup, kImage, kFilter, kY, kX };
    const auto [output, first, step] = problem_.part.value_or(Problem::Part{problem_.output});
    const int cut = g_.split_lines ? kX : kY;
    std::vector<Axis> axes =
        nest<Axis>({shape_.groups, kGroup}, {shape_.batch / g_.images, kImage, g_.images}, {g_.lines, kY},
                   {g_.cut.rounds(), cut, tile_size()}, {g_.filter_tiles, kFilter, g_.tile_filters});
    axes.insert(axes.begin(),
                {{g_.pieces(), cut, g_.cut.size()},
                 {g_.filter_chips * g_.way_sums / adjoining_sums(), kFilter, adjoining_sums() * g_.filters}});
    axes.insert(
        axes.end(),
        {{adjoining_sums() * g_.filters, kFilter}, {g_.piece.height, kY}, {g_.images, kImage}, {g_.output_pitch, kX}});
    for (Axis& axis : axes) axis.step *= axis.coordinate == kY ? step.height : axis.coordinate == kX ? step.width : 1;
    add({Buffer::kOutput,
         Buffer::kPackedOutput,
         {{shape_.groups, problem_.filters() * output.area()},
          {shape_.batch, shape_.filters * output.area()},
          {problem_.filters(), output.area()},
          {output.height, output.width, first.height},
          {output.width, 1, first.width}},
         std::move(axes),
         g_.unpack_kind()});
  }

  /// Along the cut: the outputs in a tile, and the floats from one output's input to the next one's.
  [[nodiscard]] Index tile_size() const { return g_.cut.size() * g_.pieces(); }
  [[nodiscard]] Index input_step() const { return g_.split_lines ? g_.pixel_step : g_.line_step; }

  /// Where the input of a round's tile begins.
  [[nodiscard]] Index input_corner(const Step& step) const {
    const Index tile = step.round.start / tile_size();
    const Index channel =
        g_.layout == InputLayout::kDirect ? g_.plane_floats : g_.copy_floats * g_.down.copies * g_.across.copies;
    const Index channels = problem_.channelwise() ? step.filter_tile * g_.tile_filters * channel : 0;
    if (g_.layout == InputLayout::kDirect) {
      return (step.image * shape_.groups + step.group) * (shape_.channels / shape_.groups) * g_.plane_floats +
             channels + step.line * g_.line_step + tile * tile_size() * input_step() - outline_.underrun;
    }
    const Index before =
        ((step.group * (shape_.batch / g_.images) + step.image) * g_.lines + step.line) * g_.cut.tiles() + tile;
    return before * g_.channels * channel + channels;
  }

  /// From a chip's first piece of input to that of `way`. An idle way repeats the first.
  [[nodiscard]] Index way_offset(const Step& step, Index way) const {
    return way < step.round.pieces ? way * step.round.size * input_step() : 0;
  }

  /// Rows that a last, short pass leaves over multiply zeros by zeros, so that no infinity can make them NaN.
  void set_inputs(const Step& step, const Addresses& addresses, Launch& launch) const {
    const Address corner = addresses[input_] + input_corner(step) * kFloatBytes;
    const auto plane = [&](Index term) {
      if (g_.layout == InputLayout::kDirect && term >= problem_.terms()) return addresses[Buffer::kZeros];
      return corner + g_.plane_offset(term) * kFloatBytes;
    };
    for (Index run = 0; run < g_.runs; ++run)
      launch.set(tile_.input_tops[run], plane(g_.term(g_.keep_input ? 0 : step.pass, run * g_.run)));
    for (const auto& [base, offset, place, way] : tile_.taps) {
      const Index term = g_.term(step.pass, place);
      launch.set(base,
                 plane(term) + (tap_offsets_[term % g_.plane_terms] + offset + way_offset(step, way)) * kFloatBytes);
    }
  }

  void set_weights(const Step& step, const Addresses& addresses, Launch& launch) const {
    const Index tile = step.group * g_.filter_tiles + step.filter_tile;
    const Index block = (tile * g_.passes + step.pass) * g_.block_floats;
    launch.set(tile_.weight_top, addresses[weights_] + block / g_.weight_length * g_.weight_length * kFloatBytes);
    for (const TileProgram::Base& base : tile_.weights)
      launch.set(base.value, addresses[weights_] + (block + base.offset) * kFloatBytes);
    if (shape_.bias) {
      const Index pixel_tile = g_.split_lines ? step.round.start / tile_size() : 0;
      const Address top =
          addresses[Buffer::kPackedBias] + (problem_.matrices ? pixel_tile : tile) * 2 * g_.tile_biases() * kFloatBytes;
      launch.set(tile_.bias_top, top);
      for (const TileProgram::Base& base : tile_.biases)
        launch.set(
            base.value,
            top + ((step.pass == 0 ? 0 : g_.tile_biases()) + base.offset + way_offset(step, base.way)) * kFloatBytes);
    }
    if (tile_.sign_base) {
      const auto bits = std::bit_cast<Word>(0x1p23F + static_cast<float>(step.pass == 0 ? problem_.signs : 0));
      launch.set(tile_.sign_base, join({bits, bits}));
    }
  }

  /// Where a piece's outputs lie for one of the sums, counted over all the chips that share the piece.
  [[nodiscard]] Index output_offset(const Step& step, Index piece, Index sum) const {
    if (!g_.direct_output) {
      const Index together = adjoining_sums();
      return (((piece * g_.filter_chips * g_.way_sums + sum) / together * g_.parts() + step.part) * together +
              sum % together) *
             g_.iterations();
    }
    const Index filter = (step.image * shape_.groups + step.group) * problem_.filters() +
                         step.filter_tile * g_.tile_filters + sum * g_.filters;
    return filter * problem_.output.area() + step.line * problem_.output.width +
           (step.round.start + piece * step.round.size) * (g_.split_lines ? 1 : g_.output_pitch);
  }

  /// A range without a filter or a piece keeps a top of 0, which suppresses its drain.
  void set_chips(const Step& step, Address output, Launch& launch) const {
    const Index sums = g_.way_sums;
    const Index origin = output_offset(step, 0, 0);
    for (Index sum = 0; sum < problem_.sums(); ++sum)
      launch.set(tile_.output_bases[sum], output + output_offset(step, sum / sums, sum % sums) * kFloatBytes);
    for (int chip = 0; chip < g_.chips(); ++chip) {
      const Index piece = Index{chip} / g_.filter_chips * g_.ways;
      const Index first_sum = chip % g_.filter_chips * sums;
      const bool has_piece = piece < step.round.pieces;
      const Index filter = first_sum * g_.filters;
      const Index input = (step.round.start % tile_size() + (has_piece ? piece : 0) * step.round.size) * input_step() +
                          (problem_.channelwise() ? filter * g_.channel_floats : 0);
      const std::uint64_t weights = offsets(filter * kFloatBytes, 0);
      tile_.position.set(
          launch, offsets(input * kFloatBytes, (output_offset(step, piece, first_sum) - origin) * kFloatBytes), chip);
      tile_.line.set(launch, g_.offsets_in_first_row ? weights : 0, chip);
      if (tile_.filter.start) tile_.filter.set(launch, weights, chip);
      for (Index range = 0; range < g_.output_ranges(); ++range) {
        const Index sum = first_sum + range * g_.range_sums % sums;
        const Index own = piece + range * g_.range_sums / sums;
        const bool used =
            own < step.round.pieces && step.filter_tile * g_.tile_filters + sum * g_.filters < problem_.filters();
        const Address top = output + output_offset(step, own, sum) * kFloatBytes;
        if (used || g_.reloads()) launch.set(tile_.output_tops[range], top, chip);
        if (g_.reloads()) launch.set(tile_.reload_tops[range], top, chip);
      }
    }
  }

  const Problem problem_;
  const Geometry g_;
  const ConvShape& shape_;
  const TileProgram tile_;
  Buffer input_;  ///< each as the array reads or writes it
  Buffer weights_;
  Buffer output_;
  std::vector<Index> tap_offsets_;
};

}  // namespace

std::unique_ptr<Plan> tiled_plan(const Geometry& geometry, const Machine& machine) {
  return std::make_unique<TiledPlan>(geometry, machine);
}

}  // namespace catena

#include "kernels/tiling.hpp"

#include <algorithm>
#include <numeric>

namespace catena {
namespace {

using Operation = Problem::Operation;

Phases phases_of(Index taps, Index stride, Index dilation, bool copy_each) {
  if (copy_each || taps == 1) return {taps};
  const Index common = std::gcd(stride, dilation);
  const Index copies = std::min(taps, stride / common);
  return {copies, dilation / common, (taps - 1) / copies * (dilation / common)};
}

}  // namespace

Geometry::Geometry(const Problem& of, const Tiling& tiling, const Machine& machine)
    : Tiling{tiling},
      problem{of},
      passes{divide_up(of.terms(), depth())},
      stretch{keep_input ? run : depth()},
      way_sums{of.sums() / ways},
      tile_filters{way_sums * filter_chips * filters},
      filter_tiles{divide_up(of.filters(), tile_filters)},
      split_lines{piece.width < of.output.width},
      lines{split_lines ? of.output.height : 1},
      tile{split_lines ? Size2{1, piece.width * pieces()} : Size2{piece.height * pieces(), piece.width}},
      block_floats{of.weighted() ? depth() * tile_filters : 0} {
  lay_out_input(machine);
  count_rows(machine);
  lay_out_output(machine);
  size_input_range();
  const Index room = memory_floats(machine, 2);
  const Index tiles = problem.shape.groups * filter_tiles;
  weight_length = block_floats;
  if (block_floats * passes > room) return;
  weight_residence = block_floats * passes * tiles <= room ? Residence::kAll : Residence::kTile;
  weight_length *= passes * (weight_residence == Residence::kAll ? tiles : 1);
}

void Geometry::lay_out_input(const Machine& machine) {
  const ConvShape& shape = problem.shape;
  input_room = memory_floats(machine, prefetch ? 1 : 2);
  plane_terms = slides ? shape.kernel.width : shape.kernel.area();
  if (layout == InputLayout::kDirect) {
    pitch = shape.image.width;
    line_step = shape.stride.height * pitch;
    pixel_step = shape.stride.width;
    channel_floats = plane_floats = shape.image.area();
    flat = !split_lines && problem.lines_adjoin();
    if (prefetch && passes > 1 && !keep_input && run % plane_terms == 0) choose_stretch();
    return;
  }
  down = phases_of(shape.kernel.height, shape.stride.height, shape.dilation.height, layout == InputLayout::kPatches);
  across = phases_of(shape.kernel.width, shape.stride.width, shape.dilation.width, layout >= InputLayout::kShifted);
  pitch = tile.width + across.margin;
  // The zeros after one line are also those before the next.
  if (!split_lines && shape.stride.width == 1 && problem.weighted())
    pitch -= std::min({shape.pad.width, shape.pad_after().width, across.margin});
  line_step = images * pitch;
  copy_floats = (tile.height + down.margin) * line_step;
  channel_floats = plane_floats = copy_floats * down.copies * across.copies;
  if (layout == InputLayout::kPatches) {
    plane_floats = copy_floats * (taps_outside() ? tile_filters : 1);
    plane_terms = 1;
  }
  if (taps_outside()) channel_floats = copy_floats;
  channels = taps_outside()          ? filter_tiles * tile_filters
             : problem.channelwise() ? shape.channels
                                     : divide_up(passes * depth(), shape.kernel.area());
  flat = !split_lines && (filters > 1 || images > 1 || pitch == piece.width);
}

/// A range and the next pass's must not collide in local memory, where only their distance modulo its size counts.
void Geometry::choose_stretch() {
  const Index period = 2 * input_room;
  input_room = 0;
  for (Index together = runs; together >= 1; --together) {
    if (runs % together != 0) continue;
    const Index apart = together * run / plane_terms * plane_floats;
    const Index room = apart <= period / 2 ? period / 2 : std::min(apart % period, period - apart % period);
    if (room <= input_room) continue;
    input_room = room;
    stretch = together * run;
  }
}

void Geometry::count_rows(const Machine& machine) {
  offsets_in_first_row = !problem.channelwise() && (flat || piece.height == 1);
  rows = (offsets_in_first_row ? 1 : 2) + (slides ? 1 : 0) + output_rows();
  const Index bias = problem.shape.bias ? 1 : 0;
  switch (problem.operation) {
    case Operation::kBinary: rows += 1 + depth() / kBlockWords * kBlockRows + 4 + bias; break;
    case Operation::kChannelMax: rows += kCompareRows * depth() + (passes > 1 ? 2 : -2); break;
    default: rows += bias + depth() + 1;
  }
  // A sum of several passes is complete only in its store cell, where no ALU is left to test its sign.
  relu_on_array = problem.shape.relu && passes == 1 && rows + 2 <= machine.units;
  if (relu_on_array) rows += 2;
}

void Geometry::lay_out_output(const Machine& machine) {
  const Size2 output = problem.output;
  output_pitch = flat && layout != InputLayout::kDirect ? pitch : piece.width;
  piece_floats = piece.height * images * output_pitch;
  const bool whole = piece == output && pieces() == 1;
  const bool contiguous =
      images == 1 && output_pitch == piece.width && (filters == 1 || (whole && problem.filters() % filters == 0));
  direct_output = contiguous && problem.shape.relu == relu_on_array && !reloads() && !problem.part;
  const bool adjoin = direct_output ? whole && problem.filters() % (way_sums * filters) == 0
                                    : !reloads() && (ways == 1 || way_sums % row_sums == 0);
  range_sums = adjoin ? row_sums : 1;
  // Three ranges in a row would each get a quarter.
  const Index room = adjoin ? std::min(memory_floats(machine, kColumns), kLongestRange) / row_sums
                            : memory_floats(machine, row_sums == 2 ? 2 : 1);
  output_room = room / (post_drain ? 2 : 1);
  const auto axis = split_lines ? &Size2::width : &Size2::height;
  cut = {output.*axis, piece.*axis, pieces(), !direct_output};
}

void Geometry::size_input_range() {
  const Index last_plane =
      layout == InputLayout::kDirect
          ? (tile.height - 1) * line_step + (tile.width - 1) * pixel_step + tap_offset(plane_terms - 1) + 1
          : plane_floats + across.margin;
  // A range may begin inside a plane.
  const Index held = run * (keep_input ? passes : 1);
  const Index planes = problem.channelwise() && !taps_outside()
                           ? tile_filters
                           : divide_up(plane_terms - std::gcd(held, plane_terms) + held, plane_terms);
  input_length = (planes - 1) * plane_floats + last_plane;
}

/// The left half of the ring's last row carries row 0's constants, so it cannot take loads.
bool Geometry::fits_rows(const Machine& machine) const {
  const bool no_loads_on_the_left = passes == 1 || reloads() || (range_sums > 1 && row_sums < kColumns && !post_drain);
  return rows + (no_loads_on_the_left ? 0 : 1) <= machine.units;
}

Index Geometry::tap_offset(Index tap) const {
  const ConvShape& shape = problem.shape;
  const Index y = tap / shape.kernel.width;
  const Index x = tap % shape.kernel.width;
  if (layout == InputLayout::kDirect) return y * shape.dilation.height * pitch + x * shape.dilation.width;
  return (y % down.copies * across.copies + x % across.copies) * copy_floats +
         y / down.copies * down.shift * line_step + x / across.copies * across.shift;
}

Index Geometry::packed_input_floats() const {
  const Index slices = problem.shape.groups * (problem.shape.batch / images);
  // In floating point, since a tiling that the search rejects may overflow.
  const double floats = static_cast<double>(slices * lines) * static_cast<double>(cut.tiles()) *
                        static_cast<double>(channels) * static_cast<double>(copy_floats) *
                        static_cast<double>(down.copies * across.copies);
  return static_cast<Index>(std::min(floats, kHugeFloats));
}

Packing::Kind Geometry::pack_kind() const {
  return problem.operation == Operation::kBinary ? Packing::Kind::kSigns : Packing::Kind::kPack;
}

Packing::Kind Geometry::unpack_kind() const {
  return problem.shape.relu && !relu_on_array ? Packing::Kind::kUnpackRelu : Packing::Kind::kUnpack;
}

}  // namespace catena

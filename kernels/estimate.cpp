#include "kernels/estimate.hpp"

#include <algorithm>

#include "sim/checks/range_checks.hpp"

namespace catena {
namespace {

using Direction = Transfer::Direction;

constexpr std::uint64_t kWarm = 2;
/// The loop counts, and the counters' steps and the like.
constexpr int kFixedWords = 8;

/// A tiling whose packed copies outgrow this many times the tensors, plus this many floats, is a last resort.
constexpr double kMostCopies = 1.5;
constexpr double kSpareFloats = 1 << 23;
constexpr double kLastResort = 4;

double real(Index count) { return static_cast<double>(count); }

HostCounts estimate_counts(const Geometry& g, Index output_ranges) {
  const Problem& problem = g.problem;
  const auto depth = static_cast<int>(g.depth());
  const auto runs = static_cast<int>(g.runs);
  const int outputs = static_cast<int>(output_ranges) * g.chips();
  const int reloads = g.reloads() ? outputs : 0;
  const int bias = problem.shape.bias ? 1 : 0;
  const int halves = problem.weighted() ? 2 : 1;
  const int weight_cells = !problem.weighted() ? 0 : g.ways > 1 ? 1 : 2;
  const int cells = weight_cells + (problem.channelwise() || g.ways == kColumns ? 2 : g.prefetch ? g.ways : 1);
  return {.register_words = cells * depth + 2 * g.chips() + static_cast<int>(problem.sums()) + kFixedWords,
          .range_words = halves * depth + outputs + reloads + bias,
          .load_descriptors = runs + halves - 1 + bias + reloads,
          .drain_descriptors = g.post_drain ? 0 : outputs,
          .overlap_descriptors = (g.prefetch ? runs : 0) + (g.post_drain ? outputs : 0)};
}

double least_iterations(const Geometry& g) {
  const Problem& problem = g.problem;
  return real(problem.shape.batch * problem.shape.groups * problem.output.area()) * real(g.filter_tiles) *
         real(g.passes) / real(g.pieces());
}

bool wastes_memory(const Geometry& g) {
  const TensorSizes& tensors = g.problem.tensors;
  const double output = g.direct_output ? 0 : real(g.parts()) * real(g.problem.sums() * g.chips() * g.iterations());
  return real(g.packed_input_floats()) + output >
         kMostCopies * real(tensors.first + tensors.second + tensors.output) + kSpareFloats;
}

/// How often a run's range of input changes.
double input_loads(const Geometry& g) {
  const bool stays = g.passes == 1 || g.keep_input || (g.problem.channelwise() && !g.taps_outside());
  const bool shared = stays && !g.problem.channelwise() && (!g.filters_outside || g.pixel_tiles() == 1);
  return real(g.parts()) / real(shared ? g.filter_tiles : 1) * real(stays ? 1 : g.passes);
}

double weight_loads(const Geometry& g) {
  if (g.slides && g.weight_residence == Residence::kAll) return real(g.pixel_tiles());
  if (g.weight_residence == Residence::kAll) return 1;
  if (g.weight_residence == Residence::kLaunch && g.passes > 1) return real(g.parts()) * real(g.passes);
  return real(g.parts()) / real(g.filters_outside || g.filter_tiles == 1 ? g.pixel_tiles() : 1);
}

}  // namespace

Estimator::Estimator(const Machine& machine) : machine_{machine} {
  const double bare = overhead(kWarm, 0, 0).blocking;
  per_load_ = overhead(kWarm, 1, 0).blocking - bare;
  per_drain_ = overhead(kWarm, 0, 1).blocking - bare;
}

Estimator::Overhead Estimator::overhead(std::uint64_t age, std::size_t loads, std::size_t drains) {
  script_.clear();
  add_launch(script_, machine_, launch_,
             {.age = age, .drains = std::vector<Transfer>(drains), .loads = std::vector<Transfer>(loads)});
  Overhead sum;
  bool running = false;
  for (const Step& step : script_) {
    running = running || step.action == Step::Action::kStart;
    if (step.action == Step::Action::kWork) (running ? sum.overlapped : sum.blocking) += step.cycles;
  }
  return sum;
}

void Estimator::prepare(const Geometry& geometry, Index output_ranges) {
  program_->chips = geometry.chips();
  program_->rows = static_cast<int>(geometry.rows);
  const HostCounts counts = estimate_counts(geometry, output_ranges);
  if (std::exchange(program_->counts, counts) == counts) return;
  cold_ = overhead(0, 0, 0);
  warm_ = overhead(kWarm, 0, 0);
}

double Estimator::least_work(const Geometry& g) const {
  const Problem& problem = g.problem;
  const double copies = real(g.down.copies * g.across.copies);
  const auto packed = static_cast<Index>(
      std::min(real(problem.shape.batch * problem.shape.channels * problem.output.area()) * copies, kHugeFloats));
  return kCyclesPerIteration * least_iterations(g) / machine_.lanes + packing(g, packed, g.images > 1);
}

double Estimator::least_cycles(const Geometry& g, Index most_filters) {
  prepare(g, g.output_rows());
  const Problem& problem = g.problem;
  // A launch is as long as the output's room allows, or else the input's and the weights'.
  const Index pixel = g.layout == InputLayout::kDirect ? 1 : std::max<Index>(g.input_length / g.copy_floats - 1, 1);
  const Index pixels = std::min(g.images * problem.output.area(), g.input_room / pixel);
  const Index room = memory_floats(machine_, kColumns) / g.row_sums / (g.post_drain ? 2 : 1);
  const double launches = least_iterations(g) / real(std::clamp<Index>(pixels * most_filters, 1, room));
  const double drains = g.post_drain ? 0 : transfer(Direction::kDrain, problem.outputs());
  const Index input = problem.shape.batch * problem.shape.channels * problem.output.area();
  const double loads = g.prefetch ? 0 : transfer(Direction::kLoad, std::min(input, problem.shape.input_size()));
  return least_work(g) + cold_.blocking - warm_.blocking +
         (launches * (warm_.blocking + execution_cycles(*program_, 0)) + drains + loads) / machine_.lanes;
}

double Estimator::transfer(Direction direction, Index floats) const {
  return transfer_cycles(machine_, program_->chips, {direction, 0, {0, static_cast<Address>(floats * kFloatBytes)}});
}

/// Looks at the usual step from one range to the next. The Sequencer copes with the rest.
bool Estimator::collides(const Geometry& g) const {
  const auto collide = [](Index size, Index apart, Index room) { return buffers_collide(size, apart, 2 * room); };
  const Index half = memory_floats(machine_, 1);
  if (g.prefetch && g.passes > 1 && !g.keep_input &&
      (collide(g.input_length, g.stretch / g.plane_terms * g.plane_floats, half) ||
       collide(g.input_length, divide_up(g.stretch, g.plane_terms) * g.plane_floats, half))) {
    return true;
  }
  if (!g.post_drain || !g.direct_output) return false;
  const Index plane = g.problem.output.area();
  const bool next_filters = g.filter_tiles > 1 && (!g.filters_outside || g.pixel_tiles() == 1);
  const Index next_pixels = g.lines * g.cut.rounds() > 1 ? g.tile.area() : g.problem.shape.filters * plane;
  return collide(g.range_sums * g.iterations(), next_filters ? g.tile_filters * plane : next_pixels,
                 g.range_sums * g.output_room);
}

double Estimator::packing(const Geometry& g, Index packed_input, bool unpacks) const {
  const Problem& problem = g.problem;
  const TensorSizes& tensors = problem.tensors;
  const auto cost = [&](Packing::Kind kind, Index tensor, Index packed) {
    return host_cycles(machine_, packing_work(kind, tensor, packed));
  };
  double cycles = unpacks ? cost(g.unpack_kind(), tensors.output, problem.outputs()) : 0;
  if (g.layout != InputLayout::kDirect && !problem.fixed_image)
    cycles += cost(g.pack_kind(), problem.matrices ? tensors.second : tensors.first, packed_input);
  if (problem.matrices) cycles += cost(g.pack_kind(), tensors.first, g.filter_tiles * g.passes * g.block_floats);
  return cycles;
}

std::optional<double> Estimator::cycles(const Geometry& g) {
  if (!g.fits_rows(machine_) || g.input_length > g.input_room || g.iterations() > g.output_room ||
      std::max(g.block_floats, 2 * g.tile_filters) > memory_floats(machine_, 2) || collides(g)) {
    return {};
  }
  prepare(g, g.output_ranges());
  const double parts = real(g.parts());
  const double passes = real(g.passes);
  // The mean round, since the last may be short or leave chips idle.
  const double rounds = real(g.cut.rounds());
  double pieces = real(g.cut.full_rounds() * g.pieces()) / rounds;
  double length = real(g.cut.full_rounds()) / rounds;
  double short_rounds = 0;
  for (Index index = g.cut.full_rounds(); index < g.cut.rounds(); ++index) {
    const Cut::Round round = g.cut.round(index);
    const double size = real(round.size) / real(g.cut.size());
    pieces += real(round.pieces) * size / rounds;
    length += size / rounds;
    short_rounds += size < 1 ? 1 : 0;
  }
  const double execution = execution_cycles(*program_, static_cast<std::uint64_t>(real(g.iterations()) * length));
  const double sums = pieces * real(divide_up(g.problem.filters(), g.filters)) / real(g.filter_tiles);
  const double ranges = sums / real(g.range_sums);
  const double drain = ranges * transfer(Direction::kDrain, g.range_sums * g.iterations());
  const double runs = real(g.slides ? g.runs / g.problem.shape.kernel.height : g.runs);
  const double input = runs * transfer(Direction::kLoad, g.input_length);
  const double inputs = input_loads(g) / parts;

  // One part. Its first pass post-drains the part before.
  const double prefetch = g.prefetch ? input : 0;
  const double first = warm_.overlapped + (g.post_drain ? drain : 0);
  const auto running = [&](double hidden, double share) {
    return share * std::max(execution, hidden + prefetch) + (1 - share) * std::max(execution, hidden);
  };
  double part = passes * warm_.blocking + running(first, inputs / passes) +
                (passes - 1) * running(warm_.overlapped, inputs / passes);
  if (!g.prefetch) part += inputs * (input + runs * per_load_);
  part += weight_loads(g) / parts * (transfer(Direction::kLoad, g.weight_length) + per_load_);
  const bool drains_each_pass = machine_.driver == 2023 || !g.problem.weighted();
  if (!g.post_drain) part += (drains_each_pass ? passes : 1) * (drain + ranges * per_drain_);
  // Ranges of two lengths cannot overlap, so the drains before and after a short round block.
  const double repeats = real(g.parts() / g.cut.rounds() / (g.filters_outside ? 1 : g.filter_tiles));
  if (g.post_drain && short_rounds > 0)
    part += (short_rounds + 1 - 1 / repeats) * (drain + ranges * per_drain_) /
            real(g.cut.rounds() * (g.filters_outside ? 1 : g.filter_tiles));

  const double ends = cold_.blocking - warm_.blocking + prefetch + (g.post_drain ? drain : 0);
  const double total =
      packing(g, g.packed_input_floats(), !g.direct_output) + ends + part * real(divide_up(g.parts(), machine_.lanes));
  return wastes_memory(g) ? kLastResort * total : total;
}

}  // namespace catena

#include "kernels/search.hpp"

#include <algorithm>

#include "kernels/estimate.hpp"

namespace catena {
namespace {

using Operation = Problem::Operation;

constexpr std::size_t kFinalists = 4;
/// How far behind the best estimate a finalist may be.
constexpr double kNearEnough = 1.1;
/// With more groups of filters than this, one idle group matters little.
constexpr Index kFewGroups = 16;
/// How far to look for a size that divides evenly.
constexpr Index kDivisorTries = 32;

template <class T>
std::vector<T> distinct(std::vector<T> values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// The largest divisor of `total` that is at most `most`, or 1 if none is near.
Index divisor_below(Index total, Index most) {
  for (Index size = std::min(total, most), tries = 0; size > 1 && tries < 2 * kDivisorTries; --size, ++tries) {
    if (total % size == 0) return size;
  }
  return 1;
}

/// Each choice is made by one function, which calls the next for each value that it tries.
class Search {
 public:
  Search(const Problem& problem, const Machine& machine, double limit)
      : problem_{problem}, machine_{machine}, limit_{limit}, estimator_{machine} {}

  std::vector<Tiling> run() {
    choose_split(1);
    // Several ways keep the columns busy where filters are few, and need fewer planes in local memory.
    if (problem_.channelwise()) choose_split(kColumns);
    for (const int ways : {2, kColumns}) {
      const Index groups = divide_up(problem_.filters(), problem_.sums() / ways);
      if (problem_.operation == Operation::kProduct && groups % 2 == 1 && groups < kFewGroups) choose_split(ways);
    }
    if (problem_.may_slide()) choose_sliding();
    std::vector<Tiling> tilings;
    tilings.reserve(best_.size());
    for (const auto& [cycles, tiling] : best_) tilings.push_back(tiling);
    return tilings;
  }

 private:
  /// The layout and the split over chips are improved in turn. All other choices are tried for each.
  void choose_split(int ways) {
    tiling_.ways = ways;
    const auto splits = chip_splits();
    const auto resume = [&](std::pair<int, int> split) {
      if (!best_.empty()) tiling_ = best_.front().second;
      tiling_.ways = ways;
      std::tie(tiling_.filter_chips, tiling_.pixel_chips) = split;
    };
    resume(splits.front());
    choose_layout();
    for (const auto& split : std::span{splits}.subspan(1)) {
      resume(split);
      // Until something fits, no layout is the best.
      best_.empty() ? choose_layout() : choose_output();
    }
    if (best_.empty() || best_.front().second.ways != ways) return;
    tiling_ = best_.front().second;
    if (std::pair{tiling_.filter_chips, tiling_.pixel_chips} != splits.front()) choose_layout();
  }

  /// It can win where local memory holds few lines, since each of those would otherwise cross the link several times.
  void choose_sliding() {
    const Index run = problem_.shape.kernel.width;
    const Index groups = divide_up(problem_.filters(), problem_.sums());
    const auto chips = static_cast<int>(balanced(groups, machine_.chips));
    tiling_ = {.piece = {1, problem_.output.width},
               .filter_chips = chips,
               .run = run,
               .runs = problem_.terms() / run,
               .slides = true};
    for (const int row_sums : {4, 2}) {
      tiling_.row_sums = row_sums;
      for (tiling_.filters = divide_up(groups, chips); tiling_.filters >= 1; tiling_.filters /= 2) consider(geometry());
    }
  }

  [[nodiscard]] Index way_sums() const { return problem_.sums() / tiling_.ways; }
  [[nodiscard]] double cycles_to_beat() const { return best_.empty() ? limit_ : std::min(limit_, best_.front().first); }
  [[nodiscard]] Geometry geometry() const { return {problem_, tiling_, machine_}; }

  Geometry least_geometry() {
    tiling_.piece = {1, 1};
    tiling_.filters = 1;
    tiling_.filters_outside = false;
    return geometry();
  }

  [[nodiscard]] bool suits(InputLayout layout) const {
    const ConvShape& shape = problem_.shape;
    if (problem_.skips_padding) return layout == InputLayout::kDirect;
    switch (layout) {
      case InputLayout::kDirect: return problem_.readable();
      case InputLayout::kPadded: return true;
      case InputLayout::kShifted: return shape.kernel.width > 1;
      case InputLayout::kPatches: return shape.kernel.height > 1 || shape.kernel.width > 1;
    }
    return false;
  }

  void choose_layout() {
    const Index batch = problem_.shape.batch;
    for (const InputLayout layout :
         {InputLayout::kDirect, InputLayout::kPadded, InputLayout::kShifted, InputLayout::kPatches}) {
      if (!suits(layout)) continue;
      tiling_.layout = layout;
      for (const Index images :
           distinct<Index>({1, divisor_below(batch, 2), divisor_below(batch, 4), divisor_below(batch, 8),
                            divisor_below(batch, 32), divisor_below(batch, 256)})) {
        tiling_.images = images;
        if (images == 1 || layout != InputLayout::kDirect) choose_output();
      }
    }
  }

  /// Chips over the filters and over the image. Fewer chips can be faster, since each costs the host its ranges.
  [[nodiscard]] std::vector<std::pair<int, int>> chip_splits() const {
    const Index groups = divide_up(problem_.filters(), way_sums());
    std::vector<std::pair<int, int>> splits;
    for (int chips = machine_.chips; chips >= 1; chips /= 2) {
      for (auto over = static_cast<int>(std::min<Index>(chips, groups)); over >= 1; over = over == 3 ? 2 : over / 2) {
        const std::pair split{over, static_cast<int>(std::min<Index>(chips / over, problem_.output.area()))};
        if (!std::ranges::contains(splits, split)) splits.push_back(split);
      }
    }
    return splits;
  }

  void choose_output() {
    for (const int row_sums : {4, 2, 3}) {
      if (row_sums == 3 && problem_.sums() == kColumns) continue;
      tiling_.row_sums = row_sums;
      for (const auto& [run, runs] : run_choices()) {
        tiling_.run = run;
        tiling_.runs = runs;
        tiling_.keep_input = false;
        if (estimator_.least_work(least_geometry()) >= cycles_to_beat()) continue;
        choose_overlap();
        tiling_.keep_input = may_keep_input();
        if (tiling_.keep_input) choose_overlap();
      }
    }
  }

  /// It pays only with several passes and several tiles of filters. Direct input has no zeros to fill a range with.
  [[nodiscard]] bool may_keep_input() const {
    return !problem_.channelwise() && tiling_.depth() < problem_.terms() &&
           problem_.filters() > way_sums() * tiling_.filter_chips &&
           (tiling_.layout != InputLayout::kDirect || problem_.terms() % tiling_.depth() == 0);
  }

  /// The most terms that a pass can hold.
  Index deepest() {
    const Index unit = problem_.operation == Operation::kBinary ? kBlockWords : 1;
    const Index rows = problem_.operation == Operation::kBinary ? kBlockRows : problem_.weighted() ? 1 : kCompareRows;
    tiling_.runs = 1;
    tiling_.run = unit;
    const Index spare = machine_.units - least_geometry().rows;
    // A maximum of one pass needs no rows for the earlier passes.
    const Index units = spare < 0 ? 1 : spare / rows + (problem_.weighted() ? 1 : 2);
    return unit * (problem_.operation == Operation::kBinary ? std::min(units, kMostBlocks) : units);
  }

  /// Longer runs cost the host fewer ranges, and shorter ones leave room for larger pieces.
  std::vector<std::pair<Index, Index>> run_choices() {
    const Index terms = problem_.terms();
    const Index taps = problem_.shape.kernel.area();
    const Index most = deepest();
    std::vector<std::pair<Index, Index>> choices;
    const auto add = [&](Index run, Index rows) {
      choices.emplace_back(run, balanced(divide_up(terms, run), rows / run));
    };
    // A walk over lines takes one more row, the last row may be of no use, and small memories hold fewer weights.
    const Index weights = memory_floats(machine_, 2) / way_sums() / tiling_.filter_chips;
    for (const Index rows : distinct<Index>(
             {most, std::max<Index>(most - 1, 1), std::max<Index>(most - 2, 1), std::clamp<Index>(weights, 1, most)})) {
      if (problem_.operation == Operation::kBinary) {
        const Index words =
            balanced(divide_up(terms, kBlockWords), std::max<Index>(rows / kBlockWords, 1)) * kBlockWords;
        for (const Index run : {words, kBlockWords, Index{2}}) choices.emplace_back(run, words / run);
      } else if (problem_.channelwise()) {
        choices.emplace_back(divisor_below(terms, rows), 1);
      } else {
        for (const Index runs : {1, 2, 3, 4, 6, 10, 20, 64}) {
          const Index longest = std::max<Index>(rows / runs, 1);
          if (tiling_.layout != InputLayout::kDirect)
            add(divide_up(balanced(terms, rows / longest * longest), rows / longest), rows);
          add(longest < taps ? divisor_below(taps, longest) : divisor_below(terms / taps, longest / taps) * taps, rows);
        }
      }
    }
    if (problem_.operation == Operation::kBinary) choices.emplace_back(kBlockWords, 1);
    choices = distinct(std::move(choices));
    // Deep passes first, since they tend to win and so cut the search short.
    std::ranges::stable_sort(choices, std::greater{}, [](const auto& choice) { return choice.first * choice.second; });
    return choices;
  }

  void choose_overlap() {
    const bool one_pass = tiling_.depth() >= problem_.terms();
    for (const bool post_drain : {false, true}) {
      // Adding to a post-drained range takes two cells, and a prefetch leaves a cell only one load.
      if (post_drain && (one_pass ? tiling_.row_sums == 3 : tiling_.row_sums != 2 || !problem_.weighted())) continue;
      for (const bool prefetch : {false, true}) {
        if (prefetch && (problem_.operation != Operation::kProduct || tiling_.ways == kColumns)) continue;
        tiling_.post_drain = post_drain;
        tiling_.prefetch = prefetch;
        choose_filters();
      }
    }
  }

  void choose_filters() {
    const Geometry least = least_geometry();
    if (least.rows > machine_.units || least.input_length > least.input_room) return;
    // A maximum's earlier passes are loaded into quarters.
    if (least.reloads() && tiling_.row_sums != kColumns) return;
    const Index all = least.filter_tiles;
    const Index most = std::min(all, memory_floats(machine_, 2) / std::max(least.block_floats, 2 * least.tile_filters));
    Index last = 0;
    for (Index limit = std::max<Index>(most, 1); limit >= 1; limit = limit * 3 / 4) {
      const Index filters = balanced(all, limit);
      if (filters == std::exchange(last, filters)) continue;
      if (estimator_.least_cycles(least, filters) >= cycles_to_beat()) return;
      choose_piece(filters);
      // Only a divisor lets whole planes go straight to the output.
      const Index divisor = divisor_below(problem_.filters(), filters);
      if (divisor < filters && divisor > filters * 3 / 4) choose_piece(divisor);
    }
  }

  /// The largest piece along `axis` that local memory holds. Its needs grow in even steps.
  Index largest_piece(Index Size2::* axis, Index total) {
    const auto needs = [&](Index size) {
      tiling_.piece.*axis = size;
      return geometry();
    };
    const Geometry one = needs(1);
    if (one.input_length > one.input_room || one.iterations() > one.output_room) return 0;
    if (total == 1) return 1;
    const Index input_step = std::max<Index>(needs(2).input_length - one.input_length, 1);
    // Whole planes adjoin, which may give them more room.
    if (const Geometry all = needs(total); all.input_length <= all.input_room && all.iterations() <= all.output_room)
      return total;
    return std::min({total, (one.input_room - one.input_length) / input_step + 1, one.output_room / one.iterations()});
  }

  void choose_piece(Index filters) {
    const Size2 output = problem_.output;
    tiling_.filters = filters;
    tiling_.piece = output;
    // Two loops cannot walk over filters, lines and pixels.
    const bool one_line = tiling_.layout == InputLayout::kDirect && filters > 1 && !problem_.lines_adjoin();
    const Index lines = largest_piece(&Size2::height, one_line ? 1 : output.height);
    if (lines > 0) choose_size(&Size2::height, lines);
    if (tiling_.images > 1 || output.width == 1 || (lines > 0 && output.height >= tiling_.pieces() * machine_.lanes))
      return;
    tiling_.piece.height = 1;
    const Index pixels = largest_piece(&Size2::width, output.width - 1);
    if (pixels > 0) choose_size(&Size2::width, pixels);
  }

  void choose_size(Index Size2::* axis, Index most) {
    const Index total = problem_.output.*axis;
    const Index ways = tiling_.pieces();
    const Index fewest = divide_up(total, most * ways);
    Index even = fewest;
    while (even < fewest + kDivisorTries && total % (even * ways) != 0) ++even;
    const bool overlaps = tiling_.prefetch || tiling_.post_drain;
    std::array counts{fewest, even, overlaps ? fewest + 1 : fewest, divide_up(fewest, machine_.lanes) * machine_.lanes};
    std::ranges::sort(counts);
    Index last = 0;
    for (const Index rounds : counts) {
      tiling_.piece.*axis = divide_up(total, rounds * ways);
      if (tiling_.piece.*axis != std::exchange(last, tiling_.piece.*axis)) choose_order();
    }
  }

  void choose_order() {
    tiling_.filters_outside = false;
    const Geometry inside = geometry();
    consider(inside);
    if (inside.filter_tiles == 1 || inside.pixel_tiles() == 1 || tiling_.keep_input) return;
    const bool keeps_weights = inside.passes == 1 || inside.weight_residence == Residence::kTile;
    if (!keeps_weights && !tiling_.post_drain) return;
    tiling_.filters_outside = true;
    consider(geometry());
  }

  void consider(const Geometry& candidate) {
    const std::optional<double> cycles = estimator_.cycles(candidate);
    if (!cycles || *cycles >= kNearEnough * cycles_to_beat()) return;
    const auto place = std::ranges::lower_bound(best_, *cycles, {}, &Entry::first);
    if (place != best_.end() && place->first == *cycles) return;
    best_.emplace(place, *cycles, tiling_);
    while (best_.size() > (problem_.part ? 1 : kFinalists) || best_.back().first > kNearEnough * cycles_to_beat())
      best_.pop_back();
  }

  using Entry = std::pair<double, Tiling>;

  const Problem& problem_;
  const Machine& machine_;
  double limit_;
  Estimator estimator_;
  Tiling tiling_;
  std::vector<Entry> best_;
};

}  // namespace

std::vector<Tiling> search_tilings(const Problem& problem, const Machine& machine, double limit) {
  return Search{problem, machine, limit}.run();
}

}  // namespace catena

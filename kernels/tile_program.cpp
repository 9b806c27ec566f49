#include "kernels/tile_program.hpp"

#include "sim/error.hpp"

namespace catena {
namespace {

using Operation = Problem::Operation;

constexpr std::uint64_t both_lanes(Word word) { return join({word, word}); }
constexpr std::uint64_t both_lanes(float number) { return both_lanes(std::bit_cast<Word>(number)); }

/// Weights lie in the left half of each row's local memory, and input in the right half.
class TileBuilder {
 public:
  TileBuilder(const Geometry& geometry, const Machine& machine)
      : g_{geometry},
        problem_{geometry.problem},
        p_{{.name = std::string{kNames[static_cast<int>(problem_.operation)]},
            .units = machine.units,
            .chips = g_.chips(),
            .mapdist = g_.slides ? static_cast<int>(g_.run) : 0}} {}

  TileProgram build() {
    make_offsets();
    declare_ranges();
    if (g_.slides) lead_the_shift();
    Columns results;
    switch (problem_.operation) {
      case Operation::kBinary: results = count_agreements(); break;
      case Operation::kChannelMax: results = take_maxima(); break;
      default: results = sum_products();
    }
    if (g_.relu_on_array) {
      rectify(p_, row_ + 1, results);
      row_ += 2;
    }
    for (int first = 0; first < problem_.sums(); first += g_.row_sums) store_row(first, results);
    made_.program = p_.build();
    return std::move(made_);
  }

 private:
  static constexpr std::array<std::string_view, 4> kNames{"product", "binary_product", "channel_sum", "channel_max"};

  Value named(Value value, std::string name) {
    p_.set_name(value, std::move(name));
    return value;
  }

  Value count(TileProgram::Counter& counter, const std::string& name, std::uint64_t step, bool inner, Cell cell) {
    counter = {p_.chip_argument(name + "_start"), step};
    return named(p_.exe({.op = Op::kAdd,
                         .a = counter.start,
                         .b = p_.literal(step),
                         .feedback = inner ? Feedback::kLine : Feedback::kLaunch,
                         .first_only = !inner,
                         .cell = cell}),
                 name);
  }

  /// Each chip starts its counters at its own piece and filters, so all other registers are the same on every chip.
  void make_offsets() {
    const bool over_filters = g_.flat || g_.piece.height == 1;
    const Index weight_step = over_filters ? g_.way_sums * kFloatBytes : 0;
    const Index input_step = (over_filters ? g_.channel_floats : g_.line_step) * kFloatBytes;
    const Index output_step = (over_filters ? g_.piece_floats : g_.output_pitch) * kFloatBytes;
    const Value position =
        count(made_.position, "position", offsets(g_.pixel_step * kFloatBytes, kFloatBytes), true, {0, 2});
    const Value line = count(made_.line, "line",
                             offsets(g_.offsets_in_first_row ? weight_step : input_step, output_step), false, {0, 3});
    output_at_ = named(p_.exe({.op = Op::kAdd,
                               .a = line,
                               .b = position,
                               .logic = Logic::kAnd,
                               .d = p_.literal(kLowLane),
                               .cell = Cell{1, 0}}),
                       "output_at");
    input_at_ = position;
    weight_at_ = line;
    row_ = 1;
    if (g_.offsets_in_first_row) return;
    input_at_ = named(p_.exe({.op = Op::kAdd, .a = line, .b = position, .cell = Cell{1, 1}}), "input_at");
    if (problem_.weighted()) weight_at_ = count(made_.filter, "filter", offsets(weight_step, 0), false, {1, 2});
    row_ = 2;
  }

  void declare_ranges() {
    for (Index run = 0; run < g_.runs; ++run) {
      inputs_.push_back({.top = made_.input_tops.emplace_back(p_.argument(fmt::format("input_top[{}]", run))),
                         .length = p_.literal(g_.input_length),
                         .other_top = g_.prefetch ? p_.argument(fmt::format("input_next[{}]", run)) : Value{}});
    }
    if (problem_.weighted()) made_.weight_top = p_.argument("weight_top");
    if (g_.passes > 1) made_.keep = p_.argument("keep");
    if (g_.range_sums == 1) made_.output_length = p_.argument("output_length");
    for (int sum = 0; sum < problem_.sums(); ++sum)
      made_.output_bases.push_back(p_.argument(fmt::format("output_base[{}]", sum)));
    for (Index range = 0; range < g_.output_ranges(); ++range) {
      const Index sums = std::min(g_.range_sums, problem_.sums() - range * g_.range_sums);
      outputs_.push_back(
          {.top = made_.output_tops.emplace_back(p_.chip_argument(fmt::format("output_top[{}]", range))),
           .length = made_.output_length ? made_.output_length : p_.literal(sums * g_.iterations()),
           .other_top = g_.post_drain ? p_.chip_argument(fmt::format("output_last[{}]", range)) : Value{}});
    }
  }

  Value base(std::vector<TileProgram::Base>& list, std::string_view name, Index offset, Index term = 0, Index way = 0) {
    return list
        .emplace_back(TileProgram::Base{p_.argument(fmt::format("{}[{}]", name, list.size())), offset, term, way})
        .value;
  }

  /// The `index`th of up to four loads from one half of the current row.
  Value load(MemoryOp size, Value from, Value at, const Range& range, int half, int index) {
    return p_.mop({.op = size,
                   .base = from,
                   .offset = at,
                   .mask = Mask::kW1,
                   .range = range,
                   .cell = Cell{row_, 2 * half + index / 2},
                   .port = 1 - index % 2});
  }

  /// The driver shifts the program when its first load moves, and that would otherwise be a weight's.
  void lead_the_shift() {
    load(MemoryOp::kLdwr, inputs_[0].top, p_.literal(0), {.top = inputs_[0].top, .length = p_.literal(1)}, 0, 0);
    ++row_;
  }

  Value load_input(Index term, int index, Index offset = 0, Index way = 0) {
    return load(MemoryOp::kLdwr, base(made_.taps, "tap", offset, term, way), input_at_, inputs_[term / g_.run], 1,
                index);
  }

  [[nodiscard]] int way_columns() const { return kColumns / g_.ways; }

  /// The columns of a way share what `make(way)` gives.
  template <class Make>
  Columns by_way(Make make) {
    Columns values;
    for (int i = 0; i < kColumns; ++i) values[i] = i % way_columns() == 0 ? make(i / way_columns()) : values[i - 1];
    return values;
  }

  /// Each way repeats what `make(column)` gives for the columns of the first.
  template <class Make>
  Columns by_filter(Make make) {
    Columns values;
    for (int i = 0; i < kColumns; ++i) values[i] = i < way_columns() ? make(i) : values[i - way_columns()];
    return values;
  }

  /// Each column reads the channels of its own filters.
  Columns load_channels(Index term) {
    Columns pixels;
    for (int i = 0; i < kColumns; ++i)
      pixels[i] = load_input(term, i, i % way_columns() * g_.filters * g_.channel_floats, i / way_columns());
    return pixels;
  }

  /// A prefetch takes one port of each cell.
  Columns load_pixels(Index term) {
    return by_way([&](int way) { return load_input(term, g_.prefetch ? 2 * way : way, 0, way); });
  }

  [[nodiscard]] MemoryOp weight_size() const { return problem_.channelwise() ? MemoryOp::kLdwr : MemoryOp::kLdr; }
  [[nodiscard]] Index lanes() const { return problem_.channelwise() ? 1 : 2; }

  Value load_weight(Index term, int column, int index) {
    return load(weight_size(), base(made_.weights, "weight", term * g_.tile_filters + column * lanes()), weight_at_,
                {.top = made_.weight_top, .length = p_.literal(g_.weight_length)}, 0, index);
  }

  Value load_bias(MemoryOp size, Value at, int column, int way) {
    if (!made_.bias_top) made_.bias_top = p_.argument("bias_top");
    return load(size, base(made_.biases, "bias_base", column * lanes(), 0, way), at,
                {.top = made_.bias_top, .length = p_.literal(2 * g_.tile_biases())}, 0, column + way);
  }

  Value load_pixel_bias(int way) { return load_bias(MemoryOp::kLdwr, input_at_, 0, way); }

  Columns load_biases() {
    const auto of_pixel = [&](int way) { return load_pixel_bias(way); };
    Columns biases = problem_.matrices
                         ? by_way(of_pixel)
                         : by_filter([&](int column) { return load_bias(weight_size(), weight_at_, column, 0); });
    ++row_;
    if (!problem_.matrices) return biases;
    return by_way([&](int way) {
      return p_.exe({.a = {biases[way * way_columns()], Expand::kLowTwice},
                     .logic = Logic::kAnd,
                     .d = p_.literal(~0ULL),
                     .cell = Cell{row_, way}});
    });
  }

  /// One term a row. In a product the pixel is shared, and each lane of each column has a filter of its own.
  Columns sum_products() {
    Columns sums = problem_.shape.bias ? load_biases() : Columns{};
    const Expand lanes = problem_.channelwise() ? Expand::kWhole : Expand::kLowTwice;
    for (Index term = 0; term < g_.depth(); ++term, ++row_) {
      const Columns weights = by_filter([&](int column) { return load_weight(term, column, column); });
      const Columns pixels = problem_.channelwise() ? load_channels(term) : load_pixels(term);
      std::array<Operand, kColumns> operands;
      for (int i = 0; i < kColumns; ++i) operands[i] = {pixels[i], lanes};
      multiply_add(p_, row_ + 1, sums, operands, weights);
    }
    return sums;
  }

  /// Moves to the next row, and runs `call(column)` in each column.
  template <class Call>
  Columns next_row(Call call) {
    ++row_;
    Columns results;
    for (int column = 0; column < kColumns; ++column) {
      ExeCall exe = call(column);
      exe.cell = Cell{row_, column};
      results[column] = p_.exe(exe);
    }
    return results;
  }

  /// The maxima of earlier passes come back through host memory, since no single operation could update them.
  Columns reload_maxima() {
    Columns earlier;
    for (int column = 0; column < kColumns; ++column) {
      const Value top = made_.reload_tops.emplace_back(p_.chip_argument(fmt::format("earlier_top[{}]", column)));
      earlier[column] = p_.mop({.op = MemoryOp::kLdwr,
                                .base = made_.output_bases[column],
                                .offset = output_at_,
                                .mask = Mask::kW0,
                                .range = {top, made_.output_length, p_.literal(1)},
                                .cell = Cell{row_, column}});
    }
    const Value least = p_.literal(both_lanes(lane::kMinusInfinity));
    return next_row([&](int i) { return ExeCall{Op::kCmov, made_.keep, earlier[i], least}; });
  }

  /// Loads a tap and clears the sign of its NaNs, which are then the largest of floats.
  Columns load_comparable(Index term) {
    const Columns taps = load_channels(term);
    const Value least = p_.literal(both_lanes(lane::kMinusInfinity));
    const Columns signs = next_row([&](int i) {
      return ExeCall{.op = Op::kCmpGt, .a = taps[i], .b = least, .shift = Shift::kSll, .e = p_.literal(31)};
    });
    return next_row([&](int i) { return ExeCall{.a = taps[i], .logic = Logic::kXor, .d = signs[i]}; });
  }

  /// Floats are ordered as their bits are, unless either is negative: then the order is the reverse.
  Columns take_maxima() {
    Columns most = g_.passes > 1 ? reload_maxima() : load_comparable(0);
    for (Index term = g_.passes > 1 ? 0 : 1; term < g_.depth(); ++term) {
      const Columns next = load_comparable(term);
      const Columns reverse = next_row([&](int i) {
        return ExeCall{.a = most[i], .logic = Logic::kOr, .d = next[i], .shift = Shift::kSrl, .e = p_.literal(31)};
      });
      const Columns less = next_row([&](int i) {
        return ExeCall{.op = Op::kCmpLt, .a = most[i], .b = next[i], .logic = Logic::kXor, .d = reverse[i]};
      });
      most = next_row([&](int i) { return ExeCall{Op::kCmov, less[i], next[i], most[i]}; });
    }
    return most;
  }

  /// Loads one word of signs for both halves of the array, and returns the call that compares them in each half.
  std::array<ExeCall, 2> compare_signs(Index word, int index) {
    std::array<ExeCall, 2> calls;
    for (int half = 0; half < 2; ++half)
      calls[half] = {.logic = Logic::kXor, .d = load_weight(word, half, 2 * index + half)};
    const Value pixel = load_input(word, index);
    for (ExeCall& call : calls) call.a = {pixel, Expand::kLowTwice};
    return calls;
  }

  /// The low or high field of each pair in a + b + c, moved down to the low one's place.
  ExeCall field_sum(Value a, Value b, Value c, Word low_fields, int width, bool high) {
    return {Op::kAdd3,
            a,
            b,
            c,
            Logic::kAnd,
            p_.literal(both_lanes(high ? ~low_fields : low_fields)),
            high ? Shift::kSrl : Shift::kNop,
            p_.literal(width)};
  }

  /// Counts the signs that differ in six words, in fields that double in width whenever they could overflow. Columns
  /// 0 and 1 serve two filters, one in each lane, and columns 2 and 3 two more. `bytes` is the last block's count,
  /// which joins `total` here. Two words that share a cell share a range, so they are neighbours.
  void count_block(Index word, Columns& bytes, Columns& total) {
    const auto two_words = [&](Index first) {
      const std::array calls{compare_signs(first, 0), compare_signs(first + 1, 1)};
      return next_row([&](int i) { return calls[i % 2][i / 2]; });
    };
    const auto word_beside = [&](Index third, const auto& call) {
      const auto calls = compare_signs(third, 0);
      return next_row([&](int i) { return i % 2 == 0 ? calls[i / 2] : call(i - 1); });
    };
    const auto nibbles = [&](const Columns& two, const Columns& third) {
      return next_row(
          [&](int i) { return field_sum(two[i & 2], two[i | 1], third[i & 2], 0x33333333, 2, i % 2 == 1); });
    };
    Columns two = two_words(word);
    total = word_beside(word + 4, [&](int i) { return ExeCall{Op::kAdd3, total[i + 1], bytes[i], bytes[i + 1]}; });
    const Columns first = nibbles(two, total);
    two = two_words(word + 2);
    const Columns sum = word_beside(word + 5, [&](int i) { return ExeCall{Op::kAdd, first[i], first[i + 1]}; });
    const Columns second = nibbles(two, sum);
    bytes =
        next_row([&](int i) { return field_sum(sum[i | 1], second[i & 2], second[i | 1], 0x0f0f0f0f, 4, i % 2 == 1); });
  }

  /// signs - 2 × differences. A small integer ORed into 2^23 is the float 2^23 + that integer.
  Columns count_agreements() {
    Columns bytes;
    Columns total;
    for (Index word = 0; word < g_.depth(); word += kBlockWords) count_block(word, bytes, total);
    made_.sign_base = p_.argument("sign_base");
    Columns results;
    for (int half = 0; half < 2; ++half) {
      const auto at = [&](int later) { return Cell{row_ + later, half}; };
      Value count = p_.exe(
          {.op = Op::kAdd3, .a = total[2 * half + 1], .b = bytes[2 * half], .c = bytes[2 * half + 1], .cell = at(1)});
      count = p_.exe({.op = Op::kMsad,
                      .a = count,
                      .logic = Logic::kSumhl,
                      .shift = Shift::kSll,
                      .e = p_.literal(1),
                      .cell = at(2)});
      count = p_.exe({.a = count, .logic = Logic::kOr, .d = p_.literal(both_lanes(0x1p23F)), .cell = at(3)});
      results[half] =
          p_.exe({.op = Op::kFms, .a = made_.sign_base, .b = count, .c = p_.literal(both_lanes(1.0F)), .cell = at(4)});
    }
    row_ += 4;
    if (!problem_.shape.bias) return results;
    const Operand bias{load_pixel_bias(0), Expand::kLowTwice};
    ++row_;
    for (int half = 0; half < 2; ++half)
      results[half] = p_.exe({.op = Op::kFad, .a = results[half], .b = bias, .cell = Cell{row_, half}});
    return results;
  }

  /// The authors' simulator times all of a row's stores by column 0, so the stores fill the row from the left. Sums
  /// that share a range may stand in any column; others need a partition each.
  [[nodiscard]] int store_column(int place) const {
    return g_.range_sums > 1 && !g_.post_drain ? place : place * (kColumns / g_.row_sums);
  }

  /// A post-drain takes the load port of the store's cell. Otherwise loads keep to the right where they can, which
  /// leaves the left of the ring's last row to row 0's constants.
  [[nodiscard]] int load_column(int place) const {
    if (g_.post_drain) return store_column(place) + 1;
    return g_.range_sums > 1 ? kColumns - 1 - place : store_column(place);
  }

  /// OP_CFMA adds the stored sum only where `keep` says so. So a first pass needs nothing cleared or loaded.
  void store_row(int first, const Columns& results) {
    ++row_;
    const int end = std::min<int>(first + g_.row_sums, problem_.sums());
    Columns old;
    for (int sum = first; sum < end && g_.passes > 1 && problem_.weighted(); ++sum) {
      old[sum - first] = p_.mop({.op = MemoryOp::kLdwr,
                                 .base = made_.output_bases[sum],
                                 .offset = output_at_,
                                 .mask = Mask::kW0,
                                 .range = outputs_[sum / g_.range_sums],
                                 .cell = Cell{row_, load_column(sum - first)}});
    }
    for (int sum = first; sum < end; ++sum) {
      const Cell cell{row_, store_column(sum - first)};
      const Operand result{results[sum / lanes()], sum % lanes() == 1 ? Expand::kHighTwice : Expand::kWhole};
      const Value total =
          old[sum - first]
              ? p_.exe({.op = Op::kCfma, .a = result, .b = old[sum - first], .c = made_.keep, .cell = cell})
              : p_.exe({.a = result, .logic = Logic::kAnd, .d = p_.literal(kLowLane), .cell = cell});
      store(p_, cell, MemoryOp::kStwr, total, made_.output_bases[sum], output_at_, outputs_[sum / g_.range_sums]);
    }
  }

  const Geometry& g_;
  const Problem& problem_;
  ProgramBuilder p_;
  TileProgram made_;
  std::vector<Range> inputs_;  ///< by run
  std::vector<Range> outputs_;
  Value input_at_, weight_at_, output_at_;
  int row_ = 0;  ///< the last with results, and the next with loads
};

}  // namespace

TileProgram build_tile_program(const Geometry& geometry, const Machine& machine) {
  return TileBuilder{geometry, machine}.build();
}

std::uint64_t keep_value(const Problem& problem, bool first_pass) {
  if (!problem.weighted()) return first_pass ? 0 : 1;
  // A loaded word has the key 0.
  return join({std::bit_cast<Word>(1.0F), first_pass ? 1U : 0U});
}

}  // namespace catena

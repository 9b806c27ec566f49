#include "random_program.hpp"

#include <random>

namespace catena::test {
namespace {

constexpr int kBufferBytes = 8192;
constexpr int kBuffers = 24;

/// A NaN's payload may differ between instruction sets. So floats come only from loads, constants and other floats,
/// all small enough to stay finite, while integer operations take anything.
class Generator {
 public:
  explicit Generator(std::uint32_t seed) : random_{seed} {}

  int draw(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  bool chance(int percent) { return draw(0, 99) < percent; }
  Word real() { return lane::bits(static_cast<float>(draw(-1 << 20, 1 << 20)) / (1 << 20)); }

  ProgramPtr build(int count) {
    step_ = 4 << draw(0, 3);
    const Value x =
        p_.exe({.op = Op::kAdd, .a = constant(-step_), .b = p_.literal(step_), .feedback = Feedback::kLine});
    const Value y = p_.exe({.op = Op::kAdd,
                            .a = constant(0),
                            .b = p_.literal(chance(80) ? step_ * count + 8 * draw(0, 2) : 4 * draw(-3, 3)),
                            .feedback = Feedback::kLaunch,
                            .first_only = true});
    offsets_ = {x, y, p_.exe({.op = Op::kAdd, .a = x, .b = y}), p_.literal(0)};
    integers_ = {offsets_[2]};
    row_ = 2;
    if (chance(8)) {
      for (int rows = draw(1, 5); rows > 0; --rows) total();
      return p_.build();
    }
    if (chance(50)) chains();
    for (int rows = draw(0, 6); rows > 0; --rows) {
      const int kind = draw(0, 9);
      kind < 3 ? loads() : kind < 7 ? arithmetic() : kind < 9 ? update() : merge();
      ++row_;
    }
    for (int column = 0; column < draw(1, 4); ++column) store({row_, column}, any(), fresh_range(chance(50)));
    return p_.build();
  }

  std::vector<RandomProgram::Argument> arguments;

 private:
  template <class List>
  auto pick(const List& list) {
    return list[draw(0, static_cast<int>(list.size()) - 1)];
  }
  /// Recent values, since old ones would crowd the registers.
  Value recent(const std::vector<Value>& list) {
    return list[list.size() - draw(1, std::min<int>(4, static_cast<int>(list.size())))];
  }
  Value any() { return !reals_.empty() && chance(50) ? recent(reals_) : recent(integers_); }

  Value constant(std::uint64_t value, bool address = false) {
    return arguments.emplace_back(RandomProgram::Argument{p_.argument("k"), value, address}).handle;
  }
  Range fresh_range(bool force) {
    top_ = kBufferBytes * ++buffers_;
    return {.top = constant(top_, true), .length = p_.literal(kBufferBytes / 4), .force = p_.literal(force ? 1 : 0)};
  }
  /// In the last range, and now and then unaligned or outside it.
  Value base() { return constant(top_ + (chance(80) ? 8 * draw(0, 4) : draw(-12, 20)), true); }

  MopCall access(MemoryOp op, Cell cell, const Range& range) {
    MopCall call{.op = op, .base = base(), .offset = pick(offsets_), .mask = Mask::kW0, .range = range, .cell = cell};
    if (chance(25)) {
      call.offset = recent(integers_);
      call.mask = pick(std::array{Mask::kB0, Mask::kB1, Mask::kB5, Mask::kH0});
    } else if (chance(15)) {
      call.offset = {};
      call.increment = true;
    }
    return call;
  }

  /// Multiply-adds down the rows, in the forms that fusion looks for and in near misses.
  void chains() {
    const bool pairs = step_ > 4 && chance(70);
    const MemoryOp size = pairs ? MemoryOp::kLdr : MemoryOp::kLdwr;
    const int columns = draw(1, 4);
    const int spread = chance(50) ? (pairs ? 8 : 4) : 0;
    const Value along = offsets_[chance(50) ? 0 : 2];
    const Range sources = fresh_range(false);
    const int first = top_;
    const Range weights = fresh_range(false);
    std::vector<Value> sums(columns);
    for (int terms = draw(1, 7); terms > 0; --terms, ++row_) {
      const int start = first + 8 * draw(0, 9);
      const Value weight = chance(70) ? p_.mop({.op = MemoryOp::kLdwr,
                                                .base = constant(top_ + 4 * draw(0, 9), true),
                                                .offset = offsets_[chance(50) ? 1 : 3],
                                                .range = weights,
                                                .cell = Cell{row_, 2}})
                                      : constant(real());
      std::vector<Value> loaded(columns);
      for (int c = 0; c < columns; ++c) {
        loaded[c] = p_.mop({.op = size,
                            .base = constant(start + c * spread + (chance(3) ? 8 : 0), true),
                            .offset = along,
                            .range = sources,
                            .cell = Cell{row_, c / 2},
                            .port = 1 - c % 2});
      }
      add_terms(sums, loaded, {weight, Expand::kLowTwice});
    }
    ++row_;
    if (chance(70)) return finish_chains(sums, size, spread);
    reals_ = sums;
  }

  void add_terms(std::vector<Value>& sums, const std::vector<Value>& loaded, Operand scalar) {
    for (int c = 0; c < std::ssize(sums); ++c) {
      const Cell cell{row_ + 1, c};
      if (!sums[c] && chance(30)) sums[c] = chance(50) ? loaded[c] : constant(real());
      sums[c] = sums[c] ? p_.exe({.op = Op::kFma, .a = sums[c], .b = loaded[c], .c = scalar, .cell = cell})
                        : p_.exe({.op = Op::kFml, .a = scalar, .b = loaded[c], .cell = cell});
    }
  }

  void finish_chains(const std::vector<Value>& sums, MemoryOp size, int spread) {
    const bool add = chance(60);
    Range range;
    for (int c = 0; c < std::ssize(sums); ++c) {
      if (c == 0 || spread == 0) range = fresh_range(true);
      MopCall call{.op = size,
                   .base = constant(top_ + c * spread, true),
                   .offset = offsets_[2],
                   .range = range,
                   .cell = Cell{row_, c}};
      call.data[0] = add ? p_.exe({.op = Op::kFad, .a = sums[c], .b = p_.mop(call), .cell = call.cell}) : sums[c];
      call.op = size == MemoryOp::kLdr ? MemoryOp::kStr : MemoryOp::kStwr;
      p_.mop(call);
    }
    ++row_;
  }

  /// A sum of products along each line, and near misses of that.
  void total() {
    const auto load = [&](Value offset, Cell cell, const Range& range) {
      return p_.mop({.op = MemoryOp::kLdwr, .base = base(), .offset = offset, .range = range, .cell = cell});
    };
    const Value b = load(offsets_[2], {row_, 2}, fresh_range(false));
    const Value c = chance(80) ? load(offsets_[chance(90) ? 0 : 1], {row_, 0}, fresh_range(false)) : constant(real());
    const Cell cell{++row_, 0};
    const Range range = fresh_range(true);
    MopCall call{.op = MemoryOp::kLdwr,
                 .base = constant(top_, true),
                 .offset = offsets_[chance(90) ? 1 : 3],
                 .range = range,
                 .cell = cell};
    const Value seed = chance(70) ? p_.mop(call) : constant(real());
    call.data[0] = p_.exe({.op = Op::kFma, .a = seed, .b = b, .c = c, .feedback = Feedback::kLine});
    call.op = MemoryOp::kStwr;
    std::swap(call.base, call.offset);
    p_.mop(call);
    ++row_;
  }

  void loads() {
    for (const int column : {0, 2}) {
      MopCall call = access(pick(std::array{MemoryOp::kLdr, MemoryOp::kLdwr, MemoryOp::kLdbr, MemoryOp::kLdrq}),
                            {row_, column}, fresh_range(false));
      if (call.op == MemoryOp::kLdr && !call.increment && chance(60)) {
        const Value lower = std::exchange(call.base, constant(arguments.back().value + (chance(90) ? 8 : 16), true));
        p_.mop(call);
        call.base = lower;
        call.port = 0;
      }
      const Value value = p_.mo4(call)[call.op == MemoryOp::kLdrq ? draw(0, 3) : 0];
      (call.op == MemoryOp::kLdwr ? reals_ : integers_).push_back(value);
    }
  }

  ExeCall integer_call(Value first) {
    const auto operand = [&] { return Operand{chance(25) ? constant(random_()) : any(), pick(kExpands).code}; };
    ExeCall call{.op = kOps[draw(10, kOps.size() - 1)].code,
                 .a = {first, chance(70) ? Expand::kWhole : pick(kExpands).code},
                 .b = operand(),
                 .c = operand()};
    if (chance(40)) call.logic = pick(kLogics).code;
    if (chance(30)) call.shift = pick(kShifts).code;
    call.d = p_.literal(chance(50) ? 0xffffffff : std::uint64_t{random_()} << 32 | random_());
    call.e = p_.literal(draw(0, 40));
    return call;
  }

  void arithmetic() {
    std::vector<Value> integers;
    std::vector<Value> reals;
    for (int column = 0; column < draw(1, 3); ++column) {
      const bool floating = !reals_.empty() && chance(30);
      ExeCall call = floating ? ExeCall{pick(std::array{Op::kFma, Op::kFms, Op::kFad, Op::kCfma}), recent(reals_),
                                        constant(real()), recent(reals_)}
                              : integer_call(chance(25) ? constant(random_()) : any());
      if (chance(30)) call.feedback = chance(50) ? Feedback::kLine : Feedback::kLaunch;
      call.first_only = call.feedback != Feedback::kLine && chance(10);
      call.cell = {row_, column};
      (floating ? reals : integers).push_back(p_.exe(call));
    }
    integers_.insert(integers_.end(), integers.begin(), integers.end());
    reals_.insert(reals_.end(), reals.begin(), reals.end());
  }

  void store(Cell cell, Value data, const Range& range) {
    if (p_.program()[data].cell != cell) p_.exe({.cell = cell});
    if (chance(30)) p_.cex({any(), any(), Value{}, any()}, static_cast<std::uint16_t>(random_()));
    MopCall call = access(pick(std::array{MemoryOp::kStr, MemoryOp::kStwr, MemoryOp::kStbr}), cell, range);
    call.data[0] = data;
    std::swap(call.base, call.offset);
    if (call.increment || call.mask != Mask::kW0) std::swap(call.base, call.offset);
    p_.mop(call);
  }

  /// Loads and stores on one range, so that stores may feed loads.
  void update() {
    const Range range = fresh_range(true);
    std::vector<Value> results;
    for (int column = 0; column < draw(1, 2); ++column) {
      const Cell cell{row_, column};
      const Value old = p_.mop(access(chance(50) ? MemoryOp::kLdr : MemoryOp::kLdwr, cell, range));
      ExeCall call = integer_call(old);
      if (chance(30)) call.feedback = chance(50) ? Feedback::kLine : Feedback::kLaunch;
      if (call.feedback == Feedback::kNone) call.cell = cell;
      const bool folded = chance(70);
      results.push_back(folded ? p_.exe(call) : old);
      store(cell, folded ? results.back() : any(), range);
    }
    integers_.insert(integers_.end(), results.begin(), results.end());
  }

  void merge() {
    const Word limit = chance(50) ? 0 : 64;
    const Merge rule{
        {chance(80) ? Advance::kIfKeyAtLeast : Advance::kAlways, chance(80) ? Advance::kIfKeyAtMost : Advance::kNever},
        {8, 8},
        limit};
    const auto pointers = p_.mex({row_, 2}, rule, {constant(limit), constant(0)});
    for (const int port : {1, 0}) {
      const Range range = fresh_range(false);
      integers_.push_back(
          p_.mop({.base = pointers[port], .offset = base(), .range = range, .cell = Cell{row_, 2}, .port = port}));
    }
    integers_.push_back(pick(pointers));
  }

  std::mt19937 random_;
  ProgramBuilder p_{{.name = "random"}};
  std::vector<Value> offsets_, integers_, reals_;
  int step_ = 4;
  int row_ = 0;
  int buffers_ = 0;
  int top_ = 0;
};

}  // namespace

RandomProgram::RandomProgram(std::uint32_t seed) {
  Generator generator{seed};
  lines_ = generator.draw(1, 9);
  count_ = generator.chance(15) ? generator.draw(200, 300) : generator.draw(1, 40);
  program_ = generator.build(count_);
  arguments_ = std::move(generator.arguments);
  memory_.resize(std::size_t{kBuffers + 8} * kBufferBytes / 4);
  for (Word& word : memory_) word = generator.real();
}

std::vector<Word> RandomProgram::run(EngineKind engine) const {
  Bench bench{{}, engine};
  Buffer& memory = bench.buffer(memory_.size());
  std::ranges::copy(memory_, memory.words.begin());
  Launch launch{program_};
  for (const Argument& argument : arguments_)
    launch.set(argument.handle, argument.value + (argument.address ? memory.address : 0));
  for (const int lines : {lines_, 1}) {
    launch.set_loops(lines, count_);
    bench.device.launch(launch);
  }
  bench.device.drain();
  return memory.words;
}

}  // namespace catena::test

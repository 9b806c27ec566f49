#include "sim/engine/vector_engine.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "sim/engine/merge_walk.hpp"
#include "sim/engine/step_engine.hpp"
#include "sim/engine/strip_stores.hpp"
#include "sim/engine/totals.hpp"

namespace catena {
namespace {

using Kind = LaneNode::Kind;

/// The Evaluator, without its calls.
struct InlineEvaluator {
  using Lane = Word;
  static Word constant(Word word) { return word; }
  [[gnu::always_inline]] Word operator()(Primitive primitive, Word a, Word b, Word c) const {
    return lane::evaluate(primitive, a, b, c);
  }
};

class VectorEngine final : public Engine {
 public:
  explicit VectorEngine(const Program& program)
      : program_{program},
        graph_{lower(program)},
        affine_{graph_},
        accesses_{program, graph_, affine_},
        chains_{graph_, accesses_, find_chains(program, graph_)},
        totals_{program, graph_, accesses_},
        stores_{program, graph_, accesses_},
        skipped_(graph_.size()),
        carry_slot_(graph_.size()) {
    for (std::size_t id = 0; id < graph_.size(); ++id) {
      if (graph_[id].kind < Kind::kScan || graph_[id].kind > Kind::kMerge || !graph_[id].live()) continue;
      carry_slot_[id] = static_cast<int>(carries_.size());
      carries_.emplace_back();
    }
  }

  const Footprint& bind(const Launch& launch, int chip, ChipMemory& memory) override {
    launch_ = &launch;
    memory_ = &memory;
    affine_.evaluate(launch, chip);
    return accesses_.bind(launch, memory);
  }

  void run() override {
    if (totals_.run(*launch_, *memory_)) return;
    const bool fused = chains_.bind(*launch_, *memory_);
    const bool strips = choose_steps(fused);
    stores_.begin(*memory_);
    checked_ = stores_.may_feed_loads();
    longest_ = Strip::kLongest;
    const Word together = fused ? chains_.lines_at_once() : launch_->outer();
    for (block_ = 0; block_ < launch_->outer();) {
      const Word lines = std::min(together, launch_->outer() - block_);
      if (fused) chains_.run(block_, lines);
      if (strips) run_lines(block_ + lines);
      block_ += lines;
    }
    stores_.end();
  }

 private:
  /// What a mex hands to the next iteration. An accumulator keeps its last result in `pointers`.
  using Carry = MergeState;

  /// Returns whether the chains leave anything to do.
  bool choose_steps(bool fused) {
    std::optional<StripValues>& values = plans_[fused ? 1 : 0];
    if (!values) {
      values.emplace(graph_, affine_,
                     plan_strips(graph_, accesses_, fused ? std::span{chains_.chains()} : std::span<const Chain>{}));
    }
    values_ = &*values;
    const StripPlan& plan = values->plan();
    const auto skipped = [&](const StripPlan::Step& step) {
      return step.ends_chain >= 0 && chains_.stores(step.ends_chain);
    };
    if (std::ranges::all_of(plan.stores, skipped)) return false;
    for (const auto* steps : {&plan.steps, &plan.stores}) {
      for (const StripPlan::Step& step : *steps) skipped_[step.node] = skipped(step);
    }
    const Strip longest{.count = static_cast<Word>(std::min<std::uint64_t>(launch_->iterations(), Strip::kLongest))};
    for (const LaneId node : plan.uniforms) values->spell_out(node, longest, values->buffer(node));
    return true;
  }

  void run_lines(Word end) {
    const Word count = launch_->inner();
    for (Strip strip{.line = block_}; strip.line < end;) {
      strip.count = std::min(longest_, count - strip.first);
      strip.lines = strip.count == count ? std::min(longest_ / count, end - strip.line) : 1;
      if (!run_strip(strip)) continue;
      strip.first += strip.count;
      if (strip.first == count) strip = {.line = strip.line + strip.lines};
    }
  }

  /// If the strip's stores feed its own loads, this only shortens the strips from here on, and returns false.
  bool run_strip(const Strip& strip) {
    if (checked_) saved_carries_ = carries_;
    for (const StripPlan::Step& step : values_->plan().steps) {
      if (!skipped_[step.node]) compute(step, strip);
    }
    if (const Word clean = checked_ ? stores_.clean_iterations(*values_, strip) : strip.size(); clean < strip.size()) {
      longest_ = clean;
      carries_ = saved_carries_;
      return false;
    }
    stores_.commit(*values_, strip, skipped_);
    return true;
  }

  [[nodiscard]] Word* buffer(LaneId node) const { return values_->buffer(node); }
  [[nodiscard]] const Word* value(LaneId node) const { return (*values_)[node]; }

  void compute(const StripPlan::Step& step, const Strip& strip) {
    const LaneId id = step.node;
    const LaneNode& node = graph_[id];
    if (node.shape == LaneNode::Shape::kAffine) return values_->spell_out(id, strip, buffer(id));
    if (step.reads_chain >= 0) {
      return read(buffer(id), chains_.result(step.reads_chain),
                  {strip.line - block_, strip.lines, strip.first, strip.count}, false);
    }
    switch (node.kind) {
      case Kind::kApply:
        return simd_.apply[static_cast<int>(node.primitive)](buffer(id), value(node.in[0]), value(node.in[1]),
                                                             value(node.in[2]), strip.size());
      case Kind::kLoad: return load(id, strip);
      case Kind::kFirstOnly: return first_only(id, strip);
      case Kind::kScan: return scan(id, strip);
      case Kind::kRecurrence: return recur(id, strip);
      default: return walk_merge(program_, node, id, *values_, strip, *memory_, carries_[carry_slot_[id]]);
    }
  }

  void read(Word* out, const Stream& stream, const Strip& strip, bool byte) const {
    if (!byte && strip.lines > 1 && !one_run(stream, strip))
      return simd_.load_lines(out, stream.at(strip.line, strip.first), stream.inner, strip.count, stream.outer,
                              strip.lines);
    for_each_run(stream, strip, [&](Word offset, const std::byte* from, Word count) {
      simd_.load(out + offset, from, stream.inner, count, byte);
    });
  }

  /// A program has more streams than the processor follows by itself.
  static void prefetch_after(const Stream& stream, const Strip& strip) {
    constexpr std::ptrdiff_t kCacheLine = 64;
    constexpr std::ptrdiff_t kFurthest = 4096;
    const std::byte* const first = stream.at(strip.line, strip.first);
    const std::ptrdiff_t bytes = stream.at(strip.line + strip.lines - 1, strip.first + strip.count) - first;
    for (std::ptrdiff_t at = 0; at < bytes && bytes <= kFurthest; at += kCacheLine) hwy::Prefetch(first + bytes + at);
  }

  void load(LaneId id, const Strip& strip) {
    const LaneNode& node = graph_[id];
    const Mop& mop = program_.mop(node.statement);
    const MemoryOpInfo& op = info(mop.op);
    Word* const out = buffer(id);
    const Stream& stream = accesses_[id];
    const bool in_place = stream.data != nullptr && stream.inner == sizeof(Word) && op.bytes > 1 &&
                          one_run(stream, strip) && !program_.areas[mop.area].stored &&
                          reinterpret_cast<std::uintptr_t>(stream.at(strip.line)) % sizeof(Word) == 0;
    values_->find_at(id, in_place ? reinterpret_cast<const Word*>(stream.at(strip.line, strip.first)) : out);
    if (stream.data != nullptr) prefetch_after(stream, strip);
    if (in_place) return;
    if (stream.data != nullptr) return read(out, stream, strip, op.bytes == 1);
    const Word* addresses = values_->addresses(node.in[0], strip, spare_[0]);
    if (simd_.gather(out, memory_->windows[mop.area], addresses, ~(op.bytes - 1), 4 * node.lane,
                     mop.op == MemoryOp::kLdr ? 7 : 0, strip.size(), op.bytes == 1)) {
      return;
    }
    const Word* uppers = mop.upper < 0 ? nullptr : values_->addresses(node.in[1], strip, spare_[1]);
    for (Word i = 0; i < strip.size(); ++i) {
      const auto upper = uppers == nullptr ? std::nullopt : std::optional{uppers[i]};
      if (mop.unpaired(addresses[i], upper)) memory_->note(Oddity::kUnpairedLoad, node.statement);
      out[i] = load_lane(op, addresses[i], upper, node.lane,
                         [&](Word at) { return memory_->read(mop.area, node.statement, at); });
    }
  }

  void first_only(LaneId id, const Strip& strip) const {
    std::fill_n(buffer(id), strip.size(), 0);
    for (Word i = 0; i < strip.size() && strip.first == 0; i += strip.count) buffer(id)[i] = value(graph_[id].in[0])[i];
  }

  /// Calls line(offset in the buffer, whether the accumulator starts afresh there) for each line of a strip.
  template <class Line>
  static void for_each_line(Feedback feedback, const Strip& strip, Line line) {
    for (Word i = 0; i < strip.lines; ++i) {
      line(i * strip.count, strip.first == 0 && (feedback == Feedback::kLine || strip.line + i == 0));
    }
  }

  void scan(LaneId id, const Strip& strip) {
    const LaneNode& node = graph_[id];
    Word& last = carries_[carry_slot_[id]].pointers[0];
    if (const LaneNode& seed = graph_[node.in[0]]; seed.kind == Kind::kLoad && node.feedback == Feedback::kLaunch) {
      const Affine& address = affine_[seed.in[0]];
      const bool moves = graph_[seed.in[0]].shape == LaneNode::Shape::kStream ||
                         (address.inner != 0 && launch_->inner() > 1) || (address.outer != 0 && launch_->outer() > 1);
      if (moves) memory_->note(Oddity::kIgnoredLoad, node.statement);
    }
    for_each_line(node.feedback, strip, [&](Word at, bool fresh) {
      simd_.scan[static_cast<int>(node.primitive)](buffer(id) + at, fresh ? value(node.in[0])[at] : last,
                                                   value(node.in[1]) + at, value(node.in[2]) + at, strip.count);
      last = buffer(id)[at + strip.count - 1];
    });
  }

  [[gnu::flatten]] void recur(LaneId id, const Strip& strip) {
    const LaneNode& node = graph_[id];
    const Function function = std::get<Exe>(program_.statements[node.statement].action).function;
    std::array<Word, 2>& carry = carries_[carry_slot_[id]].pointers;
    Inputs<Pair<const Word*>> inputs;
    for (std::size_t k = 0; k < inputs.size(); ++k) inputs[k] = {value(node.in[2 * k]), value(node.in[2 * k + 1])};
    const Pair<Word*> out{buffer(id), buffer(id + 1)};
    InlineEvaluator alu;
    Pair<Word> last{carry[0], carry[1]};
    for_each_line(node.feedback, strip, [&](Word at, bool fresh) {
      if (fresh) last = {inputs[0].low[at], inputs[0].high[at]};
      for (Word i = at; i < at + strip.count; ++i) {
        const auto input = [&](std::size_t k) { return Pair<Word>{inputs[k].low[i], inputs[k].high[i]}; };
        last = execute(alu, function, {last, input(1), input(2), input(3), input(4)});
        out.low[i] = last.low;
        out.high[i] = last.high;
      }
    });
    carry = {last.low, last.high};
  }

  const Program& program_;
  const Simd& simd_ = simd();
  const LaneGraph graph_;
  AffineValues affine_;
  Accesses accesses_;
  ChainRunner chains_;
  Totals totals_;
  StripStores stores_;
  std::array<std::optional<StripValues>, 2> plans_;  ///< without and with fusion
  std::vector<bool> skipped_;                        ///< by node
  std::vector<int> carry_slot_;
  std::vector<Carry> carries_;
  std::vector<Carry> saved_carries_;
  std::array<std::array<Word, Strip::kLongest>, 2> spare_{};

  const Launch* launch_ = nullptr;
  ChipMemory* memory_ = nullptr;
  StripValues* values_ = nullptr;
  Word block_ = 0;  ///< the first of the lines whose chains have been run
  Word longest_ = 0;
  bool checked_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_vector_engine(const Program& program) {
  if (!has_lane_graph(program)) return std::make_unique<StepEngine>(program);
  return std::make_unique<VectorEngine>(program);
}

}  // namespace catena

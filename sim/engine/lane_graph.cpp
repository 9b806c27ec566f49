#include "sim/engine/lane_graph.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace catena {
namespace {

using Kind = LaneNode::Kind;
using Shape = LaneNode::Shape;
using Lanes = Pair<LaneId>;

/// The ALU of datapath.hpp that records what it is asked to compute.
class Lowering {
 public:
  using Lane = LaneId;

  explicit Lowering(const Program& program) : program_{program}, lanes_(program.values.size(), {kNoNode, kNoNode}) {
    addresses_.resize(program.statements.size());
    graph_.reserve(4 * program.values.size());
    for (statement_ = 0; statement_ < std::ssize(program.statements); ++statement_) {
      std::visit([&](const auto& action) { lower(action); }, program.statements[statement_].action);
    }
  }

  LaneId constant(Word word) {
    const auto [entry, added] = literals_.try_emplace(word, static_cast<LaneId>(graph_.size()));
    return added ? add({.shape = Shape::kUniform, .literal = word}) : entry->second;
  }

  LaneId operator()(Primitive primitive, LaneId a, LaneId b, LaneId c) {
    if (const auto simpler = simplify(primitive, a, b, c)) return *simpler;
    if (primitive == Primitive::kAnd && known(b) == lane::kMagnitudeBits && zeroes_negative(a)) {
      primitive = Primitive::kRectify;
      a = graph_[a].in[2];
      b = c;
    }
    if (primitive == Primitive::kXor && is_sign_of_nan(b, a)) {
      primitive = Primitive::kUnsignNan;
      b = c;
    }
    if (const LaneId tap = first_of(b, Primitive::kUnsignNan, constant(0));
        primitive == Primitive::kSelect && tap != kNoNode && is_float_less(a, c, b)) {
      primitive = Primitive::kLargerFloat;
      a = std::exchange(c, constant(0));
      b = tap;
    }
    Shape shape = std::max({graph_[a].shape, graph_[b].shape, graph_[c].shape});
    const bool linear = (primitive >= Primitive::kAdd3 && primitive <= Primitive::kSub) ||
                        (primitive == Primitive::kShiftLeft && graph_[b].shape == Shape::kUniform);
    if (shape == Shape::kAffine && !linear) shape = Shape::kStream;
    return add({.kind = Kind::kApply, .shape = shape, .in = {a, b, c}, .primitive = primitive});
  }

  LaneGraph finish() {
    count_uses();
    // A mex reads its keys itself, but they must count as loads.
    for (const LaneNode& node : graph_) {
      if (node.kind != Kind::kMerge || !node.live()) continue;
      for (const int load : std::get<Mex>(program_.statements[node.statement].action).load) {
        keys_.push_back(lanes_[program_.mop(load).data[0].id].high);
      }
    }
    count_uses();
    for (const LaneNode& node : graph_) {
      const int seeds = !node.live() ? 0 : node.kind == Kind::kScan ? 1 : node.kind == Kind::kRecurrence ? 2 : 0;
      for (int lane = 0; lane < seeds; ++lane) graph_[node.in[lane]].seed_only = graph_[node.in[lane]].uses == 1;
    }
    return std::move(graph_);
  }

 private:
  LaneId add(LaneNode node) {
    node.statement = statement_;
    const bool accumulator = node.kind >= Kind::kCounter && node.kind <= Kind::kSecond;
    fed_back_.push_back(node.kind == Kind::kPrevious ||
                        (!accumulator && std::ranges::any_of(node.in, [&](LaneId in) { return fed_back_[in]; })));
    graph_.push_back(node);
    return static_cast<LaneId>(graph_.size()) - 1;
  }

  void count_uses() {
    for (LaneNode& node : graph_) node.uses = 0;
    for (const LaneId key : keys_) ++graph_[key].uses;
    for (std::size_t id = graph_.size(); id-- > 0;) {
      for (const LaneId in : graph_[id].in) graph_[in].uses += graph_[id].live() ? 1 : 0;
    }
  }

  [[nodiscard]] std::optional<Word> known(LaneId node) const {
    return graph_[node].kind == Kind::kLiteral ? std::optional{graph_[node].literal} : std::nullopt;
  }

  /// The first input of `node` if it is primitive(that, second), and otherwise kNoNode.
  [[nodiscard]] LaneId first_of(LaneId node, Primitive primitive, LaneId second) const {
    if (node == kNoNode || graph_[node].kind != Kind::kApply || graph_[node].primitive != primitive) return kNoNode;
    return graph_[node].in[1] == second ? graph_[node].in[0] : kNoNode;
  }

  /// Whether `node` is ((x + kFractionBits) & x) >> 31 ? 0 : x.
  bool zeroes_negative(LaneId node) {
    const LaneId flag = first_of(node, Primitive::kSelect, constant(0));
    if (flag == kNoNode) return false;
    const LaneId x = graph_[node].in[2];
    const LaneId both = first_of(flag, Primitive::kShiftRight, constant(31));
    return first_of(first_of(both, Primitive::kAnd, x), Primitive::kAdd, constant(lane::kFractionBits)) == x;
  }

  /// Whether `sign` is (x > kMinusInfinity) << 31.
  bool is_sign_of_nan(LaneId sign, LaneId x) {
    const LaneId flag = first_of(sign, Primitive::kShiftLeft, constant(31));
    return first_of(flag, Primitive::kGreater, constant(lane::kMinusInfinity)) == x;
  }

  /// Whether `flag` is (x < y) ^ (x | y) >> 31.
  bool is_float_less(LaneId flag, LaneId x, LaneId y) {
    if (graph_[flag].kind != Kind::kApply) return false;
    const LaneId reverse = graph_[flag].in[1];
    return first_of(first_of(flag, Primitive::kXor, reverse), Primitive::kLess, y) == x &&
           first_of(first_of(reverse, Primitive::kShiftRight, constant(31)), Primitive::kOr, y) == x;
  }

  std::optional<LaneId> simplify(Primitive primitive, LaneId a, LaneId b, LaneId c) {
    using enum Primitive;
    if (known(a) && known(b) && known(c)) {
      return constant(Evaluator{}(primitive, graph_[a].literal, graph_[b].literal, graph_[c].literal));
    }
    switch (primitive) {
      case kCopy: return a;
      case kAnd:
        if (known(a) == 0U || known(b) == 0U) return constant(0);
        return known(b) == ~0U ? std::optional{a} : std::nullopt;
      case kAdd:
      case kOr:
      case kXor:
        if (known(a) == 0U) return b;
        [[fallthrough]];
      case kSub:
      case kShiftLeft:
      case kShiftRight: return known(b) == 0U ? std::optional{a} : std::nullopt;
      default: return std::nullopt;
    }
  }

  Lanes lanes(Value value) {
    if (!value) return {constant(0), constant(0)};
    if (lanes_[value.id].low != kNoNode) return lanes_[value.id];
    const auto lane = [&](int index) {
      if (program_[value].kind == ValueInfo::Kind::kLiteral)
        return constant(static_cast<Word>(program_[value].literal >> 32 * index));
      return add({.kind = Kind::kArgument, .shape = Shape::kUniform, .argument = value, .lane = index});
    };
    return lanes_[value.id] = {lane(0), lane(1)};
  }

  LaneId first_only(LaneId node) { return known(node) == 0U ? node : add({.kind = Kind::kFirstOnly, .in = {node}}); }

  /// An accumulator whose result is primitive(last result, b, c).
  LaneId accumulate(Feedback feedback, Primitive primitive, LaneId seed, LaneId b, LaneId c) {
    const bool per_line = graph_[b].kind == Kind::kFirstOnly;
    const LaneId step = per_line ? graph_[b].in[0] : b;
    if ((primitive == Primitive::kAdd || primitive == Primitive::kSub) && graph_[step].shape == Shape::kUniform &&
        graph_[seed].shape != Shape::kStream) {
      const LaneId signed_step = (*this)(primitive, constant(0), step, constant(0));
      return add({.kind = Kind::kCounter,
                  .shape = Shape::kAffine,
                  .in = {seed, signed_step},
                  .feedback = feedback,
                  .per_line = per_line});
    }
    return add({.kind = Kind::kScan, .in = {seed, b, c}, .primitive = primitive, .feedback = feedback});
  }

  /// The lane whose result is `next` where `previous` is its last one, if it does not need the general recurrence.
  std::optional<LaneId> close_loop(Feedback feedback, LaneId seed, LaneId previous, LaneId next) {
    if (!fed_back_[next]) return next;
    if (next == previous) return accumulate(feedback, Primitive::kAdd, seed, constant(0), constant(0));
    const LaneNode node = graph_[next];
    if (node.kind != Kind::kApply || node.in[0] != previous || fed_back_[node.in[1]] || fed_back_[node.in[2]])
      return {};
    return accumulate(feedback, node.primitive, seed, node.in[1], node.in[2]);
  }

  Lanes add_twin(const LaneNode& node) {
    const LaneId first = add(node);
    return {first, add({.kind = Kind::kSecond, .in = {first}})};
  }

  void lower(const Exe& exe) {
    Inputs<Lanes> in;
    std::ranges::transform(exe.in, in.begin(), [&](Value value) { return lanes(value); });
    if (exe.first_only) in[1] = {first_only(in[1].low), first_only(in[1].high)};
    if (exe.feedback == Feedback::kNone) {
      lanes_[exe.out.id] = execute(*this, exe.function, in);
      return;
    }
    LaneNode general{.kind = Kind::kRecurrence, .feedback = exe.feedback};
    for (const Lanes input : in) {
      general.in.push_back(input.low);
      general.in.push_back(input.high);
    }
    const Lanes seed = std::exchange(in[0], {add({.kind = Kind::kPrevious}), add({.kind = Kind::kPrevious})});
    const Lanes next = execute(*this, exe.function, in);
    const auto low = close_loop(exe.feedback, seed.low, in[0].low, next.low);
    const auto high = close_loop(exe.feedback, seed.high, in[0].high, next.high);
    const Lanes fallback = add_twin(general);
    lanes_[exe.out.id] = {low.value_or(fallback.low), high.value_or(fallback.high)};
  }

  void lower(const Cex& cex) {
    lanes_[cex.out.id] = condition(
        *this, std::array{lanes(cex.in[0]), lanes(cex.in[1]), lanes(cex.in[2]), lanes(cex.in[3])}, cex.pattern);
  }

  LaneId offset(const Mop& mop) { return masked(*this, mop.mask, lanes(mop.offset)).low; }

  void lower(const Mex& mex) {
    const Lanes pointers = add_twin({.kind = Kind::kMerge,
                                     .in = {lanes(mex.start[0]).low, lanes(mex.start[1]).low,
                                            offset(program_.mop(mex.load[0])), offset(program_.mop(mex.load[1]))}});
    lanes_[mex.out[0].id] = {pointers.low, constant(0)};
    lanes_[mex.out[1].id] = {pointers.high, constant(0)};
  }

  void lower(const Mop& mop) {
    const MemoryOpInfo& op = info(mop.op);
    const LaneId zero = constant(0);
    LaneId base = lanes(mop.base).low;
    if (mop.increment) {
      const LaneId size = constant(op.bytes);
      base = accumulate(Feedback::kLaunch, Primitive::kAdd, (*this)(Primitive::kSub, base, size, zero), size, zero);
    }
    const LaneId address = addresses_[statement_] = (*this)(Primitive::kAdd, base, offset(mop), zero);
    for (int lane = 0; lane < op.lanes(); ++lane) {
      const auto half = lane % 2 == 0 ? &Lanes::low : &Lanes::high;
      LaneNode node{.kind = op.store ? Kind::kStore : Kind::kLoad, .in = {address}, .lane = lane};
      if (op.store) node.in.push_back(lanes(mop.data[lane / 2]).*half);
      if (mop.condition) node.in.push_back(lanes(mop.condition).*half);
      if (mop.upper >= 0) node.in.push_back(addresses_[mop.upper]);
      const LaneId added = add(node);
      if (!op.store) lanes_[mop.data[lane / 2].id].*half = added;
    }
    if (!op.store && op.lanes() == 1) lanes_[mop.data[0].id].high = zero;
  }

  const Program& program_;
  LaneGraph graph_;
  std::vector<bool> fed_back_;  ///< by node: whether it depends on a kPrevious
  std::vector<Lanes> lanes_;    ///< by value
  std::vector<LaneId> addresses_;
  std::vector<LaneId> keys_;
  std::map<Word, LaneId> literals_;
  int statement_ = 0;
};

}  // namespace

bool has_lane_graph(const Program& program) {
  return std::ranges::none_of(program.statements, [](const Statement& statement) {
    const Exe* exe = std::get_if<Exe>(&statement.action);
    const Mop* mop = std::get_if<Mop>(&statement.action);
    return (exe != nullptr && exe->function.op == Op::kSfma) || (mop != nullptr && !info(mop->op).local);
  });
}

LaneGraph lower(const Program& program) { return Lowering{program}.finish(); }

AffineValues::AffineValues(const LaneGraph& graph) : graph_{graph}, values_(graph.size()) {
  for (LaneId id = 0; id < std::ssize(graph); ++id) {
    const LaneNode& node = graph[id];
    if (!node.live() || node.shape == Shape::kStream) continue;
    if (node.kind == Kind::kLiteral) {
      values_[id].base = node.literal;
    } else if (node.kind == Kind::kArgument) {
      arguments_.push_back({id, node.argument.slot, node.argument.chips > 1 ? 1 : 0, 32 * node.lane});
    } else {
      formulas_.push_back({id,
                           {node.in[0], node.in[1], node.in.back()},
                           node.primitive,
                           node.kind == Kind::kApply && node.primitive == Primitive::kAdd});
    }
  }
}

Affine AffineValues::compute(const Formula& formula, Word inner_count) const {
  const LaneNode& node = graph_[formula.node];
  const Affine& a = values_[formula.in[0]];
  const Affine& b = values_[formula.in[1]];
  const Affine& c = values_[formula.in[2]];
  if (node.kind == Kind::kCounter) {
    // An accumulator is updated before it is used, so the first iteration already sees one step.
    if (node.feedback == Feedback::kLine) return {a.base + b.base, b.base, a.outer};
    return node.per_line ? Affine{a.base + b.base, 0, b.base} : Affine{a.base + b.base, b.base, b.base * inner_count};
  }
  const Evaluator alu;
  const Word base = alu(formula.primitive, a.base, b.base, c.base);
  if (node.shape == Shape::kUniform) return {base};
  if (formula.primitive == Primitive::kShiftLeft) {
    return {base, alu(formula.primitive, a.inner, b.base, 0), alu(formula.primitive, a.outer, b.base, 0)};
  }
  return {base, alu(formula.primitive, a.inner, b.inner, c.inner), alu(formula.primitive, a.outer, b.outer, c.outer)};
}

void AffineValues::evaluate(const Launch& launch, int chip) {
  const std::span<const std::uint64_t> slots = launch.slots();
  for (const Argument& argument : arguments_) {
    values_[argument.node].base = static_cast<Word>(slots[argument.slot + argument.chip_step * chip] >> argument.shift);
  }
  for (const Formula& formula : formulas_) {
    const Affine& a = values_[formula.in[0]];
    const Affine& b = values_[formula.in[1]];
    values_[formula.node] =
        formula.sum ? Affine{a.base + b.base, a.inner + b.inner, a.outer + b.outer} : compute(formula, launch.inner());
  }
}

}  // namespace catena

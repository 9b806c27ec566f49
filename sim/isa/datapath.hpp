#pragma once
// How a cell wires primitives together. `Alu` either computes lanes (Evaluator) or records them (the vector
// engine's graph); it offers the type `Lane`, `constant(word)` and `operator()(primitive, a, b, c)`.

#include <array>
#include <cstdint>

#include "sim/isa/opcodes.hpp"

namespace catena {

/// A 64-bit register as its two lanes.
template <class Lane>
struct Pair {
  Lane low{};
  Lane high{};
};

constexpr Pair<Word> split(std::uint64_t value) { return {static_cast<Word>(value), static_cast<Word>(value >> 32)}; }
constexpr std::uint64_t join(Pair<Word> pair) { return std::uint64_t{pair.high} << 32 | pair.low; }

struct Evaluator {
  using Lane = Word;
  static Word constant(Word word) { return word; }
  Word operator()(Primitive primitive, Word a, Word b, Word c) const;
};

/// What an ALU is configured to do: shift(logic(op(a, b, c), d), e).
struct Function {
  Op op = Op::kNop;
  std::array<Expand, 3> expand{};
  Logic logic = Logic::kNop;
  Shift shift = Shift::kNop;

  /// An exe of three OP_NOPs leaves its ALU free: programs use it to steer placement.
  [[nodiscard]] bool does_something() const { return op != Op::kNop || logic != Logic::kNop || shift != Shift::kNop; }
};

/// The inputs a, b, c, d and e of a Function.
template <class T>
using Inputs = std::array<T, 5>;

template <class Alu, class P = Pair<typename Alu::Lane>>
P expanded(Alu& alu, Expand expand, P x) {
  const auto both = [&](Primitive widen) {
    return P{alu(widen, x.low, x.low, x.low), alu(widen, x.high, x.high, x.high)};
  };
  switch (expand) {
    case Expand::kWhole: break;
    case Expand::kLowTwice: return {x.low, x.low};
    case Expand::kHighTwice: return {x.high, x.high};
    case Expand::kLowBytes: return both(Primitive::kWidenLow);
    case Expand::kHighBytes: return both(Primitive::kWidenHigh);
  }
  return x;
}

template <class Alu, class P = Pair<typename Alu::Lane>>
P first_stage(Alu& alu, const OpInfo& op, P a, P b, P c) {
  const auto zero = alu.constant(0);
  const auto low = [&] { return alu(op.primitive, a.low, b.low, c.low); };
  switch (op.wiring) {
    case Wiring::kPerLane: return {low(), alu(op.primitive, a.high, b.high, c.high)};
    case Wiring::kLowOnly: return {low(), zero};
    case Wiring::kKeepHigh: return {low(), a.high};
    case Wiring::kSharedB: return {low(), alu(op.primitive, a.high, b.low, c.high)};
    case Wiring::kMatchedKeys: {
      const auto product = alu(Primitive::kFml, b.low, c.low, zero);
      return {alu(op.primitive, a.low, product, alu(Primitive::kSameKey, b.high, c.high, zero)), zero};
    }
    case Wiring::kStochastic: break;  // needs the generator: Stochastic::execute
  }
  return a;
}

/// The result of an `exe`.
template <class Alu, class P = Pair<typename Alu::Lane>>
P execute(Alu& alu, const Function& function, const Inputs<P>& in) {
  const OpInfo& op = info(function.op);
  const auto zero = alu.constant(0);
  const auto input = [&](int i) { return i < op.inputs ? expanded(alu, function.expand[i], in[i]) : P{zero, zero}; };
  P x = first_stage(alu, op, input(0), input(1), input(2));
  if (function.logic != Logic::kNop) {
    const Primitive logic = info(function.logic).primitive;
    x = {alu(logic, x.low, in[3].low, zero), alu(logic, x.high, in[3].high, zero)};
  }
  if (function.shift != Shift::kNop) {
    const Primitive shift = info(function.shift).primitive;
    x = {alu(shift, x.low, in[4].low, zero), alu(shift, x.high, in[4].low, zero)};
  }
  return x;
}

/// The result of a `cex` on c3, c2, c1, c0: in each lane, the bit of `pattern` that their lowest bits select.
template <class Alu, class P = Pair<typename Alu::Lane>>
P condition(Alu& alu, const std::array<P, 4>& c, std::uint16_t pattern) {
  const auto decide = [&](auto P::* lane) {
    const auto index = alu(Primitive::kConditionIndex, c[1].*lane, c[2].*lane, c[3].*lane);
    return alu(Primitive::kCondition, c[0].*lane, index, alu.constant(pattern));
  };
  return {decide(&P::low), decide(&P::high)};
}

/// The part of an offset that `mask` selects.
template <class Alu, class P = Pair<typename Alu::Lane>>
P masked(Alu& alu, Mask mask, P offset) {
  if (mask == Mask::kD0) return offset;
  const auto zero = alu.constant(0);
  if (mask >= Mask::kW0) return {mask == Mask::kW0 ? offset.low : offset.high, zero};
  const bool half = mask >= Mask::kH0;
  const Word position = (static_cast<Word>(mask) & 7) * (half ? 16 : 8);
  return {alu(Primitive::kField, position < 32 ? offset.low : offset.high, alu.constant(position % 32),
              alu.constant(half ? 0xffff : 0xff)),
          zero};
}

}  // namespace catena

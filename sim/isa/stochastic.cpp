#include "sim/isa/stochastic.hpp"

#include <algorithm>

namespace catena {
namespace {

constexpr int kSamples = 12;
constexpr Word kSign = 0x80;
constexpr Word kMagnitude = 0x7f;

}  // namespace

std::uint64_t Stochastic::draw(int index) {
  std::uint64_t& state = states_.at(index);
  const std::uint64_t drawn = state;
  state ^= state << 29;
  state ^= state >> 27;
  state ^= state << 37;
  return drawn;
}

Pair<Word> Stochastic::execute(const Function& function, const Inputs<Pair<Word>>& in) {
  Evaluator alu;
  const auto input = [&](int i) { return join(expanded(alu, function.expand.at(i), in.at(i))); };
  const std::uint64_t a = input(0);
  const std::uint64_t b = input(1);
  const std::uint64_t c = input(2);
  std::array<std::uint64_t, 8> random{};
  for (int i = 0; i < 8; ++i) random[i] = draw(i);

  std::array<Word, 2> counts{};  // of positive and of negative products
  for (int i = 0; i < 8; ++i) {
    const auto x = static_cast<Word>(b >> 8 * i);
    const auto y = static_cast<Word>(c >> 8 * i);
    for (int j = 0; j < kSamples; ++j) {
      counts[lane::flag(((x ^ y) & kSign) != 0)] += lane::flag((random[i] >> 4 * j & 15) <= (x & kMagnitude) &&
                                                               (random[(i + 1) % 8] >> 4 * j & 15) <= (y & kMagnitude));
    }
  }
  for (Word& count : counts) count = lane::shift_right(count, in[3].low);
  counts[lane::flag((a & kSign) != 0)] += a & kMagnitude;
  return {(counts[0] < counts[1] ? kSign : 0) | std::min(lane::distance(counts[0], counts[1]), kMagnitude), 0};
}

Pair<Word> evaluate(const Function& function, const Inputs<Pair<Word>>& in, Stochastic& generator) {
  Evaluator alu;
  if (function.op != Op::kSfma) return execute(alu, function, in);
  const Function rest{.logic = function.logic, .shift = function.shift};
  return execute(alu, rest, Inputs<Pair<Word>>{generator.execute(function, in), {}, {}, in[3], in[4]});
}

}  // namespace catena

#pragma once

#include <array>
#include <cstdint>

#include "sim/isa/datapath.hpp"

namespace catena {

/// OP_SFMA, a multiply-add on sign-magnitude bytes by random sampling, and the generator that it draws from.
class Stochastic {
 public:
  /// a + b·c over the eight bytes of b and c, with the counts shifted right by d.
  Pair<Word> execute(const Function& function, const Inputs<Pair<Word>>& in);

  /// Returns state `index` and advances it.
  std::uint64_t draw(int index);

 private:
  std::array<std::uint64_t, 8> states_{0xc3c3c3c3a5a5a5a5, 0x123456789abcdef0, 0xe1e1e1e1d4d4d4d4, 0x8888777766665555,
                                       0x8787878796969696, 0xfedcba9876543210, 0x5a5a5a5a3c3c3c3c, 0xbbbbccccddddeeee};
};

/// The result of any `exe`, computed at once.
Pair<Word> evaluate(const Function& function, const Inputs<Pair<Word>>& in, Stochastic& generator);

}  // namespace catena

#pragma once
// The few forms that an argument of exe, mop and their kin may take.

#include <optional>

#include "host/cc/region/tokens.hpp"

namespace catena::cc {

/// A constant, or a variable with literal indices.
struct Term {
  std::optional<std::uint64_t> constant;
  std::string root;                    ///< `v` of `v[3][CHIP]`
  std::vector<std::uint64_t> indices;  ///< the literal ones
  std::string name;                    ///< `v[3]`: two terms are the same variable if they are spelt alike
  bool per_chip = false;
  bool address = false;    ///< `&v`
  bool increment = false;  ///< `v++`

  /// As C, without & and ++.
  [[nodiscard]] std::string expression() const { return per_chip && name != "CHIP" ? name + "[CHIP]" : name; }
  /// `v[index]`
  [[nodiscard]] Term element(int index) const;
};

/// A term, or `INIT0?first:term`.
struct Argument : Term {
  std::optional<Term> first;
};

/// `call` is where to report an empty argument.
Argument parse_argument(const Token& call, Tokens tokens, Warnings& warnings);

}  // namespace catena::cc

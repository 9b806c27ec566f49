#pragma once
// The shape of a region: one nest of loops round a list of calls.

#include "host/cc/region/operands.hpp"

namespace catena::cc {

/// The tokens that stand for the markers once the preprocessor has run. `begin` is followed by "NAME" and mapdist.
inline constexpr std::string_view kBeginToken = "__catena_begin";
inline constexpr std::string_view kEndToken = "__catena_end";
inline constexpr std::string_view kDrainToken = "__catena_drain_marker";

struct Loop {
  const Token* header = nullptr;
  std::string counter;
  std::string count;  ///< `INIT0=1,LOOP0=n` as C; empty for a `while`
  std::string start;  ///< `x=e`
  Term started;       ///< that x
};

struct Call {
  const Token* function;
  std::vector<Tokens> arguments;
  bool innermost;  ///< it stands inside every loop
};

struct Outline {
  const Token* marker = nullptr;
  std::string name;
  int mapdist = 0;
  std::optional<int> chips;  ///< of the chip loop
  std::optional<Loop> outer;
  Loop inner;
  std::vector<Call> calls;
};

/// `tokens` run from the begin token up to the end token, which is left out.
Outline parse_outline(Tokens tokens, Warnings& warnings);

}  // namespace catena::cc

#pragma once
// The vector engine's inner loops, compiled for each instruction set and chosen at run time by Highway.

#include <cstddef>
#include <span>

#include "sim/engine/chip_memory.hpp"

namespace catena {

/// `apply` works in steps of this many words, so its arrays must have room for a whole last step.
inline constexpr std::size_t kApplyStep = 16;

/// One line of a chain's output: out[i] = seed[i] + Σ coefficient[k] × source[k][i], summed in order, + addend[i].
struct ChainRow {
  struct Term {
    const std::byte* data = nullptr;
    bool moves = false;  ///< if false, the first float serves every position
  };
  Term seed;
  Term addend;  ///< optional
  std::byte* out = nullptr;
  bool rectify = false;  ///< as Primitive::kRectify
};

/// Rows that multiply the same sources.
struct ChainPanel {
  std::span<const std::byte* const> sources;  ///< up to a vector beyond `length` is read
  std::span<const ChainRow> rows;
  const Word* coefficients;  ///< floats, by source and then row
  std::size_t length;
};

struct Simd {
  using Apply = void (*)(Word* out, const Word* a, const Word* b, const Word* c, std::size_t count);
  /// out[i] = primitive(out[i - 1], b[i], c[i]), starting from `last`.
  using Scan = void (*)(Word* out, Word last, const Word* b, const Word* c, std::size_t count);

  std::array<Apply, kPrimitiveCount> apply;
  std::array<Scan, kPrimitiveCount> scan;
  void (*ramp)(Word* out, Word first, Word step, std::size_t count);
  /// Words, or bytes, that lie `step` bytes apart.
  void (*load)(Word* out, const std::byte* from, std::ptrdiff_t step, std::size_t count, bool byte);
  /// The same for the words of several lines. It may read two vectors past a line's end, and write kApplyStep words
  /// past.
  void (*load_lines)(Word* out, const std::byte* from, std::ptrdiff_t step, std::size_t count, std::ptrdiff_t line_step,
                     std::size_t lines);
  /// `enabled` may be null.
  void (*store)(std::byte* to, std::ptrdiff_t step, const Word* data, const Word* enabled, std::size_t count,
                bool byte);
  /// Loads from (address & keep) + add. Returns false, having done nothing, if one of these lies outside the window
  /// or an address has a bit of `forbid`.
  bool (*gather)(Word* out, const Window& window, const Word* addresses, Word keep, Word add, Word forbid,
                 std::size_t count, bool byte);
  void (*multiply_add)(const ChainPanel& panel);
};

/// The loops for the best instruction set that this processor has.
const Simd& simd();

}  // namespace catena

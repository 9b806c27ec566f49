#pragma once

#include <hwy/aligned_allocator.h>

#include "sim/engine/strip_plan.hpp"

namespace catena {

/// Consecutive iterations: some whole lines, or part of one. Their values lie in a buffer in the order of time.
struct Strip {
  static constexpr Word kLongest = 256;

  Word line = 0;
  Word lines = 1;
  Word first = 0;  ///< position in the line
  Word count = 0;  ///< in each line

  [[nodiscard]] Word size() const { return lines * count; }
};

/// The values of a strip's nodes, under one plan.
class StripValues {
 public:
  StripValues(const LaneGraph& graph, const AffineValues& affine, StripPlan plan)
      : graph_{graph}, affine_{affine}, plan_{std::move(plan)}, words_{hwy::AllocateAligned<Word>(words())} {
    std::fill_n(words_.get(), words(), 0);
    for (LaneId node = 0; node < std::ssize(graph); ++node)
      values_.push_back(plan_.buffer[node] < 0 ? nullptr : buffer(node));
  }

  [[nodiscard]] const StripPlan& plan() const { return plan_; }
  /// A node's own buffer, to be written.
  [[nodiscard]] Word* buffer(LaneId node) const { return words_.get() + plan_.buffer[node] * kPitch; }
  const Word* operator[](LaneId node) const { return values_[node]; }
  /// Lets a load's values be read where they lie, or again from its buffer.
  void find_at(LaneId node, const Word* values) { values_[node] = values; }

  /// Writes out a uniform or affine node.
  void spell_out(LaneId node, const Strip& strip, Word* out) const {
    const Affine& value = affine_[node];
    for (Word line = 0; line < strip.lines; ++line, out += strip.count) {
      simd_.ramp(out, value.base + value.outer * (strip.line + line) + value.inner * strip.first, value.inner,
                 strip.count);
    }
  }

  /// An address in each iteration. `spare` holds it if it has no buffer.
  const Word* addresses(LaneId node, const Strip& strip, std::array<Word, Strip::kLongest>& spare) const {
    if (graph_[node].shape == LaneNode::Shape::kStream) return (*this)[node];
    spell_out(node, strip, spare.data());
    return spare.data();
  }

 private:
  static constexpr std::ptrdiff_t kPitch = Strip::kLongest + kApplyStep;

  [[nodiscard]] std::size_t words() const { return static_cast<std::size_t>(plan_.buffers + 1) * kPitch; }

  const LaneGraph& graph_;
  const AffineValues& affine_;
  const Simd& simd_ = simd();
  StripPlan plan_;
  hwy::AlignedFreeUniquePtr<Word[]> words_;  // NOLINT(*-avoid-c-arrays)
  std::vector<const Word*> values_;          ///< by node
};

inline bool one_run(const Stream& stream, const Strip& strip) {
  return strip.lines == 1 || std::int64_t{stream.inner} * strip.count == stream.outer;
}

/// Calls run(offset in the buffer, first byte, count) for as few runs as cover a strip of `stream`.
template <class Run>
void for_each_run(const Stream& stream, const Strip& strip, Run run) {
  if (one_run(stream, strip)) return run(0, stream.at(strip.line, strip.first), strip.size());
  for (Word line = 0; line < strip.lines; ++line)
    run(line * strip.count, stream.at(strip.line + line, strip.first), strip.count);
}

}  // namespace catena

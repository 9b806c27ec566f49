#include "kernels/copier.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "kernels/threads.hpp"
#include "sim/isa/primitives.hpp"

namespace catena {
namespace {

using Kind = Packing::Kind;

/// A block takes in further axes until it has this many floats, if that leaves it below the largest size.
constexpr Index kLeastBlock = 1024;
constexpr Index kLargestBlock = 65536;
/// Fewer floats than this are not worth another thread.
constexpr Index kFloatsPerThread = 32768;
constexpr Index kChunk = 8;

/// Calls move(from, to, a constant count) for chunks that cover a run. The last may overlap the one before.
template <class Move>
void in_chunks(const float* from, float* to, Index count, Move move) {
  const auto cover = [&]<Index kSize>() {
    for (Index i = 0; i + kSize < count; i += kSize) move(from + i, to + i, std::integral_constant<Index, kSize>{});
    move(from + count - kSize, to + count - kSize, std::integral_constant<Index, kSize>{});
  };
  if (count >= kChunk) return cover.template operator()<kChunk>();
  if (count >= kChunk / 2) return cover.template operator()<kChunk / 2>();
  cover.template operator()<1>();
}

/// The inner axes form a *block*. Most blocks meet the tensor's edges in the same way as the one before, so a block's
/// runs are listed once and replayed.
class Copier {
 public:
  Copier(const Packing& packing, const float* from, float* to)
      : packing_{packing},
        from_{from},
        to_{to},
        reach_(packing.coordinates.size(), -1),
        at_(reach_.size()),
        key_(reach_.size()) {
    for (auto axis = packing.axes.rbegin(); axis != packing.axes.rend(); ++axis) {
      if (axis->count == 1 && !(inner_.empty() && axis + 1 == packing.axes.rend())) continue;
      const bool inner =
          inner_.empty() || (outer_.empty() && block_ < kLeastBlock && block_ * axis->count <= kLargestBlock);
      if (!inner) {
        outer_.push_back(*axis);
        continue;
      }
      Index& reach = reach_[axis->coordinate];
      const bool signs = packing.kind == Kind::kSigns && inner_.empty();
      inner_.push_back({*axis, axis->step * packing.coordinates[axis->coordinate].stride, block_, reach < 0});
      reach = std::max<Index>(reach, 0) + (axis->count - 1) * axis->step;
      block_ *= signs ? 1 : axis->count;
    }
  }

  [[nodiscard]] Index blocks() const { return packing_.packed_floats() / block_; }

  void run(Index begin, Index end) {
    for (Index block = begin; block < end; ++block) {
      for (std::size_t index = 0; index < at_.size(); ++index) at_[index] = packing_.coordinates[index].start;
      Index rest = block;
      for (const auto [count, coordinate, step] : outer_) {
        at_[coordinate] += rest % count * step;
        rest /= count;
      }
      copy_block(block * block_);
    }
  }

 private:
  struct Level {
    Packing::Axis axis;
    Index tensor_step;
    Index packed_step;
    bool checks;  ///< no axis further in moves its coordinate
  };
  /// From the block's corner.
  struct Run {
    Index tensor;
    Index packed;
    Index count;
  };

  void copy_block(Index packed) {
    constexpr Index kInside = std::numeric_limits<Index>::min();
    Index tensor = 0;
    for (std::size_t index = 0; index < at_.size(); ++index) {
      const Packing::Coordinate& coordinate = packing_.coordinates[index];
      const bool inside = at_[index] >= 0 && at_[index] + std::max<Index>(reach_[index], 0) < coordinate.size;
      if (!inside && reach_[index] < 0) return pad(packed, block_);
      const Index key = inside ? kInside : at_[index];
      listed_ = std::exchange(key_[index], key) == key && listed_;
      tensor += at_[index] * coordinate.stride;
    }
    if (!std::exchange(listed_, true)) {
      runs_.clear();
      gaps_.clear();
      list(inner_.size() - 1, 0, 0);
    }
    // One long fill is quicker than many short ones.
    if (std::ssize(gaps_) * 4 * kChunk > block_) {
      pad(packed, block_);
    } else {
      for (const Run& gap : gaps_) pad(packed + gap.packed, gap.count);
    }
    replay(tensor, packed);
  }

  /// The steps of a level that stay inside the tensor.
  [[nodiscard]] std::pair<Index, Index> inside(const Level& level) const {
    const auto [count, coordinate, step] = level.axis;
    const Index at = at_[coordinate];
    const Index size = packing_.coordinates[coordinate].size;
    if (!level.checks || (at >= 0 && at + (count - 1) * step < size)) return {0, count};
    if (step == 0) return {0, 0};
    const auto steps_to = [&](Index edge) { return edge <= at ? 0 : std::min(count, divide_up(edge - at, step)); };
    return {steps_to(0), steps_to(size)};
  }

  void list(std::size_t depth, Index tensor, Index packed) {  // NOLINT(misc-no-recursion): one level for each axis
    const Level& level = inner_[depth];
    const auto [begin, end] = inside(level);
    if (depth == 0 && packing_.kind == Kind::kSigns) return runs_.push_back({tensor, packed, end});
    if (begin > 0) gaps_.push_back({0, packed, begin * level.packed_step});
    if (end < level.axis.count)
      gaps_.push_back({0, packed + end * level.packed_step, (level.axis.count - end) * level.packed_step});
    if (depth == 0) {
      if (end > begin) runs_.push_back({tensor + begin * level.tensor_step, packed + begin, end - begin});
      return;
    }
    Index& at = at_[level.axis.coordinate];
    const Index first = at;
    for (Index i = begin; i < end; ++i) {
      at = first + i * level.axis.step;
      list(depth - 1, tensor + i * level.tensor_step, packed + i * level.packed_step);
    }
    at = first;
  }

  void pad(Index begin, Index count) const {
    if (packing_.unpacks()) return;
    if (packing_.padding == 0) {
      std::memset(to_ + begin, 0, count * kFloatBytes);
    } else {
      std::fill_n(to_ + begin, count, packing_.padding);
    }
  }

  void replay(Index tensor, Index packed) const {
    const bool unpacks = packing_.unpacks();
    const Index step = inner_[0].tensor_step;
    const auto each = [&](auto move) {
      for (const Run& run : runs_) {
        const Index in_tensor = tensor + run.tensor;
        const Index in_packed = packed + run.packed;
        move(from_ + (unpacks ? in_packed : in_tensor), to_ + (unpacks ? in_tensor : in_packed), run.count);
      }
    };
    if (packing_.kind == Kind::kSigns)
      return each([step](const float* from, float* to, Index count) { *to = signs(from, step, count); });
    if (packing_.kind == Kind::kUnpackRelu) {
      return each([step](const float* from, float* to, Index count) {
        for (Index i = 0; i < count; ++i)
          to[i * step] = lane::real(lane::evaluate(Primitive::kRectify, lane::bits(from[i]), 0, 0));
      });
    }
    if (step == 1) {
      return each([](const float* from, float* to, Index count) {
        in_chunks(from, to, count,
                  [](const float* in, float* out, auto size) { std::memcpy(out, in, size * kFloatBytes); });
      });
    }
    if (step == 2 && !unpacks)
      return each([](const float* from, float* to, Index count) { stride(from, 2, to, 1, count); });
    each([&](const float* from, float* to, Index count) {
      stride(from, unpacks ? 1 : step, to, unpacks ? step : 1, count);
    });
  }

  [[gnu::always_inline]] static void stride(const float* __restrict from, Index from_step, float* __restrict to,
                                            Index to_step, Index count) {
    for (Index i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
  }

  static float signs(const float* from, Index step, Index count) {
    std::uint32_t word = 0;
    for (Index i = 0; i < count; ++i) word |= static_cast<std::uint32_t>(from[i * step] < 0) << 2 * i;
    return std::bit_cast<float>(word);
  }

  const Packing& packing_;
  const float* from_;
  float* to_;
  std::vector<Level> inner_;          ///< innermost first
  std::vector<Packing::Axis> outer_;  ///< likewise
  Index block_ = 1;                   ///< in packed floats
  std::vector<Index> reach_;          ///< by coordinate, how far a block moves it, or -1
  std::vector<Index> at_;
  std::vector<Index> key_;  ///< where the listed block began, for each coordinate that leaves the tensor in it
  bool listed_ = false;
  std::vector<Run> runs_, gaps_;
};

}  // namespace

void copy(const Packing& packing, const float* from, float* to, int threads) {
  Copier copier{packing, from, to};
  const Index blocks = copier.blocks();
  const auto shares = static_cast<int>(std::min({Index{threads}, blocks, packing.packed_floats() / kFloatsPerThread}));
  if (shares <= 1) return copier.run(0, blocks);
  on_threads(shares, [&] {
    tbb::parallel_for(0, shares,
                      [&](int share) { Copier{copier}.run(blocks * share / shares, blocks * (share + 1) / shares); });
  });
}

}  // namespace catena

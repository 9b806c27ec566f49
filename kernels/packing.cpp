#include "kernels/packing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace catena {
namespace {

using Kind = Packing::Kind;

class Copier {
 public:
  Copier(const Packing& packing, const float* from, float* to) : packing_{packing}, from_{from}, to_{to} {
    std::vector<bool> moved(packing.coordinates.size());
    Index floats = 1;
    for (auto axis = packing.axes.rbegin(); axis != packing.axes.rend(); ++axis) {
      const bool signs = packing.kind == Kind::kSigns && levels_.empty();
      if (axis->count == 1 && !(levels_.empty() && axis + 1 == packing.axes.rend())) continue;
      const Packing::Coordinate& coordinate = packing.coordinates[axis->coordinate];
      levels_.push_back(
          {*axis, axis->step * coordinate.stride, floats, moved[axis->coordinate] ? -1 : coordinate.size});
      moved[axis->coordinate] = true;
      floats *= signs ? 1 : axis->count;
    }
    for (std::size_t index = 0; index < moved.size(); ++index) {
      const auto [size, stride, start] = packing.coordinates[index];
      at_.push_back(start);
      origin_ += start * stride;
      outside_ = outside_ || (!moved[index] && (start < 0 || start >= size));
    }
  }

  void run() {
    if (outside_) return pad(0, packing_.packed_floats());
    walk(levels_.size() - 1, origin_, 0);
  }

 private:
  struct Level {
    Packing::Axis axis;
    Index tensor_step;
    Index packed_step;
    Index limit;  ///< the coordinate's size if no axis further in moves it, else -1
  };

  /// The steps of a level that stay inside the tensor.
  [[nodiscard]] std::pair<Index, Index> inside(const Level& level) const {
    const auto [count, coordinate, step] = level.axis;
    const Index at = at_[coordinate];
    if (level.limit < 0 || (at >= 0 && at + (count - 1) * step < level.limit)) return {0, count};
    if (step == 0) return {0, 0};
    const auto steps_to = [&, count = count, step = step](Index edge) {
      return edge <= at ? 0 : std::min(count, divide_up(edge - at, step));
    };
    return {steps_to(0), steps_to(level.limit)};
  }

  void pad(Index begin, Index end) const {
    if (!packing_.unpacks()) std::fill(to_ + begin, to_ + end, packing_.padding);
  }

  void walk(std::size_t depth, Index tensor, Index packed) {  // NOLINT(misc-no-recursion)
    const Level& level = levels_[depth];
    const auto [begin, end] = inside(level);
    if (depth == 0 && packing_.kind == Kind::kSigns) return pack_signs(tensor, level.tensor_step, begin, end, packed);
    pad(packed, packed + begin * level.packed_step);
    pad(packed + end * level.packed_step, packed + level.axis.count * level.packed_step);
    if (depth == 0) return copy_run(tensor + begin * level.tensor_step, level.tensor_step, packed + begin, end - begin);
    Index& at = at_[level.axis.coordinate];
    const Index first = at;
    for (Index i = begin; i < end; ++i) {
      at = first + i * level.axis.step;
      walk(depth - 1, tensor + i * level.tensor_step, packed + i * level.packed_step);
    }
    at = first;
  }

  void pack_signs(Index tensor, Index step, Index begin, Index end, Index packed) const {
    std::uint32_t word = 0;
    for (Index i = begin; i < end; ++i) word |= static_cast<std::uint32_t>(from_[tensor + i * step] < 0) << 2 * i;
    to_[packed] = std::bit_cast<float>(word);
  }

  void copy_run(Index tensor, Index step, Index packed, Index count) const {
    if (count == 0) return;
    const bool unpacks = packing_.unpacks();
    const float* const from = from_ + (unpacks ? packed : tensor);
    float* const to = to_ + (unpacks ? tensor : packed);
    if (packing_.kind == Kind::kUnpackRelu) {
      // By the sign bit, as on the array.
      for (Index i = 0; i < count; ++i) to[i * step] = std::signbit(from[i]) ? 0 : from[i];
    } else if (step == 1) {
      std::copy_n(from, count, to);
    } else if (unpacks) {
      for (Index i = 0; i < count; ++i) to[i * step] = from[i];
    } else {
      for (Index i = 0; i < count; ++i) to[i] = from[i * step];
    }
  }

  const Packing& packing_;
  const float* from_;
  float* to_;
  std::vector<Level> levels_;  ///< innermost first
  std::vector<Index> at_;      ///< by coordinate
  Index origin_ = 0;
  bool outside_ = false;
};

}  // namespace

Index Packing::packed_floats() const {
  Index floats = 1;
  for (const Axis& axis : axes) floats *= axis.count;
  return kind == Kind::kSigns ? floats / kSignsPerWord : floats;
}

HostWork packing_work(Kind kind, Index tensor_floats, Index packed_floats) {
  const auto work = [](Index floats, Index operations) {
    return HostWork{static_cast<std::uint64_t>(floats * kFloatBytes), static_cast<std::uint64_t>(operations)};
  };
  const Index common = std::min(tensor_floats, packed_floats);
  switch (kind) {
    case Kind::kPack: return work(common + packed_floats, 0);
    case Kind::kFill: return work(packed_floats, 0);
    case Kind::kSigns: return work(tensor_floats + packed_floats, tensor_floats);
    case Kind::kUnpack: return work(2 * common, 0);
    case Kind::kUnpackRelu: return work(2 * common, common);
  }
  return {};
}

void copy(const Packing& packing, const float* from, float* to, int /*threads*/) { Copier{packing, from, to}.run(); }

}  // namespace catena

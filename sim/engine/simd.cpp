#include "sim/engine/simd.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/engine/simd.cpp"
#include <hwy/foreach_target.h>
// This order is Highway's.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace catena::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The primitives are plain functions of one lane, and the compiler widens these loops for the target.

template <Primitive kPrimitive>
void apply(Word* HWY_RESTRICT out, const Word* a, const Word* b, const Word* c, std::size_t count) {
  const std::size_t whole = (count + kApplyStep - 1) / kApplyStep * kApplyStep;
  for (std::size_t i = 0; i < whole; ++i) out[i] = lane::evaluate(kPrimitive, a[i], b[i], c[i]);
}

template <Primitive kPrimitive>
void scan(Word* HWY_RESTRICT out, Word last, const Word* b, const Word* c, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) out[i] = last = lane::evaluate(kPrimitive, last, b[i], c[i]);
}

void ramp(Word* out, Word first, Word step, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i, first += step) out[i] = first;
}

template <class T>
HWY_INLINE void load_each(Word* HWY_RESTRICT out, const std::byte* from, std::ptrdiff_t step, std::size_t count) {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) {
    T value{};
    std::memcpy(&value, from + static_cast<std::ptrdiff_t>(i) * step, sizeof value);
    out[i] = value;
  }
}

void load(Word* out, const std::byte* from, std::ptrdiff_t step, std::size_t count, bool byte) {
  if (byte)
    return step == 1 ? load_each<std::uint8_t>(out, from, 1, count) : load_each<std::uint8_t>(out, from, step, count);
  switch (step) {
    case 0: return load_each<Word>(out, from, 0, count);
    case 4: return load_each<Word>(out, from, 4, count);
    case 8: return load_each<Word>(out, from, 8, count);
    default: return load_each<Word>(out, from, step, count);
  }
}

void load_lines(Word* out, const std::byte* from, std::ptrdiff_t step, std::size_t count, std::ptrdiff_t line_step,
                std::size_t lines) {
  const hn::CappedTag<Word, kApplyStep> words;
  for (std::size_t line = 0; line < lines; ++line, out += count, from += line_step) {
    const auto* const in = reinterpret_cast<const Word*>(from);
    if (step == 4) {
      for (std::size_t i = 0; i < count; i += hn::Lanes(words)) hn::StoreU(hn::LoadU(words, in + i), words, out + i);
#if HWY_TARGET != HWY_SCALAR
    } else if (step == 8) {
      for (std::size_t i = 0; i < count; i += hn::Lanes(words)) {
        const auto low = hn::LoadU(words, in + 2 * i);
        hn::StoreU(hn::ConcatEven(words, hn::LoadU(words, in + 2 * i + hn::Lanes(words)), low), words, out + i);
      }
#endif
    } else {
      load(out, from, step, count, false);
    }
  }
}

template <class T>
HWY_INLINE void store_each(std::byte* HWY_RESTRICT to, std::ptrdiff_t step, const Word* data, const Word* enabled,
                           std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    std::byte* target = to + static_cast<std::ptrdiff_t>(i) * step;
    T value{};
    std::memcpy(&value, target, sizeof value);
    value = static_cast<T>(enabled == nullptr ? data[i] : lane::choose(-enabled[i], data[i], value));
    std::memcpy(target, &value, sizeof value);
  }
}

void store(std::byte* to, std::ptrdiff_t step, const Word* data, const Word* enabled, std::size_t count, bool byte) {
  if (step == 0 && enabled == nullptr) return ChipMemory::put(to, data[count - 1], byte);
  if (byte) return store_each<std::uint8_t>(to, step, data, enabled, count);
  if (step == 4 && enabled == nullptr) return static_cast<void>(std::memcpy(to, data, count * sizeof(Word)));
  if (step == 4) return store_each<Word>(to, 4, data, enabled, count);
  store_each<Word>(to, step, data, enabled, count);
}

bool gather(Word* HWY_RESTRICT out, const Window& window, const Word* addresses, Word keep, Word add, Word forbid,
            std::size_t count, bool byte) {
  Word furthest = 0;
  Word seen = 0;
  for (std::size_t i = 0; i < count; ++i) {
    out[i] = window.offset((addresses[i] & keep) + add);
    furthest = lane::most(furthest, out[i]);
    seen |= addresses[i];
  }
  if (furthest >= window.size || (seen & forbid) != 0) return false;
  const std::byte* const data = window.data;
  const Word kept = byte ? 0xff : ~Word{0};
  for (std::size_t i = 0; i < count; ++i) {
    Word word = 0;
    std::memcpy(&word, data + out[i], sizeof word);
    out[i] = word & kept;
  }
  return true;
}

using Floats = HWY_FULL(float);
using Vector = hn::Vec<Floats>;
constexpr std::size_t kLanes = hn::MaxLanes(Floats{});
/// Accumulators that fit the register file beside the sources, a coefficient and a product.
constexpr std::size_t kAccumulators = HWY_TARGET <= HWY_AVX3 ? 24 : 12;
constexpr std::size_t kMostRows = 6;

HWY_INLINE Vector fetch(const std::byte* data, std::size_t position) {
  return hn::LoadU(Floats{}, reinterpret_cast<const float*>(data) + position);
}

HWY_INLINE Vector fetch(ChainRow::Term term, std::size_t position) {
  if (term.moves) return fetch(term.data, position);
  float value = 0;
  std::memcpy(&value, term.data, sizeof value);
  return hn::Set(Floats{}, value);
}

HWY_NOINLINE void store_part(Vector sum, float* out, std::size_t count) {
  std::array<float, kLanes> lanes{};
  hn::StoreU(sum, Floats{}, lanes.data());
  std::memcpy(out, lanes.data(), count * sizeof(float));
}

/// Only the last vector may reach past the end.
template <std::size_t kVectors>  // NOLINTNEXTLINE(*-avoid-c-arrays)
HWY_INLINE void finish(const ChainRow& row, Vector (&sums)[kVectors], std::size_t position, std::size_t length) {
  if (row.addend.data != nullptr) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kVectors; ++i) sums[i] = hn::Add(sums[i], fetch(row.addend, position + i * kLanes));
  }
  if (row.rectify) {
    const hn::RebindToSigned<Floats> integers;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kVectors; ++i) {
      const auto bits = hn::BitCast(integers, sums[i]);
      const auto negative = hn::ShiftRight<31>(hn::And(hn::Add(bits, hn::Set(integers, lane::kFractionBits)), bits));
      sums[i] = hn::AndNot(hn::BitCast(Floats{}, negative), hn::Abs(sums[i]));
    }
  }
  float* const out = reinterpret_cast<float*>(row.out) + position;
  constexpr std::size_t kLast = kVectors - 1;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kLast; ++i) hn::StoreU(sums[i], Floats{}, out + i * kLanes);
  if (HWY_LIKELY(position + kVectors * kLanes <= length))
    return hn::StoreU(sums[kLast], Floats{}, out + kLast * kLanes);
  store_part(sums[kLast], out + kLast * kLanes, length - position - kLast * kLanes);
}

/// A tile of sums that stays in registers down the whole chain.
template <std::size_t kRows, std::size_t kVectors>
void multiply_tile(const ChainPanel& panel, std::size_t first_row, std::size_t position) {
  const ChainRow* const rows = panel.rows.data() + first_row;
  Vector sums[kRows][kVectors];  // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 24
  for (std::size_t i = 0; i < kRows * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] = fetch(rows[i / kVectors].seed, position + i % kVectors * kLanes);
  }
  const Word* coefficients = panel.coefficients + first_row;
  const std::size_t pitch = panel.rows.size();
#pragma GCC unroll 2
  for (const std::byte* const source : panel.sources) {
    // The sources are too many for the processor to follow by itself.
    hwy::Prefetch(source + (position + kVectors * kLanes) * sizeof(float));
#pragma GCC unroll 24
    for (std::size_t i = 0; i < kRows * kVectors; ++i) {
      const Vector product = hn::Mul(hn::Set(Floats{}, lane::real(coefficients[i / kVectors])),
                                     fetch(source, position + i % kVectors * kLanes));
      sums[i / kVectors][i % kVectors] = hn::Add(sums[i / kVectors][i % kVectors], product);
    }
    coefficients += pitch;
  }
  const std::size_t length = panel.length;
#pragma GCC unroll 6
  for (std::size_t row = 0; row < kRows; ++row) finish(rows[row], sums[row], position, length);
}

template <std::size_t kVectors, std::size_t kRows = std::min(kMostRows, kAccumulators / kVectors)>
void multiply_rows(const ChainPanel& panel, std::size_t first_row, std::size_t rows, std::size_t position) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return multiply_rows<kVectors, kRows - 1>(panel, first_row, rows, position);
  }
  multiply_tile<kRows, kVectors>(panel, first_row, position);
}

/// Does tiles of kVectors while each of their vectors holds something, and leaves the rest to narrower ones.
template <std::size_t kVectors>
void multiply_from(const ChainPanel& panel, std::size_t position) {
  constexpr std::size_t kRows = std::min(kMostRows, kAccumulators / kVectors);
  const std::size_t rows = panel.rows.size();
  const std::size_t tiles = (rows + kRows - 1) / kRows;
  const std::size_t each = (rows + tiles - 1) / tiles;
  for (; position + (kVectors - 1) * kLanes < panel.length; position += kVectors * kLanes) {
    for (std::size_t row = 0; row < rows; row += each)
      multiply_rows<kVectors>(panel, row, std::min(each, rows - row), position);
  }
  if constexpr (kVectors > 1) multiply_from<kVectors / 2>(panel, position);
}

void multiply_add(const ChainPanel& panel) {
  // Few rows need wide tiles to keep the adders busy.
  if (panel.rows.size() == 1) return multiply_from<8>(panel, 0);
  if (panel.rows.size() == 2) return multiply_from<4>(panel, 0);
  multiply_from<kAccumulators / kMostRows>(panel, 0);
}

template <std::size_t... kIndex>
constexpr Simd make_loops(std::index_sequence<kIndex...> /*primitives*/) {
  return {{apply<static_cast<Primitive>(kIndex)>...},
          {scan<static_cast<Primitive>(kIndex)>...},
          ramp,
          load,
          load_lines,
          store,
          gather,
          multiply_add};
}

const Simd* loops() {
  static constexpr Simd kLoops = make_loops(std::make_index_sequence<kPrimitiveCount>{});
  return &kLoops;
}

}  // namespace
}  // namespace catena::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace catena {

HWY_EXPORT(loops);

const Simd& simd() { return *HWY_DYNAMIC_DISPATCH(loops)(); }

}  // namespace catena
#endif

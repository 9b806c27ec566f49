#pragma once
// The meaning of every operation, on one 32-bit lane. Both engines and the C interface compute with these.

#include <bit>
#include <cstdint>

namespace catena {

/// One lane: half of a 64-bit register.
using Word = std::uint32_t;

enum class Primitive : std::uint8_t {
  kCopy,
  // Floats.
  kFma,
  kFms,
  kFml,
  kFad,
  kFml3,
  kFadIf,
  // Whole lanes.
  kAdd3,
  kSub3,
  kAdd,
  kSub,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kSameKey,
  kSelect,
  kMajority,
  kChoose,
  kAnd,
  kOr,
  kXor,
  kRotations,
  kShiftLeft,
  kShiftRight,
  kShiftSigned,
  kShiftSigned24,
  kField,
  // Halves and bytes.
  kAddHalves3,
  kAddHalves,
  kSubHalves3,
  kSubHalves,
  kMulHalves,
  kShiftHalves,
  kSumToHigh,
  kSumToLow,
  kMergeBytes,
  kAddDistances,
  kDistances,
  kMinLow3,
  kMinLow,
  kPackHalves,
  kLowNotLess,
  kMidBytes,
  kMaxBytes3,
  kMinBytes3,
  kMaxBytes,
  kMinBytes,
  kWidenLow,
  kWidenHigh,
  // No opcodes: the vector engine finds these among several operations.
  kRectify,
  kUnsignNan,
  kLargerFloat,
  // Conditions.
  kConditionIndex,
  kCondition,
};
inline constexpr int kPrimitiveCount = static_cast<int>(Primitive::kCondition) + 1;

/// The key that ends a line of a sparse matrix.
inline constexpr Word kEndKey = 0xffffffff;

namespace lane {

/// Adding the first to a float's bits flips the sign of a NaN, and of nothing else.
inline constexpr Word kFractionBits = 0x007fffff;
inline constexpr Word kMagnitudeBits = 0x7fffffff;
/// Only NaNs with a sign have larger bits.
inline constexpr Word kMinusInfinity = 0xff800000;

// The vector engine's loops only vectorise if everything here is inlined into them.
#define CATENA_LANE [[gnu::always_inline]] constexpr

CATENA_LANE float real(Word x) { return std::bit_cast<float>(x); }
CATENA_LANE Word bits(float x) { return std::bit_cast<Word>(x); }
CATENA_LANE Word flag(bool x) { return x ? 1 : 0; }
CATENA_LANE Word high(Word x) { return x >> 16; }
CATENA_LANE Word low(Word x) { return x & 0xffff; }
CATENA_LANE Word least(Word x, Word y) { return x < y ? x : y; }
CATENA_LANE Word most(Word x, Word y) { return x < y ? y : x; }
CATENA_LANE Word cap(Word x) { return least(x, 0xffff); }
CATENA_LANE Word floored(Word x, Word y) { return most(x, y) - y; }
CATENA_LANE Word distance(Word x, Word y) { return most(x, y) - least(x, y); }
CATENA_LANE Word distances(Word x, Word y) { return distance(x >> 8, y >> 8) + distance(x & 0xff, y & 0xff); }
CATENA_LANE Word choose(Word mask, Word x, Word y) { return (mask & x) | (~mask & y); }
CATENA_LANE Word widen(Word half) { return (half & 0xff00) << 8 | (half & 0xff); }
CATENA_LANE Word rotate(Word x, Word n) { return x >> (n & 31) | x << (-n & 31); }
CATENA_LANE Word shift_right(Word x, Word n) { return n < 32 ? x >> (n & 31) : 0; }
CATENA_LANE Word shift_signed(Word x, Word n) {
  return static_cast<Word>(static_cast<std::int32_t>(x) >> least(n, 31));
}
CATENA_LANE Word unsign_nan(Word x) { return x ^ flag(x > kMinusInfinity) << 31; }
CATENA_LANE Word larger_float(Word x, Word y) { return choose(-flag(x < y) ^ shift_signed(x | y, 31), y, x); }
CATENA_LANE float nibble(Word x, Word n) { return static_cast<float>(static_cast<int>(x >> (n & 7) * 4 & 15) - 8); }

template <class F>
CATENA_LANE Word halves(Word a, Word b, Word c, F f) {
  return f(high(a), high(b), high(c)) << 16 | f(low(a), low(b), low(c));
}

template <class F>
CATENA_LANE Word bytes(Word a, Word b, Word c, F f) {
  return f(a >> 24, b >> 24, c >> 24) << 24 | f(a >> 16 & 0xff, b >> 16 & 0xff, c >> 16 & 0xff) << 16 |
         f(a >> 8 & 0xff, b >> 8 & 0xff, c >> 8 & 0xff) << 8 | f(a & 0xff, b & 0xff, c & 0xff);
}

/// Integers are unsigned. Floats are binary32, and a product is rounded before it is added (-ffp-contract=off).
CATENA_LANE Word evaluate(Primitive primitive, Word a, Word b, Word c) {
  using enum Primitive;
  switch (primitive) {
    case kCopy: return a;
    case kFma: return bits(real(a) + real(b) * real(c));
    case kFms: return bits(real(a) + -real(b) * real(c));
    case kFml: return bits(real(a) * real(b));
    case kFad: return bits(real(a) + real(b));
    case kFml3: return bits(real(a) * nibble(b, c));
    case kFadIf: return choose(-(c & 1), bits(real(a) + real(b)), a);
    case kAdd3: return a + b + c;
    case kSub3: return a - (b + c);
    case kAdd: return a + b;
    case kSub: return a - b;
    case kEqual: return flag(a == b);
    case kNotEqual: return flag(a != b);
    case kLess: return flag(a < b);
    case kLessEqual: return flag(a <= b);
    case kGreater: return flag(a > b);
    case kGreaterEqual: return flag(a >= b);
    case kSameKey: return flag(a == b) & flag(a != kEndKey);
    case kSelect: return choose(-(a & 1), b, c);
    case kMajority: return (a & b) | (a & c) | (b & c);
    case kChoose: return choose(a, b, c);
    case kAnd: return a & b;
    case kOr: return a | b;
    case kXor: return a ^ b;
    case kRotations: return rotate(a, b) ^ rotate(a, b >> 8) ^ rotate(a, b >> 16);
    case kShiftLeft: return b < 32 ? a << (b & 31) : 0;
    case kShiftRight: return shift_right(a, b);
    case kShiftSigned: return shift_signed(a, b);
    case kShiftSigned24: return shift_signed(shift_signed(a << 8, 8), b);
    case kField: return shift_right(a, b) & c;
    case kAddHalves3: return halves(a, b, c, [](Word x, Word y, Word z) { return cap(x + y + z); });
    case kAddHalves: return halves(a, b, c, [](Word x, Word y, Word) { return cap(x + y); });
    case kSubHalves3: return halves(a, b, c, [](Word x, Word y, Word z) { return floored(x, y + z); });
    case kSubHalves: return halves(a, b, c, [](Word x, Word y, Word) { return floored(x, y); });
    case kMulHalves: return halves(a, b, c, [b](Word x, Word, Word) { return cap((x & 0x7ff) * (b & 0x1ff)); });
    case kShiftHalves: return shift_right(high(a), b) << 16 | shift_right(low(a), b);
    case kSumToHigh: return cap(high(a) + low(a)) << 16;
    case kSumToLow: return cap(high(a) + low(a));
    case kMergeBytes: return a << 24 | (b & 0xff) << 16 | (c & 0xff) << 8;
    case kAddDistances: return halves(a, b, c, [](Word x, Word y, Word z) { return cap(x + distances(y, z)); });
    case kDistances: return halves(a, b, c, [](Word x, Word y, Word) { return distances(x, y); });
    case kMinLow3: return choose(0xffff0000, high(c) < low(c) ? a : b, least(high(c), low(c)));
    case kMinLow: return low(a) < low(b) ? a : b;
    case kPackHalves:
      return least(high(a), 255) << 24 | least(low(a), 255) << 16 | least(high(b), 255) << 8 | least(low(b), 255);
    case kLowNotLess: return low(a) < low(b) ? 0 : 0xff;
    case kMidBytes:
      return bytes(a, b, c, [](Word x, Word y, Word z) { return most(least(x, y), least(most(x, y), z)); });
    case kMaxBytes3: return bytes(a, b, c, [](Word x, Word y, Word z) { return most(most(x, y), z); });
    case kMinBytes3: return bytes(a, b, c, [](Word x, Word y, Word z) { return least(least(x, y), z); });
    case kMaxBytes: return bytes(a, b, c, [](Word x, Word y, Word) { return most(x, y); });
    case kMinBytes: return bytes(a, b, c, [](Word x, Word y, Word) { return least(x, y); });
    case kWidenLow: return widen(low(a));
    case kWidenHigh: return widen(high(a));
    case kRectify: return a & kMagnitudeBits & ~shift_signed((a + kFractionBits) & a, 31);
    case kUnsignNan: return unsign_nan(a);
    case kLargerFloat: return larger_float(a, unsign_nan(b));
    case kConditionIndex: return (a & 1) << 2 | (b & 1) << 1 | (c & 1);
    case kCondition: return c >> ((a & 1) << 3 | (b & 7)) & 1;
  }
  return 0;
}

#undef CATENA_LANE

}  // namespace lane
}  // namespace catena

#pragma once
// The operation table. Numbers and names are those of the IMAX authors' C interface, in its 2024 numbering.

#include <array>
#include <cstdint>
#include <string_view>

#include "sim/isa/primitives.hpp"

namespace catena {

/// The ALU's first stage.
enum class Op : std::uint8_t {
  kNop = 0x00,
  kWhile = 0x01,
  kFor = 0x02,
  kSfma = 0x08,
  kCfma = 0x0a,
  kFma = 0x10,
  kFms,
  kFml,
  kFad,
  kFml3,
  kAdd3,
  kSub3,
  kAdd,
  kSub,
  kCmpEq,
  kCmpNe,
  kCmpLt,
  kCmpLe,
  kCmpGt,
  kCmpGe,
  kCmov,
  kMauh3,
  kMauh,
  kMsuh3,
  kMsuh,
  kMluh,
  kMmrg,
  kMssad,
  kMsad,
  kMinl3,
  kMinl,
  kMh2bw,
  kMcas,
  kMmid3,
  kMmax3,
  kMmin3,
  kMmax,
  kMmin,
  kMaj,
  kCh,
};

/// The ALU's second and third stages.
enum class Logic : std::uint8_t { kNop, kAnd, kOr, kXor, kSumhh, kSumhl, kRots = 7 };
enum class Shift : std::uint8_t { kNop, kSll, kSrl, kSraa, kSrab, kSrlm = 7 };

/// How an ALU input is rearranged on its way in.
enum class Expand : std::uint8_t { kWhole, kLowTwice, kHighTwice, kLowBytes, kHighBytes };

/// The byte, half, word or double word of an offset that is added to the base.
enum class Mask : std::uint8_t { kB0, kB1, kB2, kB3, kB4, kB5, kB6, kB7, kH0, kH1, kH2, kH3, kW0, kW1, kD0 };

enum class MemoryOp : std::uint8_t {
  kLdr = 0x01,
  kLdwr = 0x02,
  kLdbr = 0x04,
  kLdrq = 0x08,
  kStr = 0x11,
  kStwr = 0x12,
  kStbr = 0x14,
  kStrq = 0x18,
  kLddmq = 0x19,
  kTr = 0x1a,
};

/// When a `mex` pointer advances.
enum class Advance : std::uint8_t { kNever, kAlways, kIfKeyAtMost, kIfKeyAtLeast };

/// How the two lanes of the inputs reach an operation's primitive.
enum class Wiring : std::uint8_t {
  kPerLane,      ///< each lane on its own
  kLowOnly,      ///< the high lane is zero
  kKeepHigh,     ///< the high lane is the first input's
  kSharedB,      ///< the second input's low lane serves both lanes
  kMatchedKeys,  ///< a multiply-add on the low lane where the high lanes hold the same key
  kStochastic,   ///< see stochastic.hpp
};

struct OpInfo {
  Op code;
  std::string_view name;
  int inputs;
  Primitive primitive;
  Wiring wiring = Wiring::kPerLane;
};

template <class Code>
struct StageInfo {
  Code code;
  std::string_view name;
  Primitive primitive;
};

template <class Code>
struct NameInfo {
  Code code;
  std::string_view name;
};

struct MemoryOpInfo {
  MemoryOp code;
  std::string_view name;
  Word bytes;  ///< size and alignment of an access
  bool store;
  bool local = true;  ///< false if it goes to the host and not to local memory

  [[nodiscard]] constexpr int lanes() const { return static_cast<int>(bytes + 3) / 4; }
  [[nodiscard]] constexpr int registers() const { return static_cast<int>(bytes + 7) / 8; }
};

inline constexpr auto kOps = std::to_array<OpInfo>({
    {Op::kNop, "OP_NOP", 1, Primitive::kCopy},
    {Op::kWhile, "OP_WHILE", 2, Primitive::kAdd, Wiring::kLowOnly},
    {Op::kFor, "OP_FOR", 2, Primitive::kAdd, Wiring::kLowOnly},
    {Op::kSfma, "OP_SFMA", 3, Primitive::kCopy, Wiring::kStochastic},
    {Op::kCfma, "OP_CFMA", 3, Primitive::kFadIf, Wiring::kMatchedKeys},
    {Op::kFma, "OP_FMA", 3, Primitive::kFma},
    {Op::kFms, "OP_FMS", 3, Primitive::kFms},
    {Op::kFml, "OP_FML", 2, Primitive::kFml},
    {Op::kFad, "OP_FAD", 2, Primitive::kFad},
    {Op::kFml3, "OP_FML3", 3, Primitive::kFml3},
    {Op::kAdd3, "OP_ADD3", 3, Primitive::kAdd3},
    {Op::kSub3, "OP_SUB3", 3, Primitive::kSub3},
    {Op::kAdd, "OP_ADD", 2, Primitive::kAdd},
    {Op::kSub, "OP_SUB", 2, Primitive::kSub},
    {Op::kCmpEq, "OP_CMP_EQ", 2, Primitive::kEqual},
    {Op::kCmpNe, "OP_CMP_NE", 2, Primitive::kNotEqual},
    {Op::kCmpLt, "OP_CMP_LT", 2, Primitive::kLess},
    {Op::kCmpLe, "OP_CMP_LE", 2, Primitive::kLessEqual},
    {Op::kCmpGt, "OP_CMP_GT", 2, Primitive::kGreater},
    {Op::kCmpGe, "OP_CMP_GE", 2, Primitive::kGreaterEqual},
    {Op::kCmov, "OP_CMOV", 3, Primitive::kSelect},
    {Op::kMauh3, "OP_MAUH3", 3, Primitive::kAddHalves3},
    {Op::kMauh, "OP_MAUH", 2, Primitive::kAddHalves},
    {Op::kMsuh3, "OP_MSUH3", 3, Primitive::kSubHalves3},
    {Op::kMsuh, "OP_MSUH", 2, Primitive::kSubHalves},
    {Op::kMluh, "OP_MLUH", 2, Primitive::kMulHalves, Wiring::kSharedB},
    {Op::kMmrg, "OP_MMRG", 3, Primitive::kMergeBytes},
    {Op::kMssad, "OP_MSSAD", 3, Primitive::kAddDistances},
    {Op::kMsad, "OP_MSAD", 2, Primitive::kDistances},
    {Op::kMinl3, "OP_MINL3", 3, Primitive::kMinLow3},
    {Op::kMinl, "OP_MINL", 2, Primitive::kMinLow},
    {Op::kMh2bw, "OP_MH2BW", 2, Primitive::kPackHalves},
    {Op::kMcas, "OP_MCAS", 2, Primitive::kLowNotLess},
    {Op::kMmid3, "OP_MMID3", 3, Primitive::kMidBytes},
    {Op::kMmax3, "OP_MMAX3", 3, Primitive::kMaxBytes3},
    {Op::kMmin3, "OP_MMIN3", 3, Primitive::kMinBytes3},
    {Op::kMmax, "OP_MMAX", 2, Primitive::kMaxBytes},
    {Op::kMmin, "OP_MMIN", 2, Primitive::kMinBytes},
    {Op::kMaj, "OP_MAJ", 3, Primitive::kMajority, Wiring::kKeepHigh},
    {Op::kCh, "OP_CH", 3, Primitive::kChoose, Wiring::kKeepHigh},
});

inline constexpr auto kLogics = std::to_array<StageInfo<Logic>>({
    {Logic::kNop, "OP_NOP", Primitive::kCopy},
    {Logic::kAnd, "OP_AND", Primitive::kAnd},
    {Logic::kOr, "OP_OR", Primitive::kOr},
    {Logic::kXor, "OP_XOR", Primitive::kXor},
    {Logic::kSumhh, "OP_SUMHH", Primitive::kSumToHigh},
    {Logic::kSumhl, "OP_SUMHL", Primitive::kSumToLow},
    {Logic::kRots, "OP_ROTS", Primitive::kRotations},
});

inline constexpr auto kShifts = std::to_array<StageInfo<Shift>>({
    {Shift::kNop, "OP_NOP", Primitive::kCopy},
    {Shift::kSll, "OP_SLL", Primitive::kShiftLeft},
    {Shift::kSrl, "OP_SRL", Primitive::kShiftRight},
    {Shift::kSraa, "OP_SRAA", Primitive::kShiftSigned},
    {Shift::kSrab, "OP_SRAB", Primitive::kShiftSigned24},
    {Shift::kSrlm, "OP_SRLM", Primitive::kShiftHalves},
});

inline constexpr auto kMemoryOps = std::to_array<MemoryOpInfo>({
    {MemoryOp::kLdr, "OP_LDR", 8, false},
    {MemoryOp::kLdwr, "OP_LDWR", 4, false},
    {MemoryOp::kLdbr, "OP_LDBR", 1, false},
    {MemoryOp::kLdrq, "OP_LDRQ", 32, false},
    {MemoryOp::kStr, "OP_STR", 8, true},
    {MemoryOp::kStwr, "OP_STWR", 4, true},
    {MemoryOp::kStbr, "OP_STBR", 1, true},
    {MemoryOp::kStrq, "OP_STRQ", 32, true},
    {MemoryOp::kLddmq, "OP_LDDMQ", 32, false, false},
    {MemoryOp::kTr, "OP_TR", 32, true, false},
});

inline constexpr auto kExpands = std::to_array<NameInfo<Expand>>({
    {Expand::kWhole, "EXP_H3210"},
    {Expand::kLowTwice, "EXP_H1010"},
    {Expand::kHighTwice, "EXP_H3232"},
    {Expand::kLowBytes, "EXP_B5410"},
    {Expand::kHighBytes, "EXP_B7632"},
});

inline constexpr auto kMasks = std::to_array<NameInfo<Mask>>({
    {Mask::kB0, "MSK_B0"},
    {Mask::kB1, "MSK_B1"},
    {Mask::kB2, "MSK_B2"},
    {Mask::kB3, "MSK_B3"},
    {Mask::kB4, "MSK_B4"},
    {Mask::kB5, "MSK_B5"},
    {Mask::kB6, "MSK_B6"},
    {Mask::kB7, "MSK_B7"},
    {Mask::kH0, "MSK_H0"},
    {Mask::kH1, "MSK_H1"},
    {Mask::kH2, "MSK_H2"},
    {Mask::kH3, "MSK_H3"},
    {Mask::kW0, "MSK_W0"},
    {Mask::kW1, "MSK_W1"},
    {Mask::kD0, "MSK_D0"},
});

inline constexpr auto kAdvances = std::to_array<NameInfo<Advance>>({
    {Advance::kNever, "OP_NOP"},
    {Advance::kAlways, "OP_ALWAYS"},
    {Advance::kIfKeyAtMost, "OP_CMPA_LE"},
    {Advance::kIfKeyAtLeast, "OP_CMPA_GE"},
});

/// The only operation of `cex`.
inline constexpr unsigned kCexe = 1;

/// The row of `Table` with this number, or null.
template <const auto& Table>
const auto* find_code(std::uint64_t number) {
  static constexpr auto kRows = [] {
    std::array<decltype(Table.data()), 64> rows{};
    for (const auto& row : Table) rows.at(static_cast<std::size_t>(row.code)) = &row;
    return rows;
  }();
  return number < kRows.size() ? kRows[number] : nullptr;
}

inline const auto& info(Op code) { return *find_code<kOps>(static_cast<unsigned>(code)); }
inline const auto& info(Logic code) { return *find_code<kLogics>(static_cast<unsigned>(code)); }
inline const auto& info(Shift code) { return *find_code<kShifts>(static_cast<unsigned>(code)); }
inline const auto& info(MemoryOp code) { return *find_code<kMemoryOps>(static_cast<unsigned>(code)); }
inline const auto& info(Expand code) { return *find_code<kExpands>(static_cast<unsigned>(code)); }
inline const auto& info(Mask code) { return *find_code<kMasks>(static_cast<unsigned>(code)); }
inline const auto& info(Advance code) { return *find_code<kAdvances>(static_cast<unsigned>(code)); }

}  // namespace catena

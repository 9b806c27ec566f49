// exe, mop and their kin outside a region, where they act on host memory at once. Their meaning is that of sim/isa.

#include <cmath>
#include <cstring>

#include "host/cc/runtime/lifetime.hpp"
#include "sim/error.hpp"

namespace catena::cc {
namespace {

using Ull = std::uint64_t;

/// Each thread is a lane of its own.
struct Lane {
  Stochastic generator;
  std::optional<Address> upper;  ///< unaligned OP_LDRs come in twos, the upper one first
};
[[gnu::tls_model("initial-exec")]] thread_local Lane own;

template <const auto& Table>
const auto& checked(const char* call, const char* what, unsigned number) {
  const auto* row = find_code<Table>(number);
  if (row == nullptr) give_up(Error{fmt::format("{} outside a region: {} is not a known {}", call, number, what)});
  return *row;
}

template <class T = std::byte>
T* pointer(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

Ull offset_of(Ull offset, unsigned mask) {
  Evaluator alu;
  return join(masked(alu, checked<kMasks>("mop", "mask", mask).code, split(offset)));
}

void load(const MemoryOpInfo& op, Ull* data, Address address) {
  std::optional<Address> upper;
  if (op.code == MemoryOp::kLdr && address % 8 != 0)
    upper = std::exchange(own.upper, own.upper ? std::nullopt : std::optional{address});
  const auto lane = [&](int index) {
    return index >= op.lanes() ? 0
                               : load_lane(op, address, upper, index, [](Address at) { return *pointer<Word>(at); });
  };
  for (int i = 0; i < op.registers(); ++i) data[i] = join({lane(2 * i), lane(2 * i + 1)});
}

void access(unsigned code, Ull ex, Ull* data, Address address, Address top, unsigned block) {
  if (block != 0) give_up(Error{"mop outside a region: blk selects a gather mode of EMAX5, which IMAX does not have"});
  const MemoryOpInfo& op = checked<kMemoryOps>("mop", "load or store", code);
  if (op.local ? address == 0 || top == 0 : (ex & 1) == 0) return;
  if (op.code == MemoryOp::kTr) return ProcessMemory{}.call(top, {data[0], data[1], data[2], data[3]});
  if (!op.store) return load(op, data, address);
  for (int lane = 0; lane < op.lanes(); ++lane) {
    if (op.code != MemoryOp::kStrq && (ex >> lane & 1) == 0) continue;
    ChipMemory::put(pointer(lane_address(op, address, lane)), static_cast<Word>(data[lane / 2] >> lane % 2 * 32),
                    op.bytes == 1);
  }
}

/// A sign bit and a magnitude in steps of 1/64.
std::uint8_t sign_magnitude(float value, float most) {
  return (std::signbit(value) ? 0x80 : 0) | static_cast<std::uint8_t>(std::fmin(std::abs(value) * 64, most));
}

}  // namespace

CATENA_EXPORT int exe(unsigned op1, Ull* d, Ull s1, unsigned exp1, Ull s2, unsigned exp2, Ull s3, unsigned exp3,
                      unsigned op2, Ull s4, unsigned op3, Ull s5) {
  const auto expand = [](unsigned number) { return checked<kExpands>("exe", "expansion", number).code; };
  const Function function{checked<kOps>("exe", "operation", op1).code,
                          {expand(exp1), expand(exp2), expand(exp3)},
                          checked<kLogics>("exe", "logic operation", op2).code,
                          checked<kShifts>("exe", "shift", op3).code};
  const Ull result = join(evaluate(function, {split(s1), split(s2), split(s3), split(s4), split(s5)}, own.generator));
  if (d != nullptr) *d = result;
  const bool counter = function.op == Op::kWhile || function.op == Op::kFor;
  return counter && result == 0 ? 1 : 0;
}

/// With OP_SFMA, `s1` and `s4` are not pointers but the values themselves.
CATENA_EXPORT void ex4(unsigned op1, Ull* d, const Ull* s1, unsigned exp1, const Ull* s2, unsigned exp2, const Ull* s3,
                       unsigned exp3, unsigned /*op2*/, const Ull* s4, unsigned /*op3*/, const Ull* /*s5*/) {
  const bool chained = op1 == static_cast<unsigned>(Op::kSfma);
  const bool three = checked<kOps>("ex4", "operation", op1).inputs == 3;
  for (int i = 0; i < kColumns; ++i) {
    const Ull first = !chained ? s1[i] : i == 0 ? reinterpret_cast<Ull>(s1) : *d;
    exe(op1, chained ? d : d + i, first, exp1, s2[i], exp2, three ? s3[i] : 0, exp3, 0,
        chained ? reinterpret_cast<Ull>(s4) : 0, 0, 0);
  }
}

CATENA_EXPORT void cex(unsigned op, Ull* ex, Ull c3, Ull c2, Ull c1, Ull c0, std::uint16_t pattern) {
  Evaluator alu;
  const auto [low, high] = condition(alu, std::array{split(c3), split(c2), split(c1), split(c0)}, pattern);
  if (ex != nullptr) *ex = op == kCexe ? high << 1 | low : 3;
}

CATENA_EXPORT void mex(unsigned op2, Address* d2, Address base2, Ull step2, unsigned op1, Address* d1, Address base1,
                       Ull step1, Ull limit, Ull s2, Ull s1) {
  const Merge merge{
      {checked<kAdvances>("mex", "operation", op1).code, checked<kAdvances>("mex", "operation", op2).code},
      {static_cast<Word>(step1), static_cast<Word>(step2)},
      static_cast<Word>(limit)};
  const auto next = merge.next<Address>({base1, base2}, {split(s1).high, split(s2).high});
  *d1 = next[0];
  *d2 = next[1];
}

// The unnamed arguments concern only local memory.
CATENA_EXPORT void mop(unsigned op, Ull ex, Ull* d, Ull base, Ull offset, std::uint8_t msk, Ull top, unsigned /*len*/,
                       unsigned blk, std::uint8_t /*force*/, Ull /*ptop*/, unsigned /*plen*/) {
  access(op, ex, d, base + offset_of(offset, msk), top, blk);
}

CATENA_EXPORT void mo4(unsigned op, Ull ex, Ull* d, Ull base, Ull offset, std::uint8_t msk, Ull top, unsigned /*len*/,
                       unsigned blk, std::uint8_t /*force*/, Ull /*ptop*/, unsigned /*plen*/) {
  access(op, ex, d, base + offset_of(offset, msk), top, blk);
}

CATENA_EXPORT Ull exm(Ull value, std::uint8_t exp) {
  Evaluator alu;
  return join(expanded(alu, checked<kExpands>("exm", "expansion", exp).code, split(value)));
}

CATENA_EXPORT Ull eam(Ull value, std::uint8_t msk) { return offset_of(value, msk); }
CATENA_EXPORT Ull urand(int state) { return own.generator.draw(state & 7); }

CATENA_EXPORT int convf32tou7(std::uint8_t* out, float in) {
  *out = sign_magnitude(in, 63);
  return 0;
}

CATENA_EXPORT int convf32tou8(std::uint8_t* out, float in) {
  *out = sign_magnitude(in, 127);
  return 0;
}

CATENA_EXPORT int convu8tof32(float* out, std::uint8_t in) {
  *out = std::copysign(static_cast<float>(in & 0x7f) / 64, (in & 0x80) != 0 ? -1.0F : 1.0F);
  return 0;
}

}  // namespace catena::cc

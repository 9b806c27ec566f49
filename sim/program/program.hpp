#pragma once
// A stage program: what every cell of the array does in each iteration. It is plain data, made by ProgramBuilder.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/isa/datapath.hpp"
#include "sim/isa/ports.hpp"

namespace catena {

inline constexpr int kColumns = 4;
inline constexpr int kMaxChips = 8;

struct Cell {
  int row = 0;
  int column = 0;
  bool operator==(const Cell&) const = default;
};

/// A cell and the source that put something there, for messages.
struct Site {
  std::string source;  ///< "conv.c:88", or the program's name
  Cell cell;

  /// "conv.c:88: row 12, column 2"
  [[nodiscard]] std::string describe() const;
};

/// A 64-bit value of a program: a literal, a launch argument or one statement's result. By default, none.
struct Value {
  int id = -1;
  int slot = -1;  ///< an argument's first index in a Launch
  int chips = 0;  ///< how many slots it has there: one, or one for each chip

  explicit operator bool() const { return id >= 0; }
  bool operator==(const Value&) const = default;
};

struct ValueInfo {
  enum class Kind : std::uint8_t { kLiteral, kArgument, kLoad, kExe, kCex, kMex };
  Kind kind = Kind::kLiteral;
  std::string name;
  std::uint64_t literal = 0;
  bool per_chip = false;  ///< an argument with one slot for each chip
  Cell cell;              ///< where a result is made
  int port = 0;           ///< of a load or a mex pointer

  /// Whether it is known when a launch starts.
  [[nodiscard]] bool constant() const { return kind <= Kind::kArgument; }
};

/// When an ALU's first input is its own last result.
enum class Feedback : std::uint8_t {
  kNone,
  kLaunch,  ///< in all but the first iteration of the launch
  kLine,    ///< in all but the first iteration of each inner loop: `INIT0?x:x`
};

struct Exe {
  Function function;
  Inputs<Value> in;  ///< none where the function ignores an input
  Feedback feedback = Feedback::kNone;
  Value fed_back;           ///< the result, except in a four-step OP_SFMA
  bool first_only = false;  ///< the second input is 0 after the first iteration of each inner loop: `INIT0?k:0`
  bool folded = false;      ///< reads its own row's loads, 8 cycles later
  Value out;
};

struct Cex {
  std::array<Value, 4> in;  ///< c3, c2, c1, c0
  std::uint16_t pattern = 0;
  Value out;
};

struct Mex {
  Merge merge;
  std::array<Value, 2> start;  ///< by port, as are the rest
  std::array<Value, 2> out;
  std::array<int, 2> load{-1, -1};  ///< the statements whose keys steer the pointers
};

/// The host memory that a load or store names: the last arguments of `mop`.
struct Range {
  Value top;
  Value length;  ///< in words
  Value force;
  Value other_top;  ///< what the next launch loads, or what the last one stored
  Value other_length;
};

struct Mop {
  MemoryOp op = MemoryOp::kLdr;
  int port = 1;
  std::array<Value, 4> data;  ///< results of a load, inputs of a store; more than one for 32-byte operations
  Value base;
  Value offset;
  Mask mask = Mask::kD0;
  bool increment = false;  ///< `base++`
  Value condition;         ///< the cex of a store's cell
  Range range;
  int area = -1;
  int upper = -1;          ///< for an OP_LDR on port 0, the statement of the OP_LDR on port 1
  bool has_lower = false;  ///< it is such an OP_LDR on port 1

  /// Whether it is an unaligned OP_LDR that is not half of a pair at `address` and `address` + 8.
  [[nodiscard]] bool unpaired(Word address, std::optional<Word> upper_address) const {
    return op == MemoryOp::kLdr && address % 8 != 0 && !has_lower && upper_address != address + 8;
  }
};

struct Statement {
  Site site;
  std::variant<Mex, Mop, Exe, Cex> action;
};

/// A whole, half or quarter of a unit's local memory.
struct Partition {
  int first_quarter = 0;
  int quarters = 4;
  bool operator==(const Partition&) const = default;
};

/// One partition of one row, and the range that the driver keeps in it.
struct Area {
  enum class Role : std::uint8_t { kLoad, kStore, kPrefetch, kPostDrain };
  Site site;  ///< transfers travel on this column
  Role role = Role::kLoad;
  Range range;  ///< `other_top` is set only with mapdist 0; otherwise that range has an area of its own
  Partition partition;
  int leader = 0;        ///< the area that asks for this range's transfers: the last row of the column to name it
  bool scratch = false;  ///< never transferred: no top, or a literal length of 0
  bool per_chip = false;
  bool takes_loads = false;  ///< it takes in any load that passes and covers its range
  bool loaded = false;       ///< whether any statement loads from it
  bool stored = false;
  bool packed = false;  ///< a store's address depends on loaded data, so the range can only be an upper bound
  bool folded = false;  ///< its stores land after the next iteration's loads
};

/// The sizes that the host's work for one launch depends on.
struct HostCounts {
  int register_words = 0;
  int register_chip_words = 0;  ///< those of them that are for chips after the first
  int range_words = 0;
  int load_descriptors = 0;
  int chip_descriptors = 0;  ///< likewise
  int drain_descriptors = 0;
  int overlap_descriptors = 0;
  bool operator==(const HostCounts&) const = default;
};

/// What is fixed about a program before its first statement.
struct Frame {
  std::string name;
  int units = 64;
  int chips = 1;
  bool outer_loop = true;
  int mapdist = 0;     ///< how many rows the program moves along the ring when its input moves
  std::string source;  ///< where it begins, for messages; by default its name
};

struct Program : Frame {
  std::vector<ValueInfo> values;
  std::vector<Statement> statements;  ///< in the order of one iteration: by row, then mex, loads, exe, cex, stores
  std::vector<Area> areas;            ///< by column, then row: the order of transfers
  std::array<int, kColumns + 1> column_areas{};  ///< where each column's areas begin, and the last one's end

  int argument_slots = 0;
  int rows = 1;
  bool last_row_folded = false;
  std::optional<Site> mistimed_store;  ///< the first that is folded where its row's column 0 is not, or the reverse
  HostCounts counts;

  const ValueInfo& operator[](Value value) const { return values[value.id]; }
  [[nodiscard]] const Mop& mop(int statement) const { return std::get<Mop>(statements[statement].action); }
};

/// Programs are shared and never change. Two launches run the same program if they hold the same pointer.
using ProgramPtr = std::shared_ptr<const Program>;

}  // namespace catena

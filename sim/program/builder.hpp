#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/program/placer.hpp"
#include "sim/program/router.hpp"

namespace catena {

/// An ALU input.
struct Operand {
  Operand() = default;
  Operand(Value from, Expand how = Expand::kWhole) : value{from}, expand{how} {}  // NOLINT(*-explicit-*)

  Value value;
  Expand expand = Expand::kWhole;
};

/// shift(logic(op(a, b, c), d), e). An input that is left out is 0, and without a cell the next free one is taken.
struct ExeCall {
  Op op = Op::kNop;
  Operand a, b, c;
  Logic logic = Logic::kNop;
  Value d;
  Shift shift = Shift::kNop;
  Value e;
  Feedback feedback = Feedback::kNone;
  bool first_only = false;
  std::optional<Cell> cell;
};

/// A load or store at base + mask(offset).
struct MopCall {
  MemoryOp op = MemoryOp::kLdr;
  std::array<Value, 4> data;  ///< what a store writes
  Value base;
  Value offset;
  Mask mask = Mask::kD0;
  bool increment = false;
  Value condition;  ///< keeps a store from being placed before this cex; a store obeys its own cell's
  Range range;
  std::optional<Cell> cell;
  int port = 1;  ///< of a load with a fixed cell
};

/// Builds a Program from `exe` and `mop` calls in source order. A call that breaks a rule of the machine throws an
/// Error, so every Program is legal.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(Frame frame);
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  Value literal(std::uint64_t number);
  /// A value that each Launch sets.
  Value argument(std::string name) { return add_argument(std::move(name), false); }
  Value chip_argument(std::string name) { return add_argument(std::move(name), true); }

  /// Where the following statements come from, such as "conv.c:88".
  void set_source(std::string source) { source_ = std::move(source); }
  /// Replaces a result's name in messages and listings, which by default is its register's.
  void set_name(Value value, std::string name) { program_.values.at(value.id).name = std::move(name); }

  Value exe(const ExeCall& call);
  /// One operation on all four ALUs of a row. OP_SFMA chains them: only the first `a` and the last result count.
  std::array<Value, kColumns> ex4(const std::array<ExeCall, kColumns>& calls, std::optional<int> row = {});
  /// A condition on c3, c2, c1, c0 for the store of the cell that it lands in.
  Value cex(const std::array<Value, 4>& in, std::uint16_t pattern);
  /// Two pointers, by port, for the two loads that must follow in `cell`.
  std::array<Value, 2> mex(Cell cell, const Merge& merge, const std::array<Value, 2>& start);
  /// Returns what a load delivers.
  Value mop(const MopCall& call) { return mo4(call)[0]; }
  std::array<Value, 4> mo4(const MopCall& call);

  /// The program so far, for its values and cells.
  [[nodiscard]] const Program& program() const { return program_; }
  /// Ends the builder's use.
  ProgramPtr build();

 private:
  Value add_value(ValueInfo info);
  Value add_argument(std::string name, bool per_chip);
  Value add_result(ValueInfo::Kind kind, Cell cell, int port, std::string name);
  int add_statement(const Site& site, decltype(Statement::action) action);
  Exe make_exe(const ExeCall& call);
  Value add_exe(const Site& site, Exe exe);
  void deliver_operands(const Site& site, const Mop& mop);
  void link_cells();
  void count_register_words();

  Program program_;
  Grid grid_;
  Placer placer_;
  Router router_;
  std::map<std::uint64_t, Value> literals_;
  std::string source_;
};

}  // namespace catena

#pragma once

#include "sim/program/grid.hpp"

namespace catena {

/// Finds output registers for the values that travel down the rows, first fit. A row has sixteen, and nothing else
/// crosses rows. Routing decides whether a program is legal and how many registers the host writes, never a result.
class Router {
 public:
  Router(const Program& program, Grid& grid) : program_{program}, grid_{grid} {}

  /// Brings `value` to the inputs of the cell at `site`: the registers of the row above or, if folded, of its own.
  void deliver(const Site& site, Value value, bool folded);
  /// The same for four values that travel together in one cell's registers.
  void deliver(const Site& site, const std::array<Value, 4>& quad, bool folded);
  /// Gives a result its register in the cell that makes it.
  void claim(const Site& site, Value value, int index);

  /// The registers that hold a constant, and those of them whose constant differs by chip.
  [[nodiscard]] int constants() const { return constants_; }
  [[nodiscard]] int chip_constants() const { return chip_constants_; }

 private:
  bool holds(int row, Value value);
  Value* free_register(int row, bool passing, bool beside_exe);
  void hold_constant(const Site& site, Value value, int row);
  void pass(const Site& site, Value value, int row);
  [[noreturn]] void overflow(const Site& site, Value value, int row) const;

  const Program& program_;
  Grid& grid_;
  int constants_ = 0;
  int chip_constants_ = 0;
};

}  // namespace catena

#pragma once

#include <optional>

#include "sim/program/grid.hpp"

namespace catena {

/// Gives each statement its cell as the authors' compiler does: one greedy pass that follows a cursor and never
/// looks for another cell. Each call sets `site.cell`, or refuses the statement. `fixed` is the cell it asked for.
class Placer {
 public:
  Placer(const Program& program, Grid& grid);

  /// Sets `exe.folded` too.
  void place(Site& site, Exe& exe, std::optional<Cell> fixed);
  /// Finds the row for four exes that run side by side, and sets their `folded`.
  void place(Site& site, std::array<Exe, kColumns>& exes, std::optional<int> fixed_row);
  void place(Site& site, const Cex& cex);
  void place(Site& site, const Mex& mex, Cell fixed);
  /// Sets `mop.port`, unless the cell is fixed. A fixed column below zero is the cursor's.
  void place(Site& site, Mop& mop, std::optional<Cell> fixed);

 private:
  /// The first row that can read a set of values, and the value that decides it.
  struct Earliest {
    int row = 0;
    Value because;
  };

  void raise(Earliest& earliest, Value value, bool same_row = false) const;
  [[nodiscard]] Earliest earliest(const Mop& mop) const;
  [[nodiscard]] bool folds_onto_load(const Exe& exe, const Earliest& earliest) const;
  [[nodiscard]] Cell next_cell() const;
  Cell free_load(Mop& mop);
  void move_to(Site& site, Cell cell, const Earliest& earliest);
  void keep_order(const Site& site, Cell cell) const;

  const Program& program_;
  Grid& grid_;
  Cell cursor_;
};

/// Whether two loads may share a cell's one descriptor.
bool same_tokens(const Range& a, const Range& b);

}  // namespace catena

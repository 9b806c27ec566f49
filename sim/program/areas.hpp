#pragma once
// How the ranges that a program names divide each row's local memory, and which of them ask for transfers.
// All of this compares what the program says, not the values at launch, as the authors' compiler does.

#include "sim/program/grid.hpp"

namespace catena {

/// The cell whose partition a placed mop uses. Beside a comparing mex this is not always its own.
Cell booked_cell(const Program& program, Grid& grid, Cell cell, const Mop& mop);

/// Records the range of a placed mop in the grid, with its prefetch or post-drain.
void book_range(const Program& program, Grid& grid, const Site& site, const Mop& mop);

/// Fills `program.areas`, each mop's `area`, and the counts of ranges and descriptors.
void divide_memory(Program& program, Grid& grid);

}  // namespace catena

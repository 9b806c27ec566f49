#pragma once
// The rules of the machine that concern one statement and its cell. Placer, Router and the areas enforce those that
// concern resources. Each function throws an Error that names the site.

#include "sim/program/grid.hpp"

namespace catena {

void verify(const Frame& frame);
void verify(const Program& program, const Site& site, const Exe& exe);
/// For one of the four exes of an ex4.
void verify_quad(const Site& site, const Exe& exe);
void verify(const Site& site, const Mex& mex);
/// `cell` is the state of the statement's cell before it.
void verify(const Program& program, const Site& site, const Mop& mop, const CellState& cell);
/// For a load or store whose operands have found their registers.
void verify_selectors(const Program& program, const Site& site, const Mop& mop, Grid& grid);
/// The rules that need a cell's every statement.
void verify_complete(const Program& program, const Site& site, const CellState& cell);

}  // namespace catena

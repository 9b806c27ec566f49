#pragma once

#include <string>

#include "sim/program/program.hpp"

namespace catena {

/// A statement's operation as a short word, such as "FMA" or "ADD.AND".
std::string mnemonic(const Statement& statement);

/// What the listing says of one statement after its mnemonic, and of one area.
std::string describe(const Program& program, const Statement& statement);
std::string describe(const Program& program, const Area& area);

/// The program as text: a line for each statement, then one for each area of local memory.
std::string listing(const Program& program);

}  // namespace catena

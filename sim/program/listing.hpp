#pragma once

#include <string>

#include "sim/program/program.hpp"

namespace catena {

/// A statement's operation as a short word, such as "FMA" or "ADD.AND".
std::string mnemonic(const Statement& statement);

/// The program as text: a line for each statement, then one for each area of local memory.
std::string listing(const Program& program);

}  // namespace catena

#pragma once
// Which values a statement reads and makes.

#include <vector>

#include "sim/program/program.hpp"

namespace catena {

/// In the order of a TracedOperation's operands. Of a load or store: the base, the offset, the data and the condition.
std::vector<Value> inputs_of(const Program& program, const Statement& statement);
/// In the order of a TracedOperation's results. A store has none.
std::vector<Value> results_of(const Statement& statement);

/// By value, the statement that makes it; -1 for a constant.
std::vector<int> makers_of(const Program& program);

}  // namespace catena

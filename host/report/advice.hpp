#pragma once
// A run in words.

#include "host/trace/journal.hpp"

namespace catena {

/// Whether a check found an error, or a backend disagrees.
bool went_wrong(const RunVerdict& verdict);

/// The time, what bounds it, and who agrees with the result.
std::string verdict_sentence(const RunVerdict& verdict, const Journal& journal);

/// What to try next, the most promising first. Text between backticks is a command or an option, and holds no name
/// from a model or a source.
std::vector<std::string> next_steps(const RunVerdict& verdict, const Journal& journal);

}  // namespace catena

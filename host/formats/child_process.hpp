#pragma once
// Work that may crash or never end, kept apart from the program.

#include <functional>
#include <optional>
#include <string>

namespace catena {

/// Runs `work` in a copy of this process, and returns its result or throws its Error. Returns nothing if the copy
/// died, or spent more than `seconds` of processor time.
std::optional<std::string> in_child_process(const std::function<std::string()>& work, unsigned seconds);

}  // namespace catena

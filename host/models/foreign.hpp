#pragma once
// Files that people take for models that Catena reads. Each of these throws an Error that gives the way out.

#include <string_view>

namespace catena {

/// Returns if it does not know the file.
void refuse_known_foreign_file(std::string_view first_bytes);

[[noreturn]] void refuse_pytorch(std::string_view what);
[[noreturn]] void refuse_unknown(std::string_view cause);

}  // namespace catena

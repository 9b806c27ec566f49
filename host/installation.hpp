#pragma once

#include <filesystem>

namespace catena {

inline std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

/// Where the runtime library and the plug-in are: lib/ beside the program's bin/.
inline std::filesystem::path library_folder() { return own_executable().parent_path().parent_path() / "lib"; }

}  // namespace catena

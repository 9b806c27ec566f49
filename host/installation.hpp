#pragma once

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace catena {

inline std::filesystem::path own_executable() { return std::filesystem::read_symlink("/proc/self/exe"); }

/// Where the runtime library and the plug-in are: lib/ beside the program's bin/, or beside the Python module.
inline std::filesystem::path library_folder() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_executable), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The main program is the one object without a name.
  const std::filesystem::path module{object->l_name};
  return (module.empty() ? own_executable().parent_path() : module).parent_path() / "lib";
}

}  // namespace catena

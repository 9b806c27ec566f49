#include <dlfcn.h>

#include "host/backends/backend.hpp"
#include "host/installation.hpp"
#include "sim/error.hpp"

namespace catena {

std::unique_ptr<Backend> open_cudnn() {
  // The plug-in brings some 200 MiB of libraries, so look for a driver first. Neither is ever unloaded.
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) fail("no NVIDIA driver is installed");
  void* const plugin = dlopen((library_folder() / "libcatena-cudnn.so").c_str(), RTLD_NOW);
  if (plugin == nullptr) {
    fail("the plug-in did not load ({}); it is built where CMake finds CUDA and cuDNN",
         dlerror());  // NOLINT(concurrency-mt-unsafe)
  }
  auto* const open = reinterpret_cast<Backend* (*)()>(dlsym(plugin, "catena_open_cudnn"));
  if (open == nullptr) fail("libcatena-cudnn.so is not Catena's plug-in");
  return std::unique_ptr<Backend>{open()};
}

}  // namespace catena

#pragma once
// The one Session of a program, from the loading of the library to exit, Ctrl-C or a crash.

#include "host/cc/runtime/session.hpp"

#define CATENA_EXPORT extern "C" [[gnu::visibility("default")]]

namespace catena::cc {

Session& session();

/// Prints the error and ends the process with status 2.
[[noreturn]] void give_up(const std::exception& error);

/// Exceptions must not reach the program's C.
template <class Work>
auto at_boundary(Work work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    give_up(error);
  }
}

}  // namespace catena::cc

#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace catena {

/// Bad input of any kind. The message names the place and the cause; a second line, if any, gives the way out.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error{fmt::format(format, std::forward<Args>(args)...)};
}

/// 40960 as "40,960".
inline std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

}  // namespace catena

#pragma once

#include <string>
#include <string_view>

namespace catena {

/// A name from a model or a source as one line of valid UTF-8 that cannot steer a terminal. Control characters, line
/// and direction marks, bytes that are not UTF-8 and the characters in `also` become \xNN.
std::string printable(std::string_view text, std::string_view also = "");

}  // namespace catena

#include "host/report/html.hpp"

#include <map>

#include "sim/error.hpp"
#include "sim/trace/printable.hpp"

namespace catena {

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    const bool markup = std::string_view{"&<>\"'"}.contains(letter);
    html += markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return html;
}

std::string_view page_file(std::string_view stem) {
  static const std::map<std::string_view, std::string_view> kFiles{
#include "page.inc"
  };
  return kFiles.at(stem);
}

}  // namespace catena

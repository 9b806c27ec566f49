#pragma once
// What Catena's pages share.

#include <string>
#include <string_view>

namespace catena {

/// `text` as one line of HTML, in an element or in a quoted attribute.
std::string escape_html(std::string_view text);

/// A file of host/report/page, by its stem. "style" has the colours, for light and dark, and the type and tables.
std::string_view page_file(std::string_view stem);

}  // namespace catena

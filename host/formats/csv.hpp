#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace catena {

struct CsvRow {
  std::size_t line = 0;  ///< where it ends, from 1
  std::vector<std::string> cells;
};

/// Splits UTF-8 text. Blank lines, a byte-order mark and the spaces around cells are dropped.
std::vector<CsvRow> parse_csv(std::string_view text, char delimiter);

/// Quotes `text` as a cell, behind an apostrophe if a spreadsheet would take it for a formula.
std::string csv_text(std::string_view text);

}  // namespace catena

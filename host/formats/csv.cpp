#include "host/formats/csv.hpp"

#include <csv.h>

#include <memory>

#include "sim/error.hpp"

namespace catena {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

struct RowCollector {
  std::vector<CsvRow> rows;
  CsvRow open;
};

std::string trimmed(std::string text) {
  for (std::size_t at = 0; (at = text.find(kNoBreakSpace, at)) != std::string::npos;)
    text.replace(at, kNoBreakSpace.size(), " ");
  text.erase(text.find_last_not_of(" \t") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

void end_cell(void* text, std::size_t size, void* collector) {
  static_cast<RowCollector*>(collector)->open.cells.push_back(
      size == 0 ? "" : trimmed({static_cast<const char*>(text), size}));
}

void end_row(int /*terminator*/, void* collector) {
  auto& [rows, open] = *static_cast<RowCollector*>(collector);
  rows.push_back({open.line, std::exchange(open.cells, {})});
}

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view text, char delimiter) {
  if (text.contains('\0')) fail("this is not UTF-8 text\n  save it as \"CSV UTF-8\"");
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  csv_parser parser{};
  csv_init(&parser, 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner{&parser, csv_free};
  csv_set_delim(&parser, delimiter);
  RowCollector collector;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    const std::size_t size = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    ++collector.open.line;
    if (csv_parse(&parser, text.data(), size, end_cell, end_row, &collector) != size) throw std::bad_alloc{};
    text.remove_prefix(size);
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser, end_cell, end_row, &collector) != 0)
    fail("a quotation mark after line {} is never closed", collector.rows.empty() ? 0 : collector.rows.back().line);
  return std::move(collector.rows);
}

std::string csv_text(std::string_view text) {
  const bool formula = text.substr(0, text.find_first_not_of(' ') + 1).find_first_of("=+-@\t\r\n") != std::string::npos;
  const std::string safe = (formula ? "'" : "") + std::string{text};
  std::string cell(csv_write(nullptr, 0, safe.data(), safe.size()), '\0');
  csv_write(cell.data(), cell.size(), safe.data(), safe.size());
  return cell;
}

}  // namespace catena

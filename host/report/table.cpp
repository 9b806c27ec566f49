#include "host/report/table.hpp"

#include <algorithm>
#include <array>

#include "sim/error.hpp"

namespace catena {
namespace {

/// UTF-8 continuation bytes take no room.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

/// Three significant digits, in the largest unit that keeps them at 1 or above. Each unit is 1000 of the one before.
std::string scaled(double value, const std::array<std::string_view, 4>& units) {
  std::size_t unit = 0;
  for (; value >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.{}f}{}", value, unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, units.at(unit));
}

}  // namespace

std::string Table::text() const {
  std::vector<std::size_t> widths(alignment_.size());
  const auto runs_on = [&](const auto& row, std::size_t column) {
    return column + 1 == row.size() && row.size() < widths.size();
  };
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (!runs_on(row, column)) widths[column] = std::max(widths[column], width_of(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(runs_on(row, column) ? 0 : widths[column] - width_of(row[column]), ' ');
      text += alignment_[column] == 'r' ? padding + row[column] + "  " : row[column] + padding + "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_seconds(double seconds) { return scaled(seconds * 1e9, {" ns", " µs", " ms", " s"}); }
std::string format_joules(double joules) { return scaled(joules * 1e9, {" nJ", " µJ", " mJ", " J"}); }
std::string format_count(std::uint64_t count) { return scaled(static_cast<double>(count), {"", " k", " M", " G"}); }
std::string format_bytes(std::uint64_t bytes) {
  return scaled(static_cast<double>(bytes), {" B", " kB", " MB", " GB"});
}
std::string format_share(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view ending) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : ending);
}

}  // namespace catena

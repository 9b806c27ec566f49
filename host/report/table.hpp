#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace catena {

/// Rows of text in columns as wide as they need. A row may have fewer cells; its last then runs on.
class Table {
 public:
  /// A letter for each column: 'l' aligns it to the left and 'r' to the right.
  explicit Table(std::string alignment) : alignment_{std::move(alignment)} {}

  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  [[nodiscard]] std::string text() const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

/// "32.9 ms"
std::string format_seconds(double seconds);
/// "15.9 M", to be followed by a unit.
std::string format_count(std::uint64_t count);
/// "15.9 MB"
std::string format_bytes(std::uint64_t bytes);
/// "3.20 mJ"
std::string format_joules(double joules);
/// "57.6%"
std::string format_share(double part, double whole);
/// "1 chip", "4 chips"
std::string counted(std::uint64_t count, std::string_view noun, std::string_view ending = "s");

}  // namespace catena

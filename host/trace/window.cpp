#include "host/trace/window.hpp"

#include <charconv>

#include "sim/error.hpp"

namespace catena {
namespace {

/// "7", "2:5", "2:" or "all".
Selection parse_selection(std::string_view option, std::string_view text, Selection by_default) {
  if (text.empty()) return by_default;
  if (text == "all") return {};
  const auto number = [&](std::string_view digits, std::uint64_t otherwise) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), otherwise);
    if (!digits.empty() && (error != std::errc{} || end != digits.end())) {
      fail("{} takes a number, FIRST:LAST or all, not '{}'", option, text);
    }
    return otherwise;
  };
  const std::size_t colon = text.find_first_of(":-");
  const std::uint64_t first = number(text.substr(0, colon), 0);
  const Selection selection{first,
                            colon == std::string_view::npos ? first : number(text.substr(colon + 1), Selection{}.last)};
  if (selection.last < selection.first) fail("{} {}: the last comes before the first", option, text);
  return selection;
}

}  // namespace

ChosenWindow::ChosenWindow(const SimulationOptions& options)
    : layer{options.trace_layer}, lane{options.trace_lane}, launches_given{!options.trace_launches.empty()} {
  launches = parse_selection("--trace-launches", options.trace_launches, launches);
  iterations = parse_selection("--trace-iterations", options.trace_iterations, iterations);
  chips = parse_selection("--trace-chips", options.trace_chips, chips);
  rows = parse_selection("--trace-rows", options.trace_rows, rows);
}

}  // namespace catena

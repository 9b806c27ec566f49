#include "host/options/simulation_options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <limits>

#include "sim/error.hpp"

namespace catena {
namespace {

/// "7", "2:5", "2:" or "all".
Selection parse_selection(std::string_view option, std::string_view text) {
  constexpr std::uint64_t kLast = std::numeric_limits<std::uint64_t>::max();
  if (text == "all") return {0, kLast};
  const auto number = [&](std::string_view digits, std::uint64_t otherwise) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), otherwise);
    if (!digits.empty() && (error != std::errc{} || end != digits.end())) {
      fail("{} takes a number, FIRST:LAST or all, not '{}'", option, text);
    }
    return otherwise;
  };
  const std::size_t colon = text.find_first_of(":-");
  const std::uint64_t first = number(text.substr(0, colon), 0);
  const Selection selection{first, colon == std::string_view::npos ? first : number(text.substr(colon + 1), kLast)};
  if (selection.last < selection.first) fail("{} {}: the last comes before the first", option, text);
  return selection;
}

}  // namespace

void SimulationOptions::add_to(CLI::App& app) {
  app.add_option("--machine", machine, "A preset or a TOML file; see `catena machines`")->type_name("NAME|FILE");
  app.add_option("--set", settings, "Change a key of the machine, such as chips=4; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
  app.add_option("--json", json, "Write the figures as JSON; - is standard output")->type_name("FILE");
  app.add_flag("--listing", listing, "Print the stage program");
  CLI::Option* const traced =
      app.add_option("--trace", trace, "Write each operation of a window")->type_name("FILE.txt");
  const auto add_window = [&](const char* name, std::string& text, const char* help) {
    app.add_option(name, text, help)->type_name("N|FIRST:LAST|all")->needs(traced)->capture_default_str();
  };
  add_window("--trace-launches", trace_launches, "The launches to trace, from 0");
  add_window("--trace-iterations", trace_iterations, "The iterations of each, from 0");
  add_window("--trace-chips", trace_chips, "The chips to trace");
  app.add_flag("--timing-only", timing_only, "Model cycles without computing values")->excludes(traced);
  app.add_option("--engine", engine, "The engine that computes values")
      ->check(CLI::IsMember{{"vector", "step"}})
      ->capture_default_str();
  app.add_option("--threads", threads, "Host threads; by default all")->check(CLI::Range{1, 1024});
}

TraceFile::TraceFile(const SimulationOptions& options) {
  if (options.trace.empty()) return;
  if (options.trace != "-" && !CLI::detail::to_lower(options.trace).ends_with(".txt")) {
    fail("--trace {}: the format follows the extension, and only .txt, a stage trace, is known", options.trace);
  }
  const TraceWindow window{parse_selection("--trace-launches", options.trace_launches),
                           parse_selection("--trace-iterations", options.trace_iterations),
                           parse_selection("--trace-chips", options.trace_chips)};
  trace_.emplace(file_.emplace(options.trace).stream(), window);
}

void TraceFile::commit() {
  if (!file_ || !trace_) return;
  file_->commit();
  if (trace_->lines() == 0) fmt::print(stderr, "catena: warning: the trace is empty: its window lies beyond the run\n");
}

}  // namespace catena

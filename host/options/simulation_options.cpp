#include "host/options/simulation_options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "sim/error.hpp"

namespace catena {

void SimulationOptions::add_to(CLI::App& app) {
  app.add_option("--machine", machine, "A preset or a TOML file; see `catena machines`")->type_name("NAME|FILE");
  app.add_option("--set", settings, "Change a key of the machine, such as chips=4; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
  app.add_option("--json", json, "Write the figures as JSON; - is standard output")->type_name("FILE");
  app.add_flag("--listing", listing, "Print the stage program");
  app.add_flag("--timing-only", timing_only, "Model cycles without computing values");
  app.add_option("--engine", engine, "The engine that computes values")
      ->check(CLI::IsMember{{"vector", "step"}})
      ->capture_default_str();
  app.add_option("--threads", threads, "Host threads; by default all")->check(CLI::Range{1, 1024});

  const auto add_trace = [&](const char* name, auto& value, const char* type, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->group("Traces");
  };
  const char* const selection = "N|FIRST:LAST|all";
  add_trace("--trace", trace, "FILE", "Write a stage trace (.txt), a waveform (.vcd) or a Perfetto timeline (.json)");
  add_trace("--report", report, "FILE.html", "Write a page that shows the run");
  add_trace("--why", why, "ELEMENT", "Print the operations that made one output; see `catena why --help`");
  add_trace("--trace-layer,--trace-region", trace_layer, "NAME", "The layer or region to trace; by default all");
  add_trace("--trace-launches", trace_launches, selection, "Its launches, from 0; by default the first");
  add_trace("--trace-iterations", trace_iterations, selection, "The iterations of each; by default 0:3");
  add_trace("--trace-rows", trace_rows, selection, "The rows; by default all");
  add_trace("--trace-chips", trace_chips, selection, "The chips; by default 0");
  add_trace("--trace-lane", trace_lane, "N", "The lane; by default 0")->check(CLI::Range{0, 1023}.description(""));
  add_trace("--trace-batch", trace_batch, "N", "The batch of a network; by default 0")
      ->check(CLI::Range{0, 1'000'000'000}.description(""));
}

bool SimulationOptions::check_files(std::vector<std::string> others) const {
  others.insert(others.end(), {json, trace, report});
  for (const std::string& file : others) {
    if (!file.empty() && std::ranges::count(others, file) > 1) fail("two outputs would both go to {}", file);
  }
  return std::ranges::contains(others, "-");
}

bool SimulationOptions::has_window() const {
  return !(trace_layer + trace_launches + trace_iterations + trace_rows + trace_chips).empty() || trace_lane > 0 ||
         trace_batch > 0;
}

}  // namespace catena

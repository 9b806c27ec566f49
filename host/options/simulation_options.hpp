#pragma once
// The options that the commands share with programs built by `catena cc`, which read them from CATENA_OPTS.

#include <optional>
#include <string>
#include <vector>

#include "host/formats/output_file.hpp"
#include "sim/device/device.hpp"

namespace CLI {
class App;
}

namespace catena {

struct SimulationOptions {
  std::string machine;  ///< empty for the default
  std::vector<std::string> settings;
  std::string json;
  std::string trace;
  std::string report;
  std::string why;          ///< an element of the output
  std::string trace_layer;  ///< this and the next are the window; each is empty for its default
  std::string trace_launches;
  std::string trace_iterations;
  std::string trace_rows;
  std::string trace_chips;
  int trace_lane = 0;
  std::uint64_t trace_batch = 0;
  std::string engine = "vector";
  int threads = 0;  ///< 0 for all
  bool timing_only = false;
  bool listing = false;

  void add_to(CLI::App& app);
  /// Fails if two outputs, among these and a command's `others`, have one name. Returns whether one is standard output.
  bool check_files(std::vector<std::string> others = {}) const;
  /// Whether there is anything for a Recording to do.
  [[nodiscard]] bool records() const { return !trace.empty() || !report.empty() || !why.empty(); }
  [[nodiscard]] bool has_window() const;
  [[nodiscard]] EngineKind engine_kind() const { return engine == "step" ? EngineKind::kStep : EngineKind::kVector; }
};

}  // namespace catena

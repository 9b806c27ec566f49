#pragma once
// The options that the commands share with programs built by `catena cc`, which read them from CATENA_OPTS.

#include <optional>
#include <string>
#include <vector>

#include "host/formats/output_file.hpp"
#include "sim/device/array.hpp"

namespace CLI {
class App;
}

namespace catena {

struct SimulationOptions {
  std::string machine;  ///< empty for the default
  std::vector<std::string> settings;
  std::string json;
  std::string trace;
  std::string trace_launches = "0";
  std::string trace_iterations = "0:3";
  std::string trace_chips = "0";
  std::string engine = "vector";
  int threads = 0;  ///< 0 for all
  bool timing_only = false;
  bool listing = false;

  void add_to(CLI::App& app);
  [[nodiscard]] EngineKind engine_kind() const { return engine == "step" ? EngineKind::kStep : EngineKind::kVector; }
};

/// The stage trace that the options ask for, if any, and its file.
class TraceFile {
 public:
  explicit TraceFile(const SimulationOptions& options);

  StageTrace* get() { return trace_ ? &*trace_ : nullptr; }
  /// Warns if the window held nothing.
  void commit();

 private:
  std::optional<OutputFile> file_;
  std::optional<StageTrace> trace_;
};

}  // namespace catena

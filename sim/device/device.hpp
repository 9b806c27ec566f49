#pragma once

#include <optional>

#include "sim/device/array.hpp"
#include "sim/timing/timeline.hpp"
#include "sim/trace/stage_trace.hpp"

namespace catena {

struct DeviceOptions {
  bool values = true;  ///< without them nothing touches host memory, and only time and traffic are modelled
  bool timing = true;
  EngineKind engine = EngineKind::kVector;
  Tracer* trace = nullptr;
  Platform* platform = &hidden_platform();
  EnginePool* engines = nullptr;  ///< for a device that runs one program only
};

/// A launch whose operations the tracer wants to see.
struct Watch {
  std::uint64_t launch = 0;  ///< its number on the device that keeps the time
  std::uint64_t start = 0;   ///< the cycle at which it begins to execute
};

/// One lane of a machine, with its driver. Devices share no state, so each thread may have its own.
///
/// A launch's duration depends on its loop counts and transfers, never on its data. So the driver turns a launch into
/// a Schedule, and the Array (values) and the Timeline (time) each follow that on their own.
class Device {
 public:
  Device(Machine machine, HostMemory& host, DeviceOptions options = {});

  /// Returns whether the tracer watches the launch. Where one device keeps the time and another computes the values,
  /// pass the first's answer to the second.
  std::optional<Watch> launch(const Launch& launch, std::optional<Watch> watch = {});
  /// Writes the last launch's results back to host memory.
  void drain();
  /// Charges the host's own work on data.
  void work(HostWork work);
  /// Ends the run: results that are still in the array are reported as never drained.
  void finish();

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const HazardLog& hazards() const { return log_; }
  Counters counters() { return timeline_.total(); }
  std::vector<std::pair<ProgramPtr, Counters>> counters_by_program() { return timeline_.by_program(); }

 private:
  const Machine machine_;
  DeviceOptions options_;
  HazardLog log_;
  Driver driver_;
  Timeline timeline_;
  std::optional<Array> array_;
  std::uint64_t launches_ = 0;
};

}  // namespace catena

#pragma once

#include <map>

#include "sim/device/chip_run.hpp"
#include "sim/engine/engine_pool.hpp"
#include "sim/trace/events.hpp"

namespace catena {

enum class EngineKind : std::uint8_t { kVector, kStep };

/// The values of a device: carries out the driver's transfers and runs each chip, with the checks in between.
class Array {
 public:
  Array(const Machine& machine, HostMemory& host, EngineKind engine, EnginePool* pool, HazardLog& log);

  /// Who is shown a launch's operations, if anyone.
  struct Tracing {
    Tracer* trace = nullptr;
    std::uint64_t launch = 0;
    std::uint64_t start = 0;
  };

  void launch(const Launch& launch, const Driver& driver, const Schedule& schedule, const Tracing& tracing);
  void drain(const Driver& driver, const Schedule& schedule);
  /// Reports the results that are still in the array.
  void finish() { results_.abandon(HazardKind::kNeverDrained); }

 private:
  void transfer(const Program& program, const Descriptors& descriptors, const std::vector<Transfer>& list,
                bool running);
  Engine& engine_for(const ProgramPtr& program);

  const Machine& machine_;
  EngineKind kind_;
  EnginePool* pool_;
  HazardLog& log_;
  ArrayMemory memory_;
  UnsavedResults results_;
  ChipRun chip_run_;
  std::map<ProgramPtr, std::shared_ptr<Engine>> engines_;
  std::vector<char> fetched_;
};

}  // namespace catena

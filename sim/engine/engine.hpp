#pragma once

#include "sim/engine/chip_memory.hpp"
#include "sim/program/launch.hpp"

namespace catena {

/// What an engine can tell about a launch before it runs it.
struct Footprint {
  bool loads_in_range = false;
  std::vector<bool> covered;  ///< by area: every byte of the window is stored to
};

/// Computes the values of one program on one chip.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// `launch` and `memory` must live until `run` returns. Until then only the windows' `written` may change.
  virtual const Footprint& bind(const Launch& launch, int chip, ChipMemory& memory) = 0;
  virtual void run() = 0;
};

}  // namespace catena

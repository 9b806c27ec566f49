#pragma once

#include "sim/engine/chip_memory.hpp"
#include "sim/program/launch.hpp"

namespace catena {

/// What an engine can tell about a launch before it runs it.
struct Footprint {
  /// An affine load that leaves its window. Its bytes are counted from the window's first.
  struct Overreach {
    int statement;
    int area;
    std::int64_t begin;
    std::int64_t end;
  };

  std::vector<Overreach> overreaches;
  bool loads_in_range = false;
  std::vector<bool> unread;   ///< by area with stores: nothing that is loaded from it is used
  std::vector<bool> covered;  ///< by area: every byte of the window is stored to
};

/// Computes the values of one program on one chip.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// `launch` and `memory` must live until `run` returns. Until then only the windows' `written` and contents may
  /// change. The result is always the same object.
  virtual const Footprint& bind(const Launch& launch, int chip, ChipMemory& memory) = 0;
  virtual void run() = 0;
};

}  // namespace catena

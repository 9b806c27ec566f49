#pragma once

#include "sim/engine/accesses.hpp"

namespace catena {

/// Runs a program that does nothing but sum products along each line, into one word a line. Each addition of such a
/// total waits for the last, so several totals advance side by side.
class Totals {
 public:
  Totals(const Program& program, const LaneGraph& graph, const Accesses& accesses);

  /// Returns false, having done nothing, if the program or this launch's addresses do not fit the pattern.
  bool run(const Launch& launch, const ChipMemory& memory) const;

 private:
  struct Total {
    const Stream* seed;
    const Stream* b;
    const Stream* c;
    const Stream* store;
  };

  const Accesses& accesses_;
  std::vector<Total> totals_;  ///< in the order of their stores
};

}  // namespace catena

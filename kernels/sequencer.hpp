#pragma once

#include "kernels/plan.hpp"

namespace catena {

/// One of `count` even shares of a plan's parts.
struct Portion {
  Index index = 0;
  Index count = 1;
};

/// A plan's launches, numbered in order. It looks one launch ahead and one back to set each prefetch and post-drain,
/// and falls back on a plain load or drain where two buffers would collide or differ in length.
class Sequencer {
 public:
  struct Item {
    const Launch& launch;  ///< valid until the next call
    bool drain_first;
  };

  Sequencer(const Plan& plan, const Machine& machine, const Addresses& addresses, Portion share = {});

  [[nodiscard]] Index begin() const { return begin_; }
  [[nodiscard]] Index end() const { return end_; }
  Item at(Index index);

 private:
  Launch& fetch(Index index);
  [[nodiscard]] bool fits_beside(const Area& area, int chip, const Launch& launch, const Launch& other) const;
  void set_prefetches(Launch& launch, const Launch& next) const;
  /// Returns false if the last launch's results need a drain of their own.
  bool set_post_drains(Launch& launch, const Launch& last) const;

  struct Overlap {
    const Area* area;
    int chip;
  };

  const Plan& plan_;
  Addresses addresses_;
  Address quarter_;
  Index begin_;
  Index end_;
  std::vector<Overlap> prefetches_;
  std::vector<Overlap> post_drains_;
  std::array<Launch, 3> launches_;
  std::array<Index, 3> held_{-1, -1, -1};
  std::vector<Index> at_;
};

}  // namespace catena

#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "sim/engine/step_engine.hpp"

namespace catena {

/// The numbers from `first` to `last`, both included.
struct Selection {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  [[nodiscard]] bool contains(std::uint64_t number) const { return number >= first && number <= last; }
};

/// What to trace. Launches are counted over the whole run and iterations within a launch, both from 0.
struct TraceWindow {
  Selection launches{0, 0};
  Selection iterations{0, 3};
  Selection chips{0, 0};
};

/// Writes a line for each operation in the window, in the order of the clock.
class StageTrace final : public StageObserver {
 public:
  StageTrace(std::ostream& out, TraceWindow window) : out_{out}, window_{window} {}

  [[nodiscard]] const TraceWindow& window() const { return window_; }
  /// How many operations have been written.
  [[nodiscard]] std::uint64_t lines() const { return lines_; }

  /// `start` is the cycle at which the launch begins to execute.
  void begin(const Launch& launch, std::uint64_t number, int chip, std::uint64_t start);
  void observe(const StageEvent& event) override;
  void end();

 private:
  struct Line {
    std::uint64_t cycle;
    std::string text;
  };

  void write_before(std::uint64_t cycle);

  std::ostream& out_;
  TraceWindow window_;
  const Program* program_ = nullptr;
  std::uint64_t start_ = 0;
  std::uint64_t lines_ = 0;
  std::vector<Line> waiting_;  ///< later rows of earlier iterations overlap earlier rows of later ones
};

}  // namespace catena

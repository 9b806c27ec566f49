#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "sim/trace/events.hpp"

namespace catena {

/// Writes a line for each operation in the window, in the order of the clock.
class StageTrace final : public WindowTracer {
 public:
  StageTrace(std::ostream& out, TraceWindow window) : WindowTracer{window}, out_{out} {}

  [[nodiscard]] std::uint64_t lines() const { return operations(); }
  void end() override;

 private:
  struct Line {
    std::uint64_t cycle;
    std::string text;
  };

  void open(const LaunchEvent& event, int chip, std::uint64_t start) override;
  void record(const TracedOperation& operation) override;
  void write_before(std::uint64_t cycle);

  std::ostream& out_;
  std::uint64_t start_ = 0;
  std::vector<Line> waiting_;  ///< later rows of earlier iterations overlap earlier rows of later ones
};

}  // namespace catena

#pragma once

#include <ostream>
#include <queue>

#include "host/trace/journal.hpp"

namespace catena {

/// Writes a value change dump (IEEE 1364), in which one unit of time is one array cycle.
class Waveform final : public WindowTracer {
 public:
  Waveform(std::ostream& out, TraceWindow window, const Journal& journal);

  void elapse(const Stretch& stretch) override;
  void end_kernel(const Counters& counters) override;
  void finish() override;

 private:
  using Level = std::optional<std::uint64_t>;  ///< none is x

  struct Signal {
    std::string code;
    int width;
    Level level;
  };
  struct Change {
    std::uint64_t cycle;
    std::uint64_t order;
    int signal;
    Level level;

    bool operator<(const Change& other) const { return std::pair{cycle, order} > std::pair{other.cycle, other.order}; }
  };

  void open(const LaunchEvent& event, int chip, std::uint64_t start) override;
  void record(const TracedOperation& operation) override;
  void declare(std::string_view name, int width);
  void declare_chip(int chip);
  void set(std::uint64_t cycle, int signal, Level level) { changes_.push({cycle, order_++, signal, level}); }
  void write(const Signal& signal);
  void write_before(std::uint64_t cycle);

  std::ostream& out_;
  const Journal& journal_;
  std::vector<Signal> signals_;
  std::map<std::pair<int, int>, int> rows_;  ///< by chip and row, its first signal
  std::priority_queue<Change> changes_;
  std::uint64_t order_ = 0;
  std::uint64_t written_ = 0;  ///< the last time stamp
  Counters totals_;
  std::uint64_t end_ = 0;

  int chip_ = 0;
  bool last_chip_ = false;  ///< of this launch: no earlier change is still to come
  std::uint64_t start_ = 0;
  std::uint64_t last_iteration_ = 0;
};

}  // namespace catena

#pragma once

#include <set>

#include "host/trace/journal.hpp"
#include "host/trace/window.hpp"

namespace catena {

/// One launch on one chip, as the page shows it.
struct Snapshot {
  Launch launch;
  std::string part;  ///< the name of its layer or region
  std::uint64_t number = 0;
  int chip = 0;
  std::vector<std::size_t> range_bytes;  ///< by area
  std::uint64_t start = 0;
  /// For each operation of the window, in hexadecimal: "results/operands,". Operands that are plainly other
  /// statements' results are left out. Empty if values were not computed, or the page is full.
  std::string values;
};

/// Keeps what the report page shows of the events, up to sizes that a browser opens at once. Unless the window names
/// launches, it takes the first of each layer or region.
class Snapshots final : public WindowTracer {
 public:
  Snapshots(const ChosenWindow& window, const Journal& journal);

  Interest announce(const LaunchEvent& event) override;
  void elapse(const Stretch& stretch) override;

  [[nodiscard]] const std::vector<Snapshot>& launches() const { return launches_; }
  /// Those stretches that are one launch each, and those that are summed. Neither keeps its spans or its program.
  [[nodiscard]] const std::vector<Stretch>& detailed() const { return detailed_; }
  [[nodiscard]] const std::vector<Stretch>& sums() const { return sums_; }
  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }

 private:
  [[nodiscard]] bool covers(const LaunchEvent& event) const override;
  void open(const LaunchEvent& event, int chip, std::uint64_t start) override;
  void record(const TracedOperation& operation) override;

  const Journal& journal_;
  bool launches_given_;
  /// By layer. A network's layers are many, so only their first programs count.
  std::set<std::pair<std::size_t, const Program*>> seen_;
  std::set<std::uint64_t> watched_;
  std::uint64_t planned_operations_ = 0;
  std::vector<Snapshot> launches_;
  Snapshot* open_ = nullptr;
  std::vector<Stretch> detailed_;
  std::vector<Stretch> sums_;
  std::vector<Span> spans_;
};

}  // namespace catena

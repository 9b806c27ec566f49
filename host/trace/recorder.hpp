#pragma once

#include "host/trace/journal.hpp"
#include "host/trace/window.hpp"

namespace catena {

/// Joins the events of a run's devices into one stream, and hands it to each listener.
///
/// Listeners see one clock, launches that are numbered within the chosen layer or region, and spans only for the
/// launches of the window. The time between those arrives as one summed stretch for each kernel.
class Recorder final : public Tracer {
 public:
  explicit Recorder(ChosenWindow window) : window_{std::move(window)} {}

  void start(Journal::Kind kind, const Machine& machine);
  void add(Tracer& listener) { listeners_.push_back(&listener); }
  void begin_layer(const TracedLayer& layer);
  void host_layer(RunPart part);
  /// `all` includes the batches that were not recorded.
  void close(const Counters& all);

  [[nodiscard]] const Journal& journal() const { return journal_; }
  [[nodiscard]] const ChosenWindow& window() const { return window_; }
  /// How many launches the chosen layer or region has had.
  [[nodiscard]] std::uint64_t chosen_launches() const { return chosen_launches_; }

  [[nodiscard]] int lane() const override { return window_.lane; }
  void begin_kernel(const KernelLayout& layout) override;
  void end_kernel(const Counters& counters) override;
  Interest announce(const LaunchEvent& event) override;
  void elapse(const Stretch& stretch) override;
  std::uint64_t begin(const LaunchEvent& event, int chip, std::uint64_t start) override;
  void observe(const TracedOperation& operation) override;
  void end() override;

 private:
  [[nodiscard]] LaunchEvent renumbered(const LaunchEvent& event) const;
  void publish(const Stretch& stretch);
  void publish_sum();

  ChosenWindow window_;
  Journal journal_;
  std::vector<Tracer*> listeners_;
  std::vector<Tracer*> watching_;

  std::uint64_t clock_ = 0;  ///< at which the present device's own is 0
  std::uint64_t chosen_launches_ = 0;
  std::uint64_t launch_offset_ = 0;  ///< from the device's numbers to the listeners'
  bool shown_ = true;                ///< the last launch is in the window
  std::int64_t spans_left_ = 0;
  std::vector<Span> spans_;
  std::optional<Stretch> sum_;
};

}  // namespace catena

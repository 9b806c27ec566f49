#pragma once

#include "sim/checks/second_opinion.hpp"
#include "sim/checks/unsaved_results.hpp"

namespace catena {

/// Runs a launch on one chip: opens a window on each area, lets an engine work, and checks what it reads and writes.
class ChipRun final : public ChipMemory {
 public:
  ChipRun(ArrayMemory& memory, UnsavedResults& results, HazardLog& log)
      : memory_{memory}, results_{results}, log_{log}, second_opinion_{log} {}

  /// `fetched` tells, by area and then chip, which ranges this launch has loaded whole. `spare` reruns it for a check.
  void run(Engine& engine, Engine& spare, const Launch& launch, int chip, const Descriptors& descriptors,
           const std::vector<char>& fetched);

  Word read_outside(int statement, Word address) override;
  void write_outside(int statement, Word address, Word data, bool byte) override;
  Word read_host(std::uint64_t address) override;
  void call_host(std::uint64_t function, const std::array<std::uint64_t, 4>& arguments) override;
  void note(Oddity oddity, int statement) override;

 private:
  void open_window(int index, Interval range);
  void settle_window(int index, bool needs_leftovers);
  void inspect_input(int index, const Descriptor& descriptor, bool fetched);
  [[nodiscard]] HazardKind why_wrong(int index, const Descriptor& descriptor) const;
  bool widen_windows(const Footprint& footprint);
  void check_invisible_stores(int index);
  bool first_time(int statement, int event);

  ArrayMemory& memory_;
  UnsavedResults& results_;
  HazardLog& log_;
  SecondOpinion second_opinion_;

  const Program* program_ = nullptr;
  int chip_ = 0;
  bool judging_ = false;
  std::vector<Interval> ranges_;  ///< by area; empty where it has none that fits
  std::vector<Block> wide_;       ///< copies of the windows that were widened
  std::vector<Block> fresh_;      ///< by area: the window of a stored range that is new, until it is settled
  std::vector<Suspect> suspects_;
  std::vector<std::uint8_t> seen_;  ///< by statement, a bit for each event that this run has already handled
  Window verified_;                 ///< the last window found equal to host memory
};

}  // namespace catena

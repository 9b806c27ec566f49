#pragma once

#include <map>

#include "sim/timing/platform.hpp"
#include "sim/trace/events.hpp"

namespace catena {

/// One device's modelled time. It gathers steps and runs them on the platform in batches.
class Timeline {
 public:
  /// `tracer` is told of each stretch of time.
  explicit Timeline(const Machine& machine, Tracer* tracer = nullptr, Platform& platform = hidden_platform())
      : machine_{machine}, platform_{platform}, tracer_{tracer}, detailed_{tracer != nullptr} {}

  /// A `detailed` launch is a stretch of its own, with spans, as are the drains and the work that follow it.
  void launch(const Launch& launch, const Schedule& schedule, bool detailed = false);
  void drain(const Schedule& schedule);
  void work(HostWork work);

  Counters total();
  /// What each program's launches and drains took, in the order of their first launches.
  std::vector<std::pair<ProgramPtr, Counters>> by_program();
  /// The cycle at which the last detailed launch began to execute.
  [[nodiscard]] std::uint64_t last_start() const { return last_start_; }

 private:
  struct Account {
    ProgramPtr program;  ///< none for the work before the first launch
    Elapsed elapsed;
    Counters counts;
    Counters traced;  ///< what the tracer has been told of
  };

  void flush();
  void flush_traced();
  void make_spans(Elapsed before, std::span<const std::uint64_t> ticks);
  void added(std::size_t first);
  static Counters counters(const Account& account);

  const Machine& machine_;
  Platform& platform_;
  Tracer* tracer_;
  bool detailed_;
  Counters traced_;
  std::vector<Span> spans_;
  std::uint64_t dma_idle_ = 0;
  std::uint64_t last_start_ = 0;
  Script script_;
  std::vector<Account> accounts_{1};
  std::map<const Program*, std::size_t> account_of_;
  std::size_t current_ = 0;
};

}  // namespace catena

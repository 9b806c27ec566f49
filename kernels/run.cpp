#include "kernels/run.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "kernels/layout.hpp"
#include "kernels/sequencer.hpp"
#include "kernels/threads.hpp"

namespace catena {
namespace {

/// Smaller shares let a thread that is ahead take over from one that is behind.
constexpr Index kSharesPerWorker = 8;

/// Lanes run side by side.
void add_lane(Counters& all, const Counters& lane) {
  const Counters slowest = lane.total() > all.total() ? lane : all;
  all += lane;
  all.cycles = slowest.cycles;
  all.array_busy = slowest.array_busy;
  all.dma_busy = slowest.dma_busy;
}

/// One stage of a plan. Each lane's device sees its launches in order, and keeps the time. With several threads, other
/// devices compute the values.
class StageRun {
 public:
  StageRun(const Plan& plan, const Machine& machine, const Operands& operands, const RunOptions& options)
      : plan_{plan},
        machine_{machine},
        options_{options},
        staging_{plan, options.values ? &operands : nullptr, options.weights, options.threads, options.scratch},
        workers_{static_cast<int>(options.values ? std::min<Index>(options.threads, plan.parts()) : 1)},
        shares_{static_cast<int>(std::min<Index>(workers_ * kSharesPerWorker, plan.parts()))} {}

  Outcome run() {
    outcome_.setup_cycles = std::llround(host_cycles(machine_, plan_.setup_work()));
    outcome_.threads = options_.values ? workers_ : 0;
    if (options_.trace != nullptr) options_.trace->begin_kernel(layout_of(plan_, staging_.addresses));
    if (workers_ <= 1) {
      keep_time();
    } else {
      share_out();
    }
    if (options_.trace != nullptr) options_.trace->end_kernel(outcome_.counters);
    if (options_.values) staging_.unpack();
    return outcome_;
  }

 private:
  /// `launch` is given each launch and its number.
  template <class Launcher>
  void launch_share(Portion share, Device& device, Launcher launch) {
    Sequencer sequencer{plan_, machine_, staging_.addresses, share};
    for (Index index = sequencer.begin(); index < sequencer.end(); ++index) {
      if (options_.poll) options_.poll();
      const Sequencer::Item item = sequencer.at(index);
      if (item.drain_first) device.drain();
      launch(item.launch, index);
    }
    device.drain();
    device.finish();
  }

  void keep_time() {
    for (int lane = 0; lane < plan_.outline().lanes; ++lane) {
      Device device{machine_,
                    staging_.space,
                    {.values = options_.values && workers_ <= 1,
                     .engine = options_.engine,
                     .trace = options_.trace != nullptr && lane == options_.trace->lane() ? options_.trace : nullptr,
                     .engines = &plan_.engines()}};
      device.work(plan_.host_work());
      launch_share({lane, plan_.outline().lanes}, device, [&](const Launch& launch, Index index) {
        const std::optional<Watch> watch = device.launch(launch);
        if (watch && workers_ > 1) watches_.emplace(index, *watch);
      });
      add_lane(outcome_.counters, device.counters());
      outcome_.hazards.merge(device.hazards());
    }
  }

  HazardLog compute(int share) {
    Device device{machine_,
                  staging_.space,
                  {.timing = false, .engine = options_.engine, .trace = options_.trace, .engines = &plan_.engines()}};
    launch_share({share, shares_}, device, [&](const Launch& launch, Index index) {
      const auto watch = watches_.find(index);
      device.launch(launch, watch == watches_.end() ? std::nullopt : std::optional{watch->second});
    });
    return device.hazards();
  }

  [[nodiscard]] bool is_watched(int share) const {
    const Sequencer launches{plan_, machine_, staging_.addresses, {share, shares_}};
    return watches_.lower_bound(launches.begin()) != watches_.lower_bound(launches.end());
  }

  /// A tracer needs the time first, and then its launches in order. So one task takes all the shares that it watches.
  void share_out() {
    const bool traced = options_.trace != nullptr;
    if (traced) keep_time();
    std::vector<std::vector<int>> tasks(1);
    for (int share = 0; share < shares_; ++share)
      (traced && is_watched(share) ? tasks.front() : tasks.emplace_back()).push_back(share);
    std::vector<HazardLog> logs(shares_);
    on_threads(workers_, [&] {
      tbb::parallel_for(
          std::size_t{0}, tasks.size(),
          [&](std::size_t task) {
            if (task == 0 && !traced) keep_time();
            for (const int share : tasks[task]) logs[share] = compute(share);
          },
          tbb::simple_partitioner{});
    });
    for (const HazardLog& log : logs) outcome_.hazards.merge(log);
  }

  const Plan& plan_;
  const Machine& machine_;
  const RunOptions& options_;
  Staging staging_;
  int workers_;
  int shares_;
  std::map<Index, Watch> watches_;  ///< by launch
  Outcome outcome_;
};

}  // namespace

int available_threads() { return tbb::this_task_arena::max_concurrency(); }

Outcome run(const Plan& plan, const Machine& machine, const Operands& operands, const RunOptions& options) {
  Outcome all;
  for (const Plan* stage : plan.stages()) {
    const Outcome outcome = StageRun{*stage, machine, operands, options}.run();
    all.counters += outcome.counters;
    all.setup_cycles += outcome.setup_cycles;
    all.threads = std::max(all.threads, outcome.threads);
    all.hazards.merge(outcome.hazards);
  }
  return all;
}

}  // namespace catena

#include "kernels/run.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "kernels/sequencer.hpp"

namespace catena {
namespace {

void launch_share(const Plan& plan, Portion share, const Addresses& addresses, Device& device) {
  Sequencer sequencer{plan, device.machine(), addresses, share};
  for (Index index = sequencer.begin(); index < sequencer.end(); ++index) {
    const auto [launch, drain_first] = sequencer.at(index);
    if (drain_first) device.drain();
    device.launch(launch);
  }
  device.drain();
  device.finish();
}

/// Lanes run side by side.
void add_lane(Counters& all, const Counters& lane) {
  const Counters slowest = lane.total() > all.total() ? lane : all;
  all += lane;
  all.cycles = slowest.cycles;
  all.array_busy = slowest.array_busy;
  all.dma_busy = slowest.dma_busy;
}

}  // namespace

Outcome run(const Plan& plan, const Machine& machine, const Operands& operands, const RunOptions& options) {
  Staging staging{plan, options.values ? &operands : nullptr, options.weights, options.threads};
  const auto workers =
      static_cast<int>(options.values && options.trace == nullptr ? std::min<Index>(options.threads, plan.parts()) : 1);
  Outcome outcome{.setup_cycles = static_cast<std::uint64_t>(std::llround(host_cycles(machine, plan.setup_work()))),
                  .threads = options.values ? workers : 0};

  // Each lane's device sees its launches in order, and keeps the time. With several threads, others compute the values.
  const auto keep_time = [&] {
    for (int lane = 0; lane < plan.outline().lanes; ++lane) {
      Device device{machine,
                    staging.space,
                    {.values = options.values && workers <= 1,
                     .engine = options.engine,
                     .trace = lane == 0 ? options.trace : nullptr}};
      device.work(plan.host_work());
      launch_share(plan, {lane, plan.outline().lanes}, staging.addresses, device);
      add_lane(outcome.counters, device.counters());
      outcome.hazards.merge(device.hazards());
    }
  };
  if (workers <= 1) {
    keep_time();
  } else {
    std::vector<HazardLog> logs(workers);
    tbb::task_arena{std::min(workers, tbb::this_task_arena::max_concurrency())}.execute([&] {
      tbb::parallel_for(0, workers + 1, [&](int worker) {
        if (worker == workers) return keep_time();
        Device own{machine, staging.space, {.timing = false, .engine = options.engine}};
        launch_share(plan, {worker, workers}, staging.addresses, own);
        logs[worker] = own.hazards();
      });
    });
    for (const HazardLog& log : logs) outcome.hazards.merge(log);
  }
  if (options.values) staging.unpack();
  return outcome;
}

}  // namespace catena

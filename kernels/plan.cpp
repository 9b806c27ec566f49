#include "kernels/plan.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

namespace catena {
namespace {

void launch_parts(const Plan& plan, Index begin, Index end, const Staging& staging, Device& device) {
  for (Index part = begin; part < end; ++part) plan.launch_part(part, staging, device);
  device.drain();
  device.finish();
}

}  // namespace

Outcome run(const Plan& plan, const Machine& machine, const Operands& operands, const RunOptions& options) {
  Staging staging;
  plan.stage(options.values ? &operands : nullptr, staging);
  const Index parts = plan.parts();
  const auto workers =
      static_cast<int>(options.values && options.trace == nullptr ? std::min<Index>(options.threads, parts) : 1);

  // One device sees every launch in order, and keeps the time. With several threads, others compute the values.
  Device device{machine,
                staging.space,
                {.values = options.values && workers <= 1, .engine = options.engine, .trace = options.trace}};
  const auto keep_time = [&] {
    device.work(plan.host_work());
    launch_parts(plan, 0, parts, staging, device);
  };
  std::vector<HazardLog> logs(std::max(workers, 1));
  if (workers <= 1) {
    keep_time();
    logs[0] = device.hazards();
  } else {
    tbb::task_arena{std::min(workers, tbb::this_task_arena::max_concurrency())}.execute([&] {
      tbb::parallel_for(0, workers + 1, [&](int worker) {
        if (worker == workers) return keep_time();
        Device own{machine, staging.space, {.timing = false, .engine = options.engine}};
        launch_parts(plan, parts * worker / workers, parts * (worker + 1) / workers, staging, own);
        logs[worker] = own.hazards();
      });
    });
  }
  if (options.values) plan.unstage(operands, staging);

  Outcome outcome{device.counters(), static_cast<std::uint64_t>(std::llround(host_cycles(machine, plan.setup_work()))),
                  options.values ? workers : 0};
  for (const HazardLog& log : logs) outcome.hazards.merge(log);
  return outcome;
}

}  // namespace catena

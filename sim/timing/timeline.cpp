#include "sim/timing/timeline.hpp"

#include <algorithm>

namespace catena {
namespace {

constexpr std::size_t kBatchSteps = 2048;

}  // namespace

void Timeline::flush() {
  run_on_platform(script_, accounts_[current_].elapsed);
  script_.clear();
}

void Timeline::added(std::size_t first) {
  Counters& counts = accounts_[current_].counts;
  for (const Step& step : std::span{script_}.subspan(first)) {
    if (step.action != Step::Action::kTransfer) continue;
    const bool load = step.transfer.direction == Transfer::Direction::kLoad;
    (load ? counts.bytes_loaded : counts.bytes_drained) += step.transfer.addresses.size();
    ++(load ? counts.transfers_loaded : counts.transfers_drained);
  }
}

void Timeline::launch(const Launch& launch, const Schedule& schedule) {
  if (script_.size() >= kBatchSteps || schedule.age == 0) flush();
  if (schedule.age == 0) {
    current_ = account_of_.try_emplace(&launch.program(), accounts_.size()).first->second;
    if (current_ == accounts_.size()) accounts_.push_back({launch.program_ptr()});
  }
  const std::size_t first = script_.size();
  add_launch(script_, machine_, launch, schedule);
  added(first);
  ++accounts_[current_].counts.launches;
}

void Timeline::drain(const Schedule& schedule) {
  const ProgramPtr& program = accounts_[current_].program;
  if (!program) return;
  if (script_.size() >= kBatchSteps) flush();
  const std::size_t first = script_.size();
  add_drain(script_, machine_, program->chips, schedule);
  added(first);
}

void Timeline::work(HostWork work) {
  script_.push_back({Step::Action::kWork, Phase::kHost, host_cycles(machine_, work)});
}

Counters Timeline::counters(const Account& account) {
  Counters result = account.counts;
  std::ranges::transform(account.elapsed.phases, result.cycles.begin(), to_cycles);
  result.array_busy = to_cycles(account.elapsed.array_busy);
  result.dma_busy = to_cycles(account.elapsed.dma_busy);
  return result;
}

Counters Timeline::total() {
  flush();
  Counters sum;
  for (const Account& account : accounts_) sum += counters(account);
  return sum;
}

std::vector<std::pair<ProgramPtr, Counters>> Timeline::by_program() {
  flush();
  std::vector<std::pair<ProgramPtr, Counters>> list;
  for (const Account& account : std::span{accounts_}.subspan(1)) list.emplace_back(account.program, counters(account));
  return list;
}

std::uint64_t Timeline::last_start() {
  const auto start =
      std::ranges::find(script_.rbegin(), script_.rend(), Step::Action::kStart, &Step::action).base() - 1;
  const Script rest{start, script_.end()};
  script_.erase(start, script_.end());
  const std::uint64_t cycle = total().total();
  script_ = rest;
  return cycle;
}

}  // namespace catena

#include "sim/timing/timeline.hpp"

#include <algorithm>

namespace catena {
namespace {

constexpr std::size_t kBatchSteps = 2048;

}  // namespace

void Timeline::flush() {
  if (script_.empty()) return;
  if (tracer_ != nullptr) {
    flush_traced();
  } else {
    platform_.follow(script_, accounts_[current_].elapsed);
  }
  script_.clear();
}

void Timeline::flush_traced() {
  Account& account = accounts_[current_];
  const Elapsed before = account.elapsed;
  std::vector<std::uint64_t> ticks(detailed_ ? script_.size() : 0);
  account.elapsed.steps = ticks;
  platform_.follow(script_, account.elapsed);
  account.elapsed.steps = {};
  spans_.clear();
  if (detailed_) make_spans(before, ticks);

  Counters added = counters(account);
  added -= account.traced;
  tracer_->elapse({traced_.total(), added, account.program.get(), traced_.launches, spans_});
  account.traced += added;
  traced_ += added;
}

/// Each span is rounded as the sum that it belongs to is, so that spans add up to the counters exactly.
void Timeline::make_spans(Elapsed before, std::span<const std::uint64_t> ticks) {
  const auto add = [](std::uint64_t& sum, std::uint64_t more) {
    sum += more;
    return to_cycles(sum) - to_cycles(sum - more);
  };
  std::uint64_t now = traced_.total();
  std::vector<Span> host;
  for (std::size_t index = 0; index < script_.size(); ++index) {
    const Step& step = script_[index];
    if (step.action == Step::Action::kTransfer) {
      const Span& span = spans_.emplace_back(Span{Span::Actor::kDma, step.phase, std::max(now, dma_idle_),
                                                  add(before.dma_busy, to_ticks(step.cycles)), step.transfer});
      dma_idle_ = span.begin + span.cycles;
    } else if (step.action == Step::Action::kStart && step.phase == Phase::kExec) {
      spans_.push_back({Span::Actor::kArray, step.phase, now, add(before.array_busy, to_ticks(step.cycles))});
      last_start_ = now;
    }
    if (host.empty() || host.back().phase != step.phase) host.push_back({Span::Actor::kHost, step.phase, now});
    const std::uint64_t cycles = add(before.phases.at(static_cast<std::size_t>(step.phase)), ticks[index]);
    host.back().cycles += cycles;
    now += cycles;
  }
  spans_.insert(spans_.begin(), host.begin(), host.end());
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

void Timeline::launch(const Launch& launch, const Schedule& schedule, bool detailed) {
  if (script_.size() >= kBatchSteps || schedule.age == 0 || detailed) flush();
  detailed_ = detailed;
  if (schedule.age == 0) {
    current_ = account_of_.try_emplace(&launch.program(), accounts_.size()).first->second;
    if (current_ == accounts_.size()) accounts_.push_back({launch.program_ptr()});
  }
  const std::size_t first = script_.size();
  add_launch(script_, machine_, launch, schedule);
  added(first);
  ++accounts_[current_].counts.launches;
  if (detailed_) flush();
}

void Timeline::drain(const Schedule& schedule) {
  const ProgramPtr& program = accounts_[current_].program;
  if (!program) return;
  if (script_.size() >= kBatchSteps) flush();
  const std::size_t first = script_.size();
  add_drain(script_, machine_, program->chips, schedule);
  added(first);
  if (detailed_) flush();
}

void Timeline::work(HostWork work) {
  script_.push_back({Step::Action::kWork, Phase::kHost, host_cycles(machine_, work)});
  if (detailed_) flush();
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

}  // namespace catena

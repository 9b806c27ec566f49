#include "host/report/snapshots.hpp"

#include "sim/error.hpp"

namespace catena {
namespace {

constexpr std::size_t kMostLaunches = 256;
constexpr std::uint64_t kMostIterations = 256;
constexpr std::uint64_t kMostOperations = 160'000;
constexpr std::size_t kMostSpans = 100'000;

TraceWindow shortened(TraceWindow window) {
  Selection& iterations = window.iterations;
  if (iterations.last - iterations.first >= kMostIterations) iterations.last = iterations.first + kMostIterations - 1;
  return window;
}

}  // namespace

Snapshots::Snapshots(const ChosenWindow& window, const Journal& journal)
    : WindowTracer{shortened(window)}, journal_{journal}, launches_given_{window.launches_given} {}

Tracer::Interest Snapshots::announce(const LaunchEvent& event) {
  const Program& program = event.launch.program();
  const std::pair key{journal_.layers.size(), journal_.kind == Journal::Kind::kNetwork ? nullptr : &program};
  const bool wanted = launches_given_ ? WindowTracer::covers(event) : event.chosen && seen_.insert(key).second;
  if (!wanted || launches_.size() >= kMostLaunches) return {};
  const bool room = planned_operations_ < kMostOperations;
  const Selection iterations = window().iterations;
  for (int chip = 0; chip < program.chips; ++chip) {
    if (!window().chips.contains(chip)) continue;
    Snapshot& snapshot = launches_.emplace_back(Snapshot{
        event.launch, journal_.layers.empty() ? program.name : journal_.layers.back().name, event.number, chip});
    for (int area = 0; area < std::ssize(program.areas); ++area) {
      const Descriptor& descriptor = event.descriptors.at(area, chip);
      snapshot.range_bytes.push_back(descriptor.range.size() +
                                     (descriptor.other == descriptor.range ? 0 : descriptor.other.size()));
    }
    planned_operations_ +=
        std::min(iterations.last - iterations.first + 1, event.launch.iterations()) * program.statements.size();
  }
  if (room) watched_.insert(event.number);
  return {.operations = room};
}

bool Snapshots::covers(const LaunchEvent& event) const { return event.chosen && watched_.contains(event.number); }

void Snapshots::open(const LaunchEvent& event, int chip, std::uint64_t start) {
  open_ = &*std::ranges::find_if(
      launches_, [&](const Snapshot& snapshot) { return snapshot.number == event.number && snapshot.chip == chip; });
  open_->start = start;
}

void Snapshots::record(const TracedOperation& operation) {
  const Exe* exe = std::get_if<Exe>(&operation.statement.action);
  const bool all_rows = window().rows.first == 0 && window().rows.contains(open_->launch.program().rows);
  const bool plain = all_rows && exe != nullptr && exe->feedback == Feedback::kNone && !exe->first_only;
  auto out = std::back_inserter(open_->values);
  fmt::format_to(out, "{:x}", fmt::join(operation.results, " "));
  if (!plain) fmt::format_to(out, "/{:x}", fmt::join(operation.operands, " "));
  open_->values += ',';
}

void Snapshots::elapse(const Stretch& stretch) {
  const Stretch kept{stretch.begin, stretch.counters, nullptr, stretch.launch};
  if (!stretch.spans.empty() && spans_.size() < kMostSpans) {
    spans_.insert(spans_.end(), stretch.spans.begin(), stretch.spans.end());
    if (stretch.counters.launches > 0) detailed_.push_back(kept);
  } else if (!stretch.spans.empty() && !sums_.empty() &&
             sums_.back().begin + sums_.back().counters.total() == kept.begin) {
    sums_.back().counters += kept.counters;
  } else {
    sums_.push_back(kept);
  }
}

}  // namespace catena

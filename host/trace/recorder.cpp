#include "host/trace/recorder.hpp"

namespace catena {
namespace {

/// Unless launches are chosen, the first are shown until they have this many spans.
constexpr std::int64_t kSpans = 60'000;
constexpr std::int64_t kSpansOfEachLayer = 1'000;

}  // namespace

void Recorder::start(Journal::Kind kind, const Machine& machine) {
  journal_ = {kind, machine};
  spans_left_ = kSpans;
}

void Recorder::begin_layer(const TracedLayer& layer) {
  journal_.layers.push_back({.name = layer.name,
                             .op = layer.op,
                             .macs = layer.macs,
                             .begin = clock_,
                             .roofline = roofline(layer.kernel, journal_.machine),
                             .layer = layer});
  if (journal_.kind == Journal::Kind::kNetwork && window_.layer.empty()) spans_left_ = kSpansOfEachLayer;
}

void Recorder::host_layer(RunPart part) {
  part.begin = clock_;
  const Span work{Span::Actor::kHost, Phase::kHost, clock_, part.counters.total()};
  journal_.layers.push_back(std::move(part));
  publish({.begin = clock_, .counters = journal_.layers.back().counters, .spans = {&work, 1}});
  clock_ += work.cycles;
}

void Recorder::close(const Counters& all) {
  publish_sum();
  if (journal_.kind == Journal::Kind::kNetwork && all.total() > clock_) {
    RunPart& others = journal_.others.emplace(RunPart{.name = "other batches", .counters = all, .begin = clock_});
    for (const RunPart& layer : journal_.layers) others.counters -= layer.counters;
    publish({.begin = clock_, .counters = others.counters});
  }
  for (Tracer* listener : listeners_) listener->finish();
}

void Recorder::begin_kernel(const KernelLayout& layout) {
  std::string& mapping = journal_.layers.back().mapping;
  mapping += (mapping.empty() ? "" : "; then ") + layout.mapping;
  shown_ = true;
  for (Tracer* listener : listeners_) listener->begin_kernel(layout);
}

void Recorder::end_kernel(const Counters& counters) {
  publish_sum();
  journal_.layers.back().counters += counters;
  clock_ += counters.total();
  for (Tracer* listener : listeners_) listener->end_kernel(counters);
}

LaunchEvent Recorder::renumbered(const LaunchEvent& event) const {
  const std::string& name = journal_.layers.empty() ? event.launch.program().name : journal_.layers.back().name;
  return {event.launch, event.descriptors, event.number + launch_offset_,
          journal_.kind == Journal::Kind::kNetwork ? std::string_view{name} : std::string_view{},
          window_.layer.empty() || window_.layer == name};
}

Tracer::Interest Recorder::announce(const LaunchEvent& event) {
  launch_offset_ = chosen_launches_ - event.number;
  const LaunchEvent own = renumbered(event);
  if (own.chosen) ++chosen_launches_;
  shown_ = own.chosen && (window_.launches_given ? window_.launches.contains(own.number) : spans_left_ > 0);
  Interest interest{.spans = shown_};
  for (Tracer* listener : listeners_) interest.operations = listener->announce(own).operations || interest.operations;
  return interest;
}

void Recorder::elapse(const Stretch& stretch) {
  Stretch own{clock_ + stretch.begin, stretch.counters, stretch.program, stretch.launch + launch_offset_};
  if (shown_ && !stretch.spans.empty()) {
    spans_.assign(stretch.spans.begin(), stretch.spans.end());
    for (Span& span : spans_) span.begin += clock_;
    spans_left_ -= std::ssize(spans_);
    own.spans = spans_;
    publish_sum();
    publish(own);
  } else if (sum_) {
    sum_->counters += own.counters;
    if (sum_->program != own.program) sum_->program = nullptr;
  } else {
    sum_ = own;
  }
}

void Recorder::publish(const Stretch& stretch) {
  if (stretch.counters == Counters{}) return;
  if (journal_.kind == Journal::Kind::kProgram) {
    std::vector<Visit>& visits = journal_.visits;
    if (visits.empty() || visits.back().region != stretch.program) visits.push_back({stretch.program, stretch.begin});
    visits.back().cycles += stretch.counters.total();
  }
  for (Tracer* listener : listeners_) listener->elapse(stretch);
}

void Recorder::publish_sum() {
  if (sum_) publish(*sum_);
  sum_.reset();
}

std::uint64_t Recorder::begin(const LaunchEvent& event, int chip, std::uint64_t start) {
  std::uint64_t most = 0;
  watching_.clear();
  for (Tracer* listener : listeners_) {
    const std::uint64_t iterations = listener->begin(renumbered(event), chip, clock_ + start);
    if (iterations > 0) watching_.push_back(listener);
    most = std::max(most, iterations);
  }
  return most;
}

void Recorder::observe(const TracedOperation& operation) {
  TracedOperation own = operation;
  own.cycle += clock_;
  for (Tracer* listener : watching_) listener->observe(own);
}

void Recorder::end() {
  for (Tracer* listener : watching_) listener->end();
}

}  // namespace catena

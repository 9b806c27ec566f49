#include "host/trace/timeline_trace.hpp"

#include <cmath>

#include "host/report/counters_report.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

std::string_view name_of(Phase phase) { return kPhaseNames.at(static_cast<std::size_t>(phase)); }

}  // namespace

TimelineTrace::TimelineTrace(std::ostream& out, const Journal& journal) : out_{out}, journal_{journal} {
  out_ << R"({"displayTimeUnit":"ns","traceEvents":[)" << '\n'
       << fmt::format(R"({{"ph":"M","pid":1,"name":"process_name","args":{{"name":{}}}}})",
                      json_string(describe(journal.machine)));
  name_track(kLayers, journal.kind == Journal::Kind::kProgram ? "regions" : "layers");
  name_track(kLaunches, "launches");
  name_track(kHost, "host");
  name_track(kLink, "link");
  name_track(kDma, "DMA");
  for (int chip = 0; chip < journal.machine.chips; ++chip) name_track(kFirstChip + chip, fmt::format("chip {}", chip));
}

void TimelineTrace::name_track(int track, std::string_view name) {
  out_ << ",\n"
       << fmt::format(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":"{}"}}}})", track, name)
       << ",\n"
       << fmt::format(R"({{"ph":"M","pid":1,"tid":{0},"name":"thread_sort_index","args":{{"sort_index":{0}}}}})",
                      track);
}

/// The format counts in microseconds and Perfetto in whole nanoseconds. Rounding both ends keeps neighbours apart.
void TimelineTrace::slice(int track, std::string_view name, std::uint64_t begin, std::uint64_t cycles,
                          std::string_view more) {
  if (cycles == 0) return;
  const auto nanoseconds = [&](std::uint64_t cycle) { return std::llround(journal_.machine.seconds(cycle) * 1e9); };
  const auto from = nanoseconds(begin);
  const auto length = nanoseconds(begin + cycles) - from;
  out_
      << ",\n"
      << fmt::format(
             R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{}.{:03},"dur":{}.{:03},"args":{{"cycle":{},"cycles":{}{}}}}})",
             track, json_string(name), from / 1000, from % 1000, length / 1000, length % 1000, begin, cycles, more);
}

void TimelineTrace::write_span(const Span& span, const Stretch& stretch) {
  if (span.actor == Span::Actor::kHost) {
    slice(kHost, name_of(span.phase), span.begin, span.cycles);
    if (span.phase <= Phase::kRange) slice(kLink, "registers", span.begin, span.cycles);
  } else if (span.actor == Span::Actor::kDma) {
    const bool load = span.transfer.direction == Transfer::Direction::kLoad;
    const std::string more =
        fmt::format(R"(,"bytes":{},"column":{})", span.transfer.addresses.size(), span.transfer.column);
    slice(kDma, name_of_transfer(span), span.begin, span.cycles, more);
    slice(kLink, load ? "to the array" : "to the host", span.begin, span.cycles);
  } else {
    for (int chip = 0; chip < stretch.program->chips; ++chip) slice(kFirstChip + chip, "exec", span.begin, span.cycles);
  }
}

/// The phases are laid end to end, so that each track still adds up.
void TimelineTrace::write_sum(const Stretch& stretch) {
  constexpr std::string_view kSummed = R"(,"summed":true)";
  const Counters& counters = stretch.counters;
  slice(kLaunches, counted(counters.launches, "launch", "es") + ", summed", stretch.begin, counters.total(),
        fmt::format(R"(,"launches":{}{})", counters.launches, kSummed));
  std::uint64_t now = stretch.begin;
  for (std::size_t phase = 0; phase < kPhaseNames.size(); now += counters.cycles.at(phase++))
    slice(kHost, kPhaseNames.at(phase), now, counters.cycles.at(phase), kSummed);
  slice(kDma, "transfers", stretch.begin, counters.dma_busy,
        fmt::format(R"(,"bytes":{}{})", counters.bytes_loaded + counters.bytes_drained, kSummed));
  const int chips = stretch.program == nullptr ? journal_.machine.chips : stretch.program->chips;
  for (int chip = 0; chip < chips; ++chip)
    slice(kFirstChip + chip, "exec", stretch.begin, counters.array_busy, kSummed);
}

void TimelineTrace::elapse(const Stretch& stretch) {
  if (stretch.spans.empty()) return write_sum(stretch);
  if (stretch.counters.launches > 0) {
    slice(kLaunches, "launch", stretch.begin, stretch.counters.total(), fmt::format(R"(,"launch":{})", stretch.launch));
  }
  for (const Span& span : stretch.spans) write_span(span, stretch);
}

void TimelineTrace::finish() {
  for (const Visit& visit : journal_.visits) slice(kLayers, visit.name(), visit.begin, visit.cycles);
  const auto write = [&](const RunPart& part) {
    slice(
        kLayers, part.name, part.begin, part.counters.total(),
        fmt::format(R"(,"op":{},"mapping":{},"macs":{})", json_string(part.op), json_string(part.mapping), part.macs));
  };
  std::ranges::for_each(journal_.layers, write);
  if (journal_.others) write(*journal_.others);
  out_ << "\n]}\n";
}

}  // namespace catena

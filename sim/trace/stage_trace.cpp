#include "sim/trace/stage_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/program/listing.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

constexpr std::size_t kSortEvery = 1 << 18;

std::string hex(std::uint64_t value) { return fmt::format("{:08x}_{:08x}", split(value).high, split(value).low); }
std::string floats(std::uint64_t value) {
  return fmt::format("{}|{}", lane::real(split(value).high), lane::real(split(value).low));
}

std::string joined(std::span<const std::uint64_t> values, std::string (*format)(std::uint64_t)) {
  std::string text;
  for (const std::uint64_t value : values) text += (text.empty() ? "" : " ") + format(value);
  return text;
}

std::string values_of(const StageEvent& event) {
  if (std::holds_alternative<Mop>(event.statement.action)) {
    return fmt::format("@{:08x} -> {}", event.operands[0],
                       event.results.empty() ? "skipped" : joined(event.results, hex));
  }
  std::string text = fmt::format("{} -> {}", joined(event.operands, hex), joined(event.results, hex));
  if (is_float(event.statement)) {
    text += fmt::format("  ({} -> {})", joined(event.operands, floats), joined(event.results, floats));
  }
  return text;
}

}  // namespace

void StageTrace::open(const LaunchEvent& event, int chip, std::uint64_t start) {
  const Launch& launch = event.launch;
  start_ = start;
  if (!event.layer.empty()) out_ << "# layer " << printable(event.layer) << '\n';
  out_ << fmt::format("# launch {} of {}, chip {}: {} x {} iterations from cycle {}\n", event.number,
                      printable(launch.program().name), chip, launch.outer(), launch.inner(), start)
       << "#    cycle row col iteration operation operands -> result\n";
}

void StageTrace::record(const TracedOperation& operation) {
  const Cell cell = operation.statement.site.cell;
  waiting_.push_back(
      {operation.cycle, fmt::format("{:10} {:3} {:3} {:9} {:<9} {}\n", operation.cycle, cell.row, cell.column,
                                    operation.iteration, mnemonic(operation.statement), values_of(operation))});
  if (operations() % kSortEvery == 0) write_before(start_ + operation.iteration * kCyclesPerIteration);
}

void StageTrace::end() { write_before(std::numeric_limits<std::uint64_t>::max()); }

void StageTrace::write_before(std::uint64_t cycle) {
  std::ranges::stable_sort(waiting_, {}, &Line::cycle);
  const auto end = std::ranges::lower_bound(waiting_, cycle, {}, &Line::cycle);
  std::for_each(waiting_.begin(), end, [&](const Line& line) { out_ << line.text; });
  waiting_.erase(waiting_.begin(), end);
}

}  // namespace catena

#include "sim/trace/stage_trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/program/listing.hpp"
#include "sim/timing/costs.hpp"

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
  const Exe* exe = std::get_if<Exe>(&event.statement.action);
  if (exe != nullptr && exe->function.op >= Op::kCfma && exe->function.op <= Op::kFad) {
    text += fmt::format("  ({} -> {})", joined(event.operands, floats), joined(event.results, floats));
  }
  return text;
}

bool folded(const Program& program, const Statement& statement) {
  if (const Exe* exe = std::get_if<Exe>(&statement.action)) return exe->folded;
  const Mop* mop = std::get_if<Mop>(&statement.action);
  return mop != nullptr && mop->area >= 0 && info(mop->op).store && program.areas[mop->area].folded;
}

}  // namespace

void StageTrace::begin(const Launch& launch, std::uint64_t number, int chip, std::uint64_t start) {
  program_ = &launch.program();
  start_ = start;
  out_ << fmt::format("# launch {} of {}, chip {}: {} x {} iterations from cycle {}\n", number, program_->name, chip,
                      launch.outer(), launch.inner(), start)
       << "#    cycle row col iteration operation operands -> result\n";
}

void StageTrace::observe(const StageEvent& event) {
  if (!window_.iterations.contains(event.iteration)) return;
  const Cell cell = event.statement.site.cell;
  const std::uint64_t entered = start_ + event.iteration * kCyclesPerIteration;
  const int delay = (cell.row + (folded(*program_, event.statement) ? 1 : 0)) * kCyclesPerRow + cell.column;
  const std::uint64_t cycle = entered + delay;
  waiting_.push_back({cycle, fmt::format("{:10} {:3} {:3} {:9} {:<9} {}\n", cycle, cell.row, cell.column,
                                         event.iteration, mnemonic(event.statement), values_of(event))});
  if (++lines_ % kSortEvery == 0) write_before(entered);
}

void StageTrace::end() { write_before(std::numeric_limits<std::uint64_t>::max()); }

void StageTrace::write_before(std::uint64_t cycle) {
  std::ranges::stable_sort(waiting_, {}, &Line::cycle);
  const auto end = std::ranges::lower_bound(waiting_, cycle, {}, &Line::cycle);
  std::for_each(waiting_.begin(), end, [&](const Line& line) { out_ << line.text; });
  waiting_.erase(waiting_.begin(), end);
}

}  // namespace catena

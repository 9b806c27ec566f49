#include "host/trace/waveform.hpp"

#include "host/report/counters_report.hpp"
#include "sim/error.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

constexpr int kPhases = kPhaseNames.size();

/// The first signals: these, then a wire for each phase, then a counter for each.
enum : int { kLayer, kLaunch, kDmaBusy, kArrayBusy, kFirstPhase, kFirstCounter = kFirstPhase + kPhases };

/// The signals of a cell.
enum : int { kIteration, kA, kAlu = kA + 3, kEx, kAddress, kRegister = kAddress + 2, kStore = kRegister + 4 };
constexpr auto kCellSignals = std::to_array<std::pair<std::string_view, int>>({{"iteration", 32},
                                                                               {"a", 64},
                                                                               {"b", 64},
                                                                               {"c", 64},
                                                                               {"alu", 64},
                                                                               {"ex", 64},
                                                                               {"address0", 32},
                                                                               {"address1", 32},
                                                                               {"br0", 64},
                                                                               {"br1", 64},
                                                                               {"br2", 64},
                                                                               {"br3", 64},
                                                                               {"store", 64}});

/// Letters only, which no reader can take for a keyword or a time.
std::string code_of(std::size_t number) {
  std::string code;
  for (++number; number > 0; number = (number - 1) / 26) code += static_cast<char>('a' + (number - 1) % 26);
  return code;
}

/// A dollar sign could end the comment.
std::string comment(std::string_view text) { return fmt::format("$comment {} $end\n", printable(text, "$")); }

/// Calls `show` with each signal of its cell that an operation drives, and the level.
template <class Show>
void drive(const TracedOperation& operation, Show show) {
  const auto& action = operation.statement.action;
  const auto& results = operation.results;
  if (const Exe* exe = std::get_if<Exe>(&action)) {
    for (int input = 0, operand = 0; input < 3; ++input) {
      if (exe->in.at(input)) show(kA + input, operation.operands[operand++]);
    }
    show(kAlu, results[0]);
  } else if (const Mop* mop = std::get_if<Mop>(&action)) {
    show(kAddress + mop->port, split(operation.operands[0]).low);
    if (info(mop->op).store) return show(kStore, results.empty() ? std::nullopt : std::optional{results[0]});
    const int first = results.size() == 1 ? mop->port : 0;
    for (int index = 0; index < std::ssize(results); ++index) show(kRegister + first + index, results[index]);
  } else if (std::holds_alternative<Cex>(action)) {
    show(kEx, results[0]);
  } else {
    for (const int port : {0, 1}) show(kRegister + 2 + port, results[port]);
  }
}

}  // namespace

Waveform::Waveform(std::ostream& out, TraceWindow window, const Journal& journal)
    : WindowTracer{window}, out_{out}, journal_{journal} {
  out_ << "$version Catena $end\n"
       << comment(describe(journal.machine) + "; a unit of time is one cycle of the array")
       << "$timescale 1 ns $end\n$scope module catena $end\n";
  declare("layer", 32);
  declare("launch", 64);
  declare("dma_busy", 1);
  declare("array_busy", 1);
  for (const auto& [scope, width] : {std::pair{"phase", 1}, std::pair{"cycles", 64}}) {
    out_ << "$scope module " << scope << " $end\n";
    for (const std::string_view phase : kPhaseNames) declare(phase, width);
    out_ << "$upscope $end\n";
  }
  for (int chip = 0; chip < journal.machine.chips; ++chip) {
    if (window.chips.contains(chip)) declare_chip(chip);
  }
  out_ << "$upscope $end\n$enddefinitions $end\n#0\n$dumpvars\n";
  for (int signal = kDmaBusy; signal < kFirstCounter + kPhases; ++signal) signals_[signal].level = 0;
  for (const Signal& signal : signals_) write(signal);
  out_ << "$end\n";
}

void Waveform::declare(std::string_view name, int width) {
  signals_.push_back({code_of(signals_.size()), width});
  out_ << fmt::format("$var wire {} {} {} $end\n", width, signals_.back().code, name);
}

void Waveform::declare_chip(int chip) {
  out_ << fmt::format("$scope module chip{} $end\n", chip);
  for (int row = 0; row < journal_.machine.units; ++row) {
    if (!window().rows.contains(row)) continue;
    rows_[{chip, row}] = static_cast<int>(signals_.size());
    out_ << fmt::format("$scope module row{:02} $end\n", row);
    for (int column = 0; column < kColumns; ++column) {
      out_ << fmt::format("$scope module column{} $end\n", column);
      for (const auto& [name, width] : kCellSignals) declare(name, width);
      out_ << "$upscope $end\n";
    }
    out_ << "$upscope $end\n";
  }
  out_ << "$upscope $end\n";
}

void Waveform::elapse(const Stretch& stretch) {
  const bool summed = stretch.spans.empty();
  end_ = stretch.begin + stretch.counters.total();
  const bool in_layer = !journal_.layers.empty() && !journal_.others;
  set(stretch.begin, kLayer, in_layer ? Level{journal_.layers.size() - 1} : Level{});
  set(stretch.begin, kLaunch, summed || stretch.counters.launches == 0 ? Level{} : Level{stretch.launch});
  for (int signal = kDmaBusy; summed && signal < kFirstCounter; ++signal) {
    set(stretch.begin, signal, {});
    set(end_, signal, 0);
  }
  for (const Span& span : stretch.spans) {
    const std::array signals{kFirstPhase + static_cast<int>(span.phase), int{kDmaBusy}, int{kArrayBusy}};
    set(span.begin, signals.at(static_cast<std::size_t>(span.actor)), 1);
    set(span.begin + span.cycles, signals.at(static_cast<std::size_t>(span.actor)), 0);
  }
  totals_ += stretch.counters;
  for (int phase = 0; phase < kPhases; ++phase) set(end_, kFirstCounter + phase, totals_.cycles.at(phase));
}

void Waveform::open(const LaunchEvent& event, int chip, std::uint64_t start) {
  chip_ = chip;
  last_chip_ = chip + 1 == event.launch.program().chips || !window().chips.contains(chip + 1);
  start_ = start;
  last_iteration_ = std::min(window().iterations.last, event.launch.iterations() - 1);
}

void Waveform::record(const TracedOperation& operation) {
  if (last_chip_) write_before(start_ + operation.iteration * kCyclesPerIteration);
  const Cell cell = operation.statement.site.cell;
  const int first = rows_.at({chip_, cell.row}) + cell.column * static_cast<int>(kCellSignals.size());
  const auto show = [&](int signal, Level level) {
    set(operation.cycle, first + signal, level);
    if (operation.iteration == last_iteration_) set(operation.cycle + kCyclesPerIteration, first + signal, {});
  };
  // A folded operation is two iterations behind its cell's loads.
  if (operation.cycle - start_ - operation.iteration * kCyclesPerIteration < (cell.row + 1U) * kCyclesPerRow)
    show(kIteration, operation.iteration);
  drive(operation, show);
}

void Waveform::end_kernel(const Counters& /*counters*/) { write_before(end_); }

void Waveform::finish() {
  write_before(Selection{}.last);
  if (written_ < end_) out_ << '#' << end_ << '\n';
  for (std::size_t index = 0; index < journal_.layers.size(); ++index)
    out_ << comment(fmt::format("layer {} is {}", index, journal_.layers[index].name));
}

void Waveform::write(const Signal& signal) {
  const std::string level = signal.level ? fmt::format("{:b}", *signal.level) : "x";
  out_ << (signal.width == 1 ? level : 'b' + level + ' ') << signal.code << '\n';
}

void Waveform::write_before(std::uint64_t cycle) {
  for (; !changes_.empty() && changes_.top().cycle < cycle; changes_.pop()) {
    const Change& change = changes_.top();
    Signal& signal = signals_[change.signal];
    if (std::exchange(signal.level, change.level) == change.level) continue;
    if (change.cycle > written_) out_ << '#' << (written_ = change.cycle) << '\n';
    write(signal);
  }
}

}  // namespace catena

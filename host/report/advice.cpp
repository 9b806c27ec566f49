#include "host/report/advice.hpp"

#include "host/report/counters_report.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

using Kind = Journal::Kind;

/// A smaller share of the cycles is not worth a remark.
constexpr double kNotable = 0.1;
constexpr std::size_t kMostRemedies = 3;

std::string share(std::uint64_t part, std::uint64_t whole) {
  return format_share(static_cast<double>(part), static_cast<double>(whole));
}

std::string_view bound_in_words(const RunVerdict& verdict) {
  const Bound found = bound_of(verdict.counters);
  const std::string_view name = verdict.bound.empty() ? found.name : verdict.bound;
  if (name == "host") return "the host's work";
  const auto bounds = bounds_of(verdict.counters);
  const auto* const named = std::ranges::find(bounds, name, &Bound::name);
  return (named == bounds.end() ? found : *named).explanation;
}

std::string agreement(const RunVerdict& verdict) {
  std::vector<std::string> clauses;
  bool gpu_missing = false;
  for (const auto& [backend, check] : verdict.checks) {
    const std::string_view who = backend == "cudnn" ? "the GPU" : "the CPU";
    gpu_missing = gpu_missing || !check.unavailable.empty();
    if (!check.max_error) continue;
    const double error = check.max_error.value_or(0);
    if (error > verdict.tolerance) {
      clauses.push_back(fmt::format("differs from {}'s by {:.1e}", who, error));
    } else {
      clauses.push_back(error == 0 ? fmt::format("equals {}'s", who)
                                   : fmt::format("agrees with {}'s to {:.1e}", who, error));
    }
  }
  if (clauses.empty()) return "the result was not cross-checked";
  return fmt::format("the result {}{}", fmt::join(clauses, " and "), gpu_missing ? " (no GPU)" : "");
}

struct Remedy {
  std::uint64_t cycles;
  std::string text;
};

Remedy for_execution(const RunVerdict& verdict, const Journal& journal) {
  const Machine& machine = journal.machine;
  const std::uint64_t cycles = verdict.counters.array_busy;
  const double useful = static_cast<double>(verdict.macs) / (machine.peak_macs() * static_cast<double>(cycles));
  std::string text = fmt::format("The array executes for {} of the time", share(cycles, verdict.counters.total()));
  if (verdict.macs > 0 && useful <= 1)
    text += fmt::format(", with {} of its multipliers at work", format_share(useful, 1));
  if (journal.kind == Kind::kProgram)
    return {cycles, text + ". Do more in each iteration: two floats in a slot, more columns and rows, or more chips."};
  if (useful < 0.5) return {cycles, text + ". The shapes leave cells idle, so fewer `units` may cost little."};
  if (machine.chips == kMaxChips) return {cycles, fmt::format("{}. Try `--set lanes={}`.", text, 2 * machine.lanes)};
  return {cycles, fmt::format("{}. Try `--set chips={}`.", text, std::min(2 * machine.chips, kMaxChips))};
}

std::vector<Remedy> remedies(const RunVerdict& verdict, const Journal& journal) {
  const Counters& counters = verdict.counters;
  const bool program = journal.kind == Kind::kProgram;
  const auto remedy = [&](std::uint64_t cycles, std::string_view what, std::string_view cure) {
    return Remedy{cycles, fmt::format("{} {} of the time. {}", what, share(cycles, counters.total()), cure)};
  };
  const std::string more_memory = fmt::format("`--set lmm_kib={}`", 2 * journal.machine.lmm_kib);
  const std::uint64_t overrun = counters[Phase::kExec] - std::min(counters[Phase::kExec], counters.array_busy);
  return {
      for_execution(verdict, journal),
      remedy(counters[Phase::kLoad] + counters[Phase::kDrain] + overrun, "The array waits for loads and drains for",
             program
                 ? "Pass the next input and the last output as `ptop`, so that they move while it runs."
                 : fmt::format("More local memory, {}, lets data be used more often before it leaves.", more_memory)),
      remedy(counters[Phase::kRegv] + counters[Phase::kRange] + (program ? counters[Phase::kHost] : 0),
             "Setting up each launch takes",
             program ? "Make launches longer and fewer." : fmt::format("Launches can be longer with {}.", more_memory)),
      remedy(counters[Phase::kConf], "Configuration takes",
             program ? "Run all launches of one region before the next region's."
                     : "It is paid for each program, so a larger batch spreads it."),
      remedy(program ? 0 : counters[Phase::kHost], "The host packs tensors, or works on them itself, for",
             "A faster host shortens that: raise `host.bytes_per_cycle` with `--set`.")};
}

}  // namespace

bool went_wrong(const RunVerdict& verdict) {
  return verdict.hazards.failed() || std::ranges::any_of(verdict.checks, [&](const auto& entry) {
           return entry.second.max_error > verdict.tolerance;
         });
}

std::string verdict_sentence(const RunVerdict& verdict, const Journal& journal) {
  const std::uint64_t total = verdict.counters.total();
  if (total == 0) return "Nothing ran on the array.";
  const auto errors = std::ranges::count_if(verdict.hazards.entries(), is_error, &Hazard::kind);
  std::string outcome = journal.kind == Kind::kProgram ? "the checks found no error" : agreement(verdict);
  if (errors > 0)
    outcome = fmt::format("the checks found {}{}", counted(errors, "error"),
                          verdict.checks.empty() ? "" : ", and " + outcome);
  return fmt::format("Modelled at {} on {}, bound by {}; {}.", format_seconds(journal.machine.seconds(total)),
                     journal.machine.name, bound_in_words(verdict), outcome);
}

std::vector<std::string> next_steps(const RunVerdict& verdict, const Journal& journal) {
  std::vector<std::string> steps;
  if (went_wrong(verdict))
    steps.emplace_back(
        "Mend the result first. `catena why ELEMENT …` shows the operations and loads behind a wrong value.");
  const std::uint64_t total = verdict.counters.total();
  if (total == 0) return steps;
  std::vector<Remedy> list = remedies(verdict, journal);
  std::ranges::stable_sort(list, std::greater{}, &Remedy::cycles);
  for (const Remedy& remedy : std::span{list}.first(kMostRemedies)) {
    if (static_cast<double>(remedy.cycles) >= kNotable * static_cast<double>(total)) steps.push_back(remedy.text);
  }
  const std::vector<RunPart>& parts = journal.kind == Kind::kProgram ? verdict.regions : journal.layers;
  if (parts.size() > 1) {
    const auto cycles = [](const RunPart& part) { return part.counters.total(); };
    const RunPart& longest = *std::ranges::max_element(parts, {}, cycles);
    const std::uint64_t recorded = total - (journal.others ? journal.others->counters.total() : 0);
    steps.push_back(fmt::format("Look at {} first: it takes longest, {} of the time.", printable(longest.name, "`"),
                                share(cycles(longest), recorded)));
  }
  if (journal.machine.link.ideal())
    steps.emplace_back("This machine's memory and link are ideal. `--machine imax2-vu440` gives a real board's time.");
  return steps;
}

}  // namespace catena

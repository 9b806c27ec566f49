#include "host/cc/runtime/session.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cmath>
#include <iostream>

#include "host/cc/region/region.hpp"
#include "sim/machine/machine_file.hpp"
#include "sim/program/listing.hpp"

namespace catena::cc {
namespace {

/// An interrupted program that has left the array alone for this long is taken to have finished with it.
constexpr std::chrono::milliseconds kIdle{500};
constexpr double kHostCyclesPerCycle = 2;

SimulationOptions options_from_environment() {
  SimulationOptions options;
  const char* const text = std::getenv("CATENA_OPTS");  // NOLINT(concurrency-mt-unsafe)
  if (text == nullptr) return options;
  CLI::App app{"Options of a program built by catena cc.", "CATENA_OPTS"};
  app.option_defaults()->take_last();
  options.add_to(app);
  try {
    app.parse(std::string{text});
  } catch (const CLI::Success&) {
    fmt::print("{}", app.help());
    std::fflush(nullptr);
    std::_Exit(0);
  } catch (const CLI::ParseError& error) {
    fail("CATENA_OPTS: {}\n  CATENA_OPTS=--help lists the options", error.what());
  }
  // The program may change its working folder.
  for (std::string* path : {&options.json, &options.trace, &options.report}) {
    if (!path->empty() && *path != "-") *path = std::filesystem::absolute(*path);
  }
  return options;
}

}  // namespace

Session::Session() : options_{options_from_environment()} {
  if (!options_.machine.empty() || !options_.settings.empty()) {
    machine_ = load_machine(options_.machine.empty() ? kDefaultMachine : options_.machine, options_.settings);
  }
  if (!options_.json.empty()) const OutputFile writable{options_.json};
}

RegionSource* Session::add_region(RegionSource region) {
  const std::scoped_lock lock{mutex_};
  return &regions_.emplace_back(std::move(region));
}

/// A machine file sets every key; a preset leaves its size to the program.
bool Session::is_set(std::string_view key) const {
  return (!options_.machine.empty() && !is_preset(options_.machine)) ||
         std::ranges::any_of(options_.settings, [&](const std::string& setting) { return sets_key(setting, key); });
}

void Session::settle_machine() {
  const std::scoped_lock lock{mutex_};
  if (options_.machine.empty()) {
    machine_ = load_machine(std::ranges::any_of(regions_, &RegionSource::lanes) ? "imax3" : kDefaultMachine,
                            options_.settings);
  }
  if (!is_set("chips") && !regions_.empty())
    machine_.chips = std::ranges::max(regions_, {}, &RegionSource::chips).chips;
  for (const RegionSource& region : regions_) {
    if (region.units > 0 && !is_set("units")) machine_.units = region.units;
  }
  recording_.start(Journal::Kind::kProgram, machine_);
}

const Machine& Session::machine() {
  std::call_once(settled_, [this] { settle_machine(); });
  return machine_;
}

int Session::open_lanes(int wanted) { return std::clamp(wanted, 0, is_set("lanes") ? machine().lanes : kMostLanes); }

const ProgramPtr& Session::program_of(RegionSource& region) {
  const std::scoped_lock lock{mutex_};
  if (!region.program) {
    const Clock::time_point begin = Clock::now();
    Warnings given_when_compiled;
    region.program =
        translate(tokenize(region.text), region.units > 0 ? region.units : machine_.units, given_when_compiled).program;
    translating_ += Clock::now() - begin;
    if (options_.listing) fmt::print(stderr, "{}\n", listing(*region.program));
  }
  return region.program;
}

template <class Work>
void Session::use(int lane, Work work) {
  const Clock::time_point begin = Clock::now();
  if (const int lanes = open_lanes(kMostLanes); lane < 0 || lane >= lanes)
    fail("LANE is {}, but the machine has lanes 0 to {}", lane, lanes - 1);
  Lane& own = lanes_[lane];
  const std::scoped_lock lock{own.mutex};
  if (!own.device) {
    own.device.emplace(machine(), memory_,
                       DeviceOptions{.values = !options_.timing_only,
                                     .engine = options_.engine_kind(),
                                     .trace = lane == options_.trace_lane ? recording_.tracer() : nullptr});
  }
  work(own);
  update_timers(own);
  own.last_use = Clock::now();
  own.busy += own.last_use - begin;
}

void Session::launch(RegionSource& region, int lane, std::uint64_t outer, std::uint64_t inner,
                     const std::uint64_t* slots) {
  use(lane, [&](Lane& own) {
    const ProgramPtr& program = program_of(region);
    if (!own.launch || own.launch->program_ptr() != program) own.launch.emplace(program);
    own.launch->set_loops(outer, inner);
    std::copy_n(slots, program->argument_slots, own.launch->slots().begin());
    own.device->launch(*own.launch);
    own.iterations[program.get()] += own.launch->iterations();
  });
}

void Session::drain(int lane) {
  use(lane, [](Lane& own) { own.device->drain(); });
}

std::uint64_t Session::timer_units(std::uint64_t cycles, bool csim) const {
  return std::llround(csim ? static_cast<double>(cycles) * kHostCyclesPerCycle : machine_.seconds(cycles) * 1e9);
}

void Session::update_timers(Lane& lane) const {
  if (lane.timers.totals == nullptr) return;
  constexpr std::array kClasses{Phase::kHost,  Phase::kDrain, Phase::kConf, Phase::kRegv,
                                Phase::kRange, Phase::kLoad,  Phase::kExec};
  const Counters counters = lane.device->counters();
  const auto units = [&](std::uint64_t cycles) { return timer_units(cycles, lane.timers.csim); };
  for (std::size_t index = 0; index < kClasses.size(); ++index) {
    const std::uint64_t added = units(counters[kClasses[index]]) - units(lane.counted[kClasses[index]]);
    lane.timers.totals[index] += added;
    lane.timers.totals[kClasses.size()] += added;
  }
  *lane.timers.reading = units(counters.total());
  lane.counted = counters;
}

void Session::watch(int lane, Timers timers, bool reset) {
  use(lane, [&](Lane& own) {
    own.timers = timers;
    update_timers(own);
    if (reset) std::fill_n(timers.totals, kPhaseNames.size() + 1, 0);
  });
}

std::uint64_t Session::now(int lane, bool csim) {
  std::uint64_t cycles = 0;
  use(lane, [&](Lane& own) { cycles = own.device->counters().total(); });
  return timer_units(cycles, csim);
}

bool Session::finish(bool interrupted) {
  Summary summary{.machine = machine(), .regions_compiled = regions_.size()};
  for (Lane& lane : lanes_) lane.mutex.lock();
  const Clock::time_point end = Clock::now();
  Clock::duration longest{};
  for (int index = 0; index < kMostLanes; ++index) {
    Lane& lane = lanes_[index];
    if (!lane.device) continue;
    if (!interrupted || end - lane.last_use > kIdle) lane.device->finish();
    summary.hazards.merge(lane.device->hazards());
    summary.simulation_seconds += std::chrono::duration<double>{lane.busy}.count();
    longest = std::max(longest, lane.busy);
    for (const auto& [program, counters] : lane.device->counters_by_program()) {
      summary.regions.push_back({program, index, counters, lane.iterations[program.get()]});
      summary.machine.lanes = std::max(summary.machine.lanes, index + 1);
    }
  }
  summary.planning_seconds = std::chrono::duration<double>{translating_}.count();
  summary.simulation_seconds -= summary.planning_seconds;
  summary.program_seconds = std::chrono::duration<double>{end - start_ - longest}.count();

  std::fflush(stdout);
  fmt::print(stderr, "{}", summary_text(summary));
  if (!options_.json.empty()) {
    OutputFile json{options_.json};
    json.stream() << summary_json(summary);
    json.commit();
  }
  if (options_.records())
    recording_.finish(summary_verdict(summary, options_.trace_lane), options_.check_files() ? std::cerr : std::cout);
  return summary.hazards.failed();
}

}  // namespace catena::cc

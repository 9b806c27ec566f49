#include "sim/timing/costs.hpp"

#include <algorithm>

namespace catena {
namespace {

using Action = Step::Action;

constexpr Address kBeat = 32;
/// The writes that configure a cell.
constexpr int kConfigurationWords = 2;
constexpr double kFoldCycles = 4;
/// A command waits 1 to 4 cycles for the rotation of the columns; this is the mean.
constexpr double kRotationCycles = 2.5;
constexpr double kShiftCycles = 4 + kRotationCycles;

/// Array cycles for each cycle of the machine's host and link costs.
double scale(const Machine& machine) {
  return machine.cost_clock_mhz > 0 ? machine.clock_mhz / machine.cost_clock_mhz : 1;
}

class ScriptWriter {
 public:
  ScriptWriter(Script& script, const Machine& machine, int chips) : script_{script}, machine_{machine}, chips_{chips} {}

  void work(Phase phase, double cost) { script_.push_back({Action::kWork, phase, cost * scale(machine_)}); }
  void start(Phase phase, double cycles) { script_.push_back({Action::kStart, phase, cycles}); }
  void await(Phase phase) { script_.push_back({Action::kAwait, phase}); }

  void transfers(Phase phase, double cost, double cost_each, const std::vector<Transfer>& list) {
    work(phase, cost + cost_each * static_cast<double>(list.size()));
    for (const Transfer& transfer : list) {
      script_.push_back({Action::kTransfer, phase, transfer_cycles(machine_, chips_, transfer), transfer});
    }
  }

 private:
  Script& script_;
  const Machine& machine_;
  int chips_;
};

}  // namespace

double execution_cycles(const Program& program, std::uint64_t iterations) {
  return kCyclesPerIteration * static_cast<double>(iterations) + kCyclesPerRow * program.rows +
         (program.last_row_folded ? kFoldCycles : 0) + kRotationCycles;
}

double transfer_cycles(const Machine& machine, int chips, const Transfer& transfer) {
  const LinkModel& link = machine.link;
  const Address blocks = (transfer.addresses.end + kBeat - 1) / kBeat - transfer.addresses.begin / kBeat;
  const auto beats = static_cast<double>(blocks);
  if (transfer.direction == Transfer::Direction::kLoad) {
    return (beats * (link.load_beat + link.serial_load_beat / link.lanes) + link.load_latency) * scale(machine);
  }
  // An answer passes through every chip of the chain.
  return (beats * (link.drain_beat + link.serial_drain_beat / link.lanes) + link.drain_latency) * scale(machine) +
         chips;
}

double host_cycles(const Machine& machine, HostWork work) {
  return (static_cast<double>(work.bytes) / machine.host.bytes_per_cycle +
          static_cast<double>(work.operations) * machine.host.operation) *
         scale(machine);
}

void add_launch(Script& script, const Machine& machine, const Launch& launch, const Schedule& schedule) {
  const Program& program = launch.program();
  const HostCounts& count = program.counts;
  const HostModel& host = machine.host;
  const LaunchCosts& cost = schedule.age == 0 ? host.cold : host.warm;
  const double word = machine.link.serial_word / machine.link.lanes;
  ScriptWriter out{script, machine, program.chips};

  out.work(Phase::kHost, host.between + host.between_descriptor * count.load_descriptors);
  const double first_visit = schedule.age == 1 && count.drain_descriptors > 0 ? host.second_launch : 0;
  out.transfers(Phase::kDrain, cost.drain + first_visit + cost.drain_descriptor * count.drain_descriptors,
                cost.drain_transfer, schedule.drains);
  out.work(Phase::kConf, std::max(cost.conf + cost.conf_descriptor * count.load_descriptors, cost.conf_least) +
                             (schedule.age == 0 ? word * kConfigurationWords * kColumns * program.units : 0));
  if (schedule.shift) {
    out.work(Phase::kConf, host.shift);
    out.start(Phase::kConf, kCyclesPerRow * program.mapdist + kShiftCycles);
    out.await(Phase::kConf);
  }
  out.work(Phase::kRegv,
           (cost.register_word + word) * count.register_words + cost.register_chip_word * count.register_chip_words);
  out.work(Phase::kRange,
           cost.range + (cost.range_word + word) * count.range_words + cost.range_descriptor * count.load_descriptors);
  out.transfers(
      Phase::kLoad,
      cost.load + cost.load_descriptor * count.load_descriptors + cost.chip_descriptor * count.chip_descriptors,
      cost.load_transfer, schedule.loads);

  const bool overlaps = count.overlap_descriptors > 0;
  out.work(Phase::kExec, cost.exec + (overlaps ? (host.overlap_word + word) * count.range_words : 0));
  out.start(Phase::kExec, execution_cycles(program, launch.iterations()));
  if (overlaps)
    out.transfers(Phase::kExec, host.overlap_descriptor * count.overlap_descriptors, 0, schedule.overlapped);
  out.await(Phase::kExec);
}

void add_drain(Script& script, const Machine& machine, int chips, const Schedule& schedule) {
  const LaunchCosts& cost = schedule.age == 0 ? machine.host.cold : machine.host.warm;
  ScriptWriter{script, machine, chips}.transfers(Phase::kDrain, cost.final_drain, cost.final_drain_transfer,
                                                 schedule.drains);
}

}  // namespace catena

#include "sim/machine/keys.hpp"

#include "sim/program/program.hpp"

namespace catena {
namespace {

void add_costs(std::vector<MachineKey>& keys, const std::string& table, LaunchCosts& costs) {
  keys.insert(keys.end(), {
                              {table + "drain", &costs.drain},
                              {table + "drain_descriptor", &costs.drain_descriptor},
                              {table + "drain_transfer", &costs.drain_transfer},
                              {table + "final_drain", &costs.final_drain},
                              {table + "final_drain_transfer", &costs.final_drain_transfer},
                              {table + "conf", &costs.conf},
                              {table + "conf_descriptor", &costs.conf_descriptor, -1e9},
                              {table + "conf_least", &costs.conf_least},
                              {table + "register_word", &costs.register_word},
                              {table + "register_chip_word", &costs.register_chip_word},
                              {table + "range", &costs.range},
                              {table + "range_word", &costs.range_word},
                              {table + "range_descriptor", &costs.range_descriptor},
                              {table + "load", &costs.load},
                              {table + "load_descriptor", &costs.load_descriptor},
                              {table + "chip_descriptor", &costs.chip_descriptor},
                              {table + "load_transfer", &costs.load_transfer},
                              {table + "exec", &costs.exec},
                          });
}

}  // namespace

std::vector<MachineKey> keys_of(Machine& machine) {
  LinkModel& link = machine.link;
  HostModel& host = machine.host;
  ReferenceChip& reference = machine.reference;
  std::vector<MachineKey> keys{
      {"name", &machine.name},
      {"description", &machine.description},
      {"chips", &machine.chips, 1, kMaxChips},
      {"lanes", &machine.lanes, 1, 8},
      {"units", &machine.units, 8, 256},
      {"lmm_kib", &machine.lmm_kib, 1, 4096},
      {"clock_mhz", &machine.clock_mhz, 1, 100'000},
      {"driver", &machine.driver, 2023, 2024},
      {"cost_clock_mhz", &machine.cost_clock_mhz, 0, 100'000},
      {"reference.mm2", &reference.mm2},
      {"reference.watts", &reference.watts},
      {"reference.clock_mhz", &reference.clock_mhz, 1, 100'000},
      {"reference.units", &reference.units, 1, 256},
      {"reference.lmm_kib", &reference.lmm_kib, 1, 4096},
      {"reference.memory_share", &reference.memory_share, 0, 1},
      {"link.lanes", &link.lanes, 1, 64},
      {"link.load_beat", &link.load_beat},
      {"link.drain_beat", &link.drain_beat},
      {"link.load_latency", &link.load_latency},
      {"link.drain_latency", &link.drain_latency},
      {"link.serial_load_beat", &link.serial_load_beat},
      {"link.serial_drain_beat", &link.serial_drain_beat},
      {"link.serial_word", &link.serial_word},
      {"host.second_launch", &host.second_launch},
      {"host.shift", &host.shift},
      {"host.overlap_word", &host.overlap_word},
      {"host.overlap_descriptor", &host.overlap_descriptor},
      {"host.between", &host.between},
      {"host.between_descriptor", &host.between_descriptor},
      {"host.bytes_per_cycle", &host.bytes_per_cycle, 0.001},
      {"host.operation", &host.operation},
  };
  add_costs(keys, "host.warm.", host.warm);
  add_costs(keys, "host.cold.", host.cold);
  return keys;
}

}  // namespace catena

// `catena machines`: lists the presets, or prints one machine as TOML.

#include <CLI/App.hpp>
#include <iostream>

#include "host/cli/command.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

int machines_command(const std::string& name, const std::vector<std::string>& settings) {
  if (!name.empty() || !settings.empty()) {
    std::cout << to_toml(load_machine(name.empty() ? kDefaultMachine : name, settings));
    return 0;
  }
  Table table{"lrrrrrl"};
  table.add({"name", "chips", "lanes", "units", "KiB", "MHz", ""});
  for (const std::string& preset : preset_names()) {
    const Machine machine = load_machine(preset);
    table.add({preset, grouped(machine.chips), grouped(machine.lanes), grouped(machine.units), grouped(machine.lmm_kib),
               fmt::format("{}", machine.clock_mhz), machine.description});
  }
  std::cout << table.text() << "\n`catena machines NAME > my.toml` gives a file to edit and pass to --machine.\n";
  return 0;
}

}  // namespace

Command add_machines(CLI::App& app) {
  const auto given = std::make_shared<std::pair<std::string, std::vector<std::string>>>();
  auto& [machine, settings] = *given;
  CLI::App* machines = app.add_subcommand("machines", "List the presets, or print a machine as TOML");
  machines->add_option("name,--machine", machine, "A preset or a TOML file");
  machines->add_option("--set", settings, "Change a key first")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
  machines->footer("  catena machines imax2 --set lmm_kib=64 > small.toml");
  return {machines, [given] { return machines_command(given->first, given->second); }};
}

}  // namespace catena

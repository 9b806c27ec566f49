#include "host/cli/machines_command.hpp"

#include <iostream>

#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {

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

}  // namespace catena

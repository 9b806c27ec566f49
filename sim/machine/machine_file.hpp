#pragma once
// Machines as TOML: the presets, users' files and KEY=VALUE overrides.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/machine/machine.hpp"

namespace catena {

inline constexpr std::string_view kDefaultMachine = "imax2";

/// A preset or a TOML file, changed by `settings` such as "chips=4", and validated.
Machine load_machine(std::string_view name_or_path = kDefaultMachine, std::span<const std::string> settings = {});

/// Reads what `to_toml` wrote.
Machine parse_machine(std::string_view toml);
/// Messages begin with `option`, where the settings came from.
Machine with_settings(Machine machine, std::span<const std::string> settings, std::string_view option = "--set");
/// The key that `name` spells. Throws an Error that begins with `place` if there is none.
std::string machine_key(std::string_view name, std::string_view place);

std::vector<std::string> preset_names();
bool is_preset(std::string_view name);
/// Whether a KEY=VALUE setting is one of `key`.
bool sets_key(std::string_view setting, std::string_view key);

/// Throws an Error that names the first key whose value is out of range.
void validate(const Machine& machine);

/// toml++ limits the nesting of brackets, but not that of dotted keys. Call this before it parses a user's text.
void need_few_dots(std::string_view toml, std::string_view name);

/// Every key, as a file that `load_machine` reads back.
std::string to_toml(const Machine& machine);

}  // namespace catena

#pragma once

#include <string>
#include <vector>

namespace catena {

/// `catena machines`: lists the presets, or prints one machine as TOML.
int machines_command(const std::string& name, const std::vector<std::string>& settings);

}  // namespace catena

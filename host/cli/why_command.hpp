#pragma once

#include <string>
#include <vector>

#include "host/cli/command.hpp"

namespace catena {

/// `catena why ELEMENT COMMAND...` is the command with `--why ELEMENT`. Given the words after `why`, this returns that
/// command line, or for a program built by `catena cc` becomes the program.
std::vector<std::string> why_command_line(std::vector<std::string> words);

void add_why_help(CLI::App& app);

}  // namespace catena

#pragma once

#include "host/cc/region/names.hpp"

namespace catena::cc {

/// A pointer that `++` steps, by the size of its access.
struct SteppedPointer {
  std::string expression;
  Word bytes;
  const Token* call;
};

/// A region as a Program, with what the host must do to launch it. It points into the tokens that it came from.
struct Region {
  Outline outline;
  ProgramPtr program;
  std::vector<HostValue> host_values;
  std::map<std::string, const Token*> variables;
  std::vector<SteppedPointer> stepped;
};

/// Throws an Error if the region breaks a rule of the machine. The compiler calls this to check a region and to learn
/// its arguments, and the compiled program calls it again for the machine that it then runs on.
Region translate(Tokens tokens, int units, Warnings& warnings);

}  // namespace catena::cc

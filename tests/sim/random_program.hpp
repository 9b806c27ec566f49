#pragma once

#include "support/bench.hpp"

namespace catena::test {

/// A seeded program with its data. Any kind of statement and address may turn up, faulty ones too.
class RandomProgram {
 public:
  /// Throws an Error if the draw breaks a rule of the machine.
  explicit RandomProgram(std::uint32_t seed);

  /// Host memory after two launches and a drain.
  [[nodiscard]] std::vector<Word> run(EngineKind engine) const;
  [[nodiscard]] const Program& program() const { return *program_; }

  /// An argument is `value` bytes into the memory if it is an address, and `value` itself otherwise.
  struct Argument {
    Value handle;
    std::uint64_t value;
    bool address;
  };

 private:
  ProgramPtr program_;
  std::vector<Argument> arguments_;
  std::vector<Word> memory_;
  int lines_ = 1;
  int count_ = 1;
};

}  // namespace catena::test

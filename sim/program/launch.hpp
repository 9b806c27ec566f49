#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/program/program.hpp"

namespace catena {

/// One run of a program: its loop counts and the values of its arguments. It can be changed and launched again.
class Launch {
 public:
  explicit Launch(ProgramPtr program) : program_{std::move(program)}, slots_(program_->argument_slots) {}

  /// `outer` lines of `inner` iterations each.
  void set_loops(std::uint64_t outer, std::uint64_t inner);
  void set(Value argument, std::uint64_t value, int chip = 0) {
    if (chip < 0 || chip >= argument.chips || argument.slot + chip >= std::ssize(slots_)) refuse(chip);
    slots_[argument.slot + chip] = value;
  }
  /// All arguments at once, laid out by Value::slot.
  std::span<std::uint64_t> slots() { return slots_; }

  [[nodiscard]] const ProgramPtr& program_ptr() const { return program_; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] std::uint32_t outer() const { return outer_; }
  [[nodiscard]] std::uint32_t inner() const { return inner_; }
  [[nodiscard]] std::uint64_t iterations() const { return std::uint64_t{outer_} * inner_; }
  [[nodiscard]] std::span<const std::uint64_t> slots() const { return slots_; }

  /// A literal or an argument; 0 for no value.
  [[nodiscard]] std::uint64_t get(Value value, int chip) const {
    if (value.slot >= 0) return slots_[value.slot + (value.chips > 1 ? chip : 0)];
    return value ? (*program_)[value].literal : 0;
  }

 private:
  [[noreturn]] void refuse(int chip) const;

  ProgramPtr program_;
  std::vector<std::uint64_t> slots_;
  std::uint32_t outer_ = 1;
  std::uint32_t inner_ = 1;
};

}  // namespace catena

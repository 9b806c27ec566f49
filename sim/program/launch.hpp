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
  void set(Value argument, std::uint64_t value, int chip = 0);
  /// All arguments at once, laid out by ValueInfo::slot.
  std::span<std::uint64_t> slots() { return slots_; }

  [[nodiscard]] const ProgramPtr& program_ptr() const { return program_; }
  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] std::uint32_t outer() const { return outer_; }
  [[nodiscard]] std::uint32_t inner() const { return inner_; }
  [[nodiscard]] std::uint64_t iterations() const { return std::uint64_t{outer_} * inner_; }
  [[nodiscard]] std::span<const std::uint64_t> slots() const { return slots_; }

  /// A literal or an argument; 0 for no value.
  [[nodiscard]] std::uint64_t get(Value value, int chip) const {
    if (!value) return 0;
    const ValueInfo& info = (*program_)[value];
    return info.kind == ValueInfo::Kind::kLiteral ? info.literal : slots_[info.slot + (info.per_chip ? chip : 0)];
  }

 private:
  ProgramPtr program_;
  std::vector<std::uint64_t> slots_;
  std::uint32_t outer_ = 1;
  std::uint32_t inner_ = 1;
};

}  // namespace catena

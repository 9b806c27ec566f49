#pragma once

#include <map>

#include "host/cc/region/outline.hpp"
#include "sim/program/builder.hpp"

namespace catena::cc {

/// A C expression that the host evaluates at each launch.
struct HostValue {
  std::string expression;
  Value argument;
  const Token* first_use;
};

/// What each name in a region stands for: the latest statement that wrote it or, if there is none, a launch argument.
class Names {
 public:
  Names(ProgramBuilder& builder, const Outline& outline, Warnings& warnings)
      : builder_{builder}, outline_{outline}, warnings_{warnings} {}

  /// `carried` if the statement itself carries the variable to the next iteration.
  Value read(const Token& call, const Term& term, bool carried = false);
  /// Its value when the launch starts, whatever the region writes.
  Value at_launch(const Token& call, const Term& term);
  void write(const Token& call, const Term& term, Value value);
  [[nodiscard]] bool written(const Term& term) const { return latest_.contains(term.name); }

  [[nodiscard]] const std::vector<HostValue>& host_values() const { return host_values_; }
  /// Every C variable that the region mentions.
  [[nodiscard]] const std::map<std::string, const Token*>& variables() const { return variables_; }

 private:
  ProgramBuilder& builder_;
  const Outline& outline_;
  Warnings& warnings_;
  std::map<std::string, Value> latest_;
  std::map<std::string, Value> arguments_;          ///< by expression
  std::map<std::string, const Token*> read_early_;  ///< names that were read before any write
  std::map<std::string, const Token*> variables_;
  std::vector<HostValue> host_values_;
};

}  // namespace catena::cc

#pragma once

#include "host/cc/region/outline.hpp"
#include "sim/isa/opcodes.hpp"

namespace catena::cc {

/// The arguments of one call, each checked for the form that its position needs.
class CallReader {
 public:
  CallReader(const Call& call, std::size_t count, Warnings& warnings) : call_{call} {
    if (call.arguments.size() != count) refuse("it takes {} arguments, not {}", count, call.arguments.size());
    for (const Tokens tokens : call.arguments) arguments_.push_back(parse_argument(token(), tokens, warnings));
  }

  [[nodiscard]] const Token& token() const { return *call_.function; }
  /// In any form.
  const Argument& operator[](int index) const { return arguments_[index]; }

  /// A constant or a variable, with no &, ++ or INIT0?.
  [[nodiscard]] const Term& plain(int index) const {
    const Argument& argument = arguments_[index];
    if (argument.address || argument.increment || argument.first) refuse(index, "must be a constant or a variable");
    return argument;
  }

  [[nodiscard]] std::uint64_t constant(int index) const {
    const std::optional<std::uint64_t> value = plain(index).constant;
    if (!value)
      refuse(index, plain(index).name.starts_with("OP_") ? "is not an operation that IMAX has" : "must be a constant");
    return *value;
  }

  /// `&v`, or with `array`, `v`.
  [[nodiscard]] const Term& target(int index, bool array = false) const {
    const Argument& argument = arguments_[index];
    if (argument.constant || argument.address == array || argument.increment || argument.first) {
      refuse(index, array ? "must be an array of four" : "must be & and a variable");
    }
    return argument;
  }

  /// An entry of one of the tables of opcodes.hpp.
  template <const auto& Table>
  [[nodiscard]] const auto& code(int index, std::string_view what) const {
    const auto* row = find_code<Table>(constant(index));
    if (row == nullptr) refuse(index, fmt::format("is not {}", what));
    return *row;
  }

  [[noreturn]] void refuse(int index, std::string_view why) const {
    refuse("argument {}, '{}', {}", index + 1, spell(call_.arguments[index]), why);
  }
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail_at(token(), "{}: {}", token().text, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  const Call& call_;
  std::vector<Argument> arguments_;
};

}  // namespace catena::cc

#pragma once
// Preprocessed C as tokens that know where the user wrote them.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/error.hpp"

namespace catena::cc {

/// Views into the preprocessed text, which must outlive it.
struct Token {
  enum class Kind : std::uint8_t { kName, kNumber, kOther };
  Kind kind;
  std::string_view text;
  std::string_view file;  ///< as in a C string, with its escapes
  int line;

  /// "conv.c:88"
  [[nodiscard]] std::string place() const { return fmt::format("{}:{}", file, line); }
  /// A line marker that makes what follows seem to stand here. It starts and ends with a newline.
  [[nodiscard]] std::string line_marker() const { return fmt::format("\n# {} \"{}\"\n", line, file); }
  bool operator==(std::string_view other) const { return text == other; }
};
using Tokens = std::span<const Token>;

std::vector<Token> tokenize(std::string_view preprocessed);

/// The tokens on one line, as C.
std::string spell(Tokens tokens);

/// Cuts at each `separator` that no bracket encloses.
std::vector<Tokens> split_at(Tokens tokens, std::string_view separator);

/// The index of the bracket that closes the first token, or the size if there is none.
std::size_t closing_bracket(Tokens tokens);

template <class... Args>
[[noreturn]] void fail_at(const Token& token, fmt::format_string<Args...> format, Args&&... args) {
  fail("{}: {}", token.place(), fmt::format(format, std::forward<Args>(args)...));
}

/// Lines for standard error about what is legal but seldom meant, one for each source line and text.
class Warnings {
 public:
  void add(const Token& token, std::string_view message);
  [[nodiscard]] const std::vector<std::string>& lines() const { return lines_; }

 private:
  std::vector<std::string> lines_;
};

}  // namespace catena::cc

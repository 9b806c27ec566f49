#include "host/cc/region/operands.hpp"

#include <algorithm>
#include <charconv>

namespace catena::cc {
namespace {

using Kind = Token::Kind;

constexpr int kDeepestNesting = 200;

bool starts(Tokens tokens, std::initializer_list<std::string_view> texts) {
  return tokens.size() >= texts.size() && std::equal(texts.begin(), texts.end(), tokens.begin());
}

/// Drops casts and brackets that change nothing.
Tokens bare(Tokens tokens) {
  while (true) {
    if (starts(tokens, {"(", "Ull", ")"})) {
      tokens = tokens.subspan(3);
    } else if (starts(tokens, {"("}) && closing_bracket(tokens) + 1 == tokens.size()) {
      tokens = tokens.subspan(1, tokens.size() - 2);
    } else {
      return tokens;
    }
  }
}

std::uint64_t number_of(const Token& token) {
  std::string_view digits = token.text;
  if (digits.ends_with("LL")) digits.remove_suffix(2);
  const bool hex = digits.starts_with("0x");
  const int base = hex ? 16 : digits.starts_with('0') ? 8 : 10;
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin() + (hex ? 2 : 0), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end()) {
    fail_at(token,
            "{} cannot stand in a region\n  a constant is an integer of up to 64 bits, with no suffix but LL; pass a "
            "float as its bits",
            token.text);
  }
  return value;
}

/// Evaluates a constant by C's precedence, or by that of the authors' compiler, for which + - << >> & ^ | are one
/// level.
class Constant {
 public:
  Constant(const Token& call, Tokens tokens, bool as_c) : call_{call}, all_{tokens}, rest_{tokens}, as_c_{as_c} {}

  std::uint64_t evaluate() {
    const std::uint64_t value = binary(1, 0);
    if (!rest_.empty()) refuse();
    return value;
  }

 private:
  [[noreturn]] void refuse() const {
    fail_at(call_,
            "'{}' is neither a constant nor a plain variable\n  a region takes v, v[3] or v[CHIP], and constants "
            "with + - * / << >> & ^ | ~; compute anything else before it",
            spell(all_));
  }

  bool accept(std::initializer_list<std::string_view> texts) {
    if (!starts(rest_, texts)) return false;
    rest_ = rest_.subspan(texts.size());
    return true;
  }

  [[nodiscard]] int precedence(const Token& op) const {
    constexpr std::array<std::pair<std::string_view, int>, 9> kLevels{
        {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4}, {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6}}};
    const auto* found = std::ranges::find(kLevels, op.text, &std::pair<std::string_view, int>::first);
    return found == kLevels.end() ? 0 : as_c_ || found->second == 6 ? found->second : 1;
  }

  [[nodiscard]] std::uint64_t apply(std::string_view op, std::uint64_t a, std::uint64_t b) const {
    if ((op == "/" && b == 0) || (op.size() == 2 && b > 63)) fail_at(call_, "'{}' has no value", spell(all_));
    switch (op[0]) {
      case '|': return a | b;
      case '^': return a ^ b;
      case '&': return a & b;
      case '<': return a << b;
      case '>': return a >> b;
      case '+': return a + b;
      case '-': return a - b;
      case '*': return a * b;
      default: return a / b;
    }
  }

  std::uint64_t binary(int least, int depth) {  // NOLINT(misc-no-recursion)
    std::uint64_t value = unary(depth);
    while (!rest_.empty() && precedence(rest_[0]) >= least) {
      const Token& op = rest_[0];
      rest_ = rest_.subspan(1);
      value = apply(op.text, value, binary(precedence(op) + 1, depth));
    }
    return value;
  }

  std::uint64_t unary(int depth) {  // NOLINT(misc-no-recursion)
    if (depth > kDeepestNesting) fail_at(call_, "a constant is nested more than {} deep", kDeepestNesting);
    if (accept({"-"})) return -unary(depth + 1);
    if (accept({"~"})) return ~unary(depth + 1);
    if (accept({"(", "Ull", ")"}) || accept({"(", "void", "*", ")"})) return unary(depth + 1);
    if (accept({"(", "Uint", ")"})) return static_cast<std::uint32_t>(unary(depth + 1));
    if (accept({"("})) {
      const std::uint64_t value = binary(1, depth + 1);
      if (!accept({")"})) refuse();
      return value;
    }
    if (rest_.empty() || rest_[0].kind != Kind::kNumber) refuse();
    return number_of(std::exchange(rest_, rest_.subspan(1))[0]);
  }

  const Token& call_;
  Tokens all_;
  Tokens rest_;
  bool as_c_;
};

std::uint64_t constant_of(const Token& call, Tokens tokens, Warnings& warnings) {
  const std::uint64_t value = Constant{call, tokens, false}.evaluate();
  if (const std::uint64_t in_c = tokens.size() < 5 ? value : Constant{call, tokens, true}.evaluate(); in_c != value) {
    warnings.add(
        call,
        fmt::format(
            "'{}' is {:#x} on the array, where + - << >> & ^ | go from left to right, but {:#x} in C\n  add brackets",
            spell(tokens), value, in_c));
  }
  return value;
}

/// Returns false if the tokens do not have the form of a variable.
bool parse_variable(const Token& call, Tokens tokens, Term& term, Warnings& warnings) {
  if (tokens.empty() || tokens[0].kind != Kind::kName) return false;
  term.name = term.root = tokens[0].text;
  term.per_chip = term.root == "CHIP";
  for (Tokens rest = tokens.subspan(1); !rest.empty();) {
    const std::size_t close = closing_bracket(rest);
    if (rest[0] != "[" || close == rest.size() || term.per_chip) return false;
    const Tokens index = rest.subspan(1, close - 1);
    rest = rest.subspan(close + 1);
    const bool single = index.size() == 1;
    const bool slot =
        (term.root == "AR" && term.indices.size() == 1) || (term.root == "BR" && term.indices.size() == 2);
    if (single && index[0] == "CHIP") {
      term.per_chip = true;
    } else if (single && index[0] == "LANE") {
      term.name += "[LANE]";
    } else if (slot || (single && index[0].kind == Kind::kNumber)) {
      term.name += fmt::format("[{}]", term.indices.emplace_back(constant_of(call, index, warnings)));
    } else {
      fail_at(
          call,
          "the index in '{}' must be a plain number, CHIP or LANE\n  copy the element to a variable before the region",
          spell(tokens));
    }
  }
  return true;
}

Term parse_term(const Token& call, Tokens tokens, Warnings& warnings) {
  if (tokens.empty()) fail_at(call, "an argument of {} is missing", call.text);
  Term term;
  Tokens variable = bare(tokens);
  term.address = starts(variable, {"&"});
  term.increment = !term.address && !variable.empty() && variable.back() == "++";
  variable = variable.subspan(term.address ? 1 : 0, variable.size() - (term.address || term.increment ? 1 : 0));
  if (parse_variable(call, variable, term, warnings)) return term;
  return {.constant = constant_of(call, tokens, warnings)};
}

}  // namespace

Term Term::element(int index) const {
  Term result = *this;
  if (constant) return result;
  result.indices.push_back(index);
  result.name += fmt::format("[{}]", index);
  return result;
}

Argument parse_argument(const Token& call, Tokens tokens, Warnings& warnings) {
  const Tokens inner = bare(tokens);
  if (inner.size() < 2 || inner[1] != "?") return {parse_term(call, tokens, warnings)};
  const std::vector<Tokens> choices = split_at(inner.subspan(2), ":");
  if (inner[0] != "INIT0" || choices.size() != 2)
    fail_at(call, "'{}': only INIT0 can choose between two inputs", spell(tokens));
  return {parse_term(call, choices[1], warnings), parse_term(call, choices[0], warnings)};
}

}  // namespace catena::cc

#include "host/cc/region/operands.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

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

/// An integer with its type in C, extended to 64 bits as a call would.
struct Number {
  std::uint64_t value = 0;
  bool wide = false;
  bool is_unsigned = false;

  [[nodiscard]] Number with(std::uint64_t bits) const {
    if (wide) return {bits, wide, is_unsigned};
    return {
        is_unsigned ? static_cast<std::uint32_t>(bits) : static_cast<std::uint64_t>(static_cast<std::int32_t>(bits)),
        wide, is_unsigned};
  }
  [[nodiscard]] std::int64_t as_signed() const { return static_cast<std::int64_t>(value); }
};

Number number_of(const Token& token) {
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
  const bool wide = token.text.ends_with("LL") || value > (base == 10 ? 0x7fffffffU : 0xffffffffU);
  return {value, wide, value >> (wide ? 63 : 31) != 0};
}

/// Evaluates a constant by C's precedence, or by that of the authors' compiler, for which + - << >> & ^ | are one
/// level.
class Constant {
 public:
  Constant(const Token& call, Tokens tokens, bool as_c, Warnings& warnings)
      : warnings_{warnings}, call_{call}, all_{tokens}, rest_{tokens}, as_c_{as_c} {}

  std::uint64_t evaluate() {
    const std::uint64_t value = binary(1, 0).value;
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

  [[nodiscard]] Number shift(bool left, Number a, std::uint64_t count) const {
    if (std::cmp_greater_equal(count, (a.wide ? 64 : 32))) {
      // C leaves this undefined. It is what gcc makes of it, for the authors' converter and in plain C alike.
      warnings_.add(call_, fmt::format("'{}' shifts all {} bits out\n  for 64 bits, write the left side with LL",
                                       spell(all_), a.wide ? 64 : 32));
      return a.with(left || a.is_unsigned ? 0 : a.as_signed() >> 63);
    }
    return a.with(left ? a.value << count : a.is_unsigned ? a.value >> count : a.as_signed() >> count);
  }

  [[nodiscard]] Number apply(std::string_view op, Number left, Number right) const {
    if (op.size() == 2) return shift(op == "<<", left, right.value);
    const bool wide = left.wide || right.wide;
    const Number type{0, wide, (left.is_unsigned && left.wide == wide) || (right.is_unsigned && right.wide == wide)};
    const Number a = type.with(left.value);
    const Number b = type.with(right.value);
    switch (op[0]) {
      case '|': return type.with(a.value | b.value);
      case '^': return type.with(a.value ^ b.value);
      case '&': return type.with(a.value & b.value);
      case '+': return type.with(a.value + b.value);
      case '-': return type.with(a.value - b.value);
      case '*': return type.with(a.value * b.value);
      default: break;
    }
    if (b.value == 0) fail_at(call_, "'{}' divides by zero", spell(all_));
    if (type.is_unsigned) return type.with(a.value / b.value);
    return type.with(b.as_signed() == -1 ? -a.value : a.as_signed() / b.as_signed());
  }

  Number binary(int least, int depth) {  // NOLINT(misc-no-recursion)
    Number value = unary(depth);
    while (!rest_.empty() && precedence(rest_[0]) >= least) {
      const Token& op = rest_[0];
      rest_ = rest_.subspan(1);
      value = apply(op.text, value, binary(precedence(op) + 1, depth));
    }
    return value;
  }

  Number unary(int depth) {  // NOLINT(misc-no-recursion)
    if (depth > kDeepestNesting) fail_at(call_, "a constant is nested more than {} deep", kDeepestNesting);
    if (accept({"-"})) return apply("-", {}, unary(depth + 1));
    if (accept({"~"})) return apply("^", {~0ULL}, unary(depth + 1));
    if (accept({"(", "Ull", ")"}) || accept({"(", "void", "*", ")"})) return {unary(depth + 1).value, true, true};
    if (accept({"(", "Uint", ")"})) return Number{0, false, true}.with(unary(depth + 1).value);
    if (accept({"("})) {
      const Number value = binary(1, depth + 1);
      if (!accept({")"})) refuse();
      return value;
    }
    if (rest_.empty() || rest_[0].kind != Kind::kNumber) refuse();
    return number_of(std::exchange(rest_, rest_.subspan(1))[0]);
  }

  Warnings& warnings_;
  const Token& call_;
  Tokens all_;
  Tokens rest_;
  bool as_c_;
};

std::uint64_t constant_of(const Token& call, Tokens tokens, Warnings& warnings) {
  const std::uint64_t value = Constant{call, tokens, false, warnings}.evaluate();
  if (const std::uint64_t in_c = tokens.size() < 5 ? value : Constant{call, tokens, true, warnings}.evaluate();
      in_c != value) {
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
    if (std::ranges::any_of(rest, [](const Token& token) { return token == "." || token == "->"; })) return false;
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

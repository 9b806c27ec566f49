#include "host/cc/region/tokens.hpp"

#include <algorithm>
#include <charconv>
#include <tao/pegtl.hpp>

namespace catena::cc {
namespace {

namespace peg = tao::pegtl;

template <char kQuote>
using Inside = peg::star<peg::sor<peg::seq<peg::one<'\\'>, peg::any>, peg::not_one<kQuote, '\n'>>>;
template <char kQuote>
using Quoted = peg::seq<peg::one<kQuote>, Inside<kQuote>, peg::one<kQuote>>;

struct LineNumber : peg::plus<peg::digit> {};
struct FileName : Inside<'"'> {};
struct LineMarker : peg::seq<peg::one<' '>, LineNumber, peg::string<' ', '"'>, FileName> {};
struct Directive : peg::seq<peg::one<'#'>, peg::opt<LineMarker>, peg::star<peg::not_one<'\n'>>> {};
struct Newline : peg::one<'\n'> {};
struct Name : peg::identifier {};
struct NumberToken
    : peg::seq<peg::opt<peg::one<'.'>>, peg::digit, peg::star<peg::sor<peg::identifier_other, peg::one<'.'>>>> {};
struct Other : peg::sor<Quoted<'"'>, Quoted<'\''>, peg::two<'+'>, peg::two<'-'>, peg::two<'<'>, peg::two<'>'>,
                        peg::string<'-', '>'>, peg::any> {};
struct Source : peg::star<peg::sor<Newline, peg::space, Directive, Name, NumberToken, Other>> {};

struct State {
  std::vector<Token> tokens;
  std::string_view file;
  int line = 1;
};

template <Token::Kind kKind>
struct AddToken {
  template <class Input>
  static void apply(const Input& in, State& state) {
    state.tokens.push_back({kKind, in.string_view(), state.file, state.line});
  }
};

template <class Rule>
struct Collect {};
template <>
struct Collect<Name> : AddToken<Token::Kind::kName> {};
template <>
struct Collect<NumberToken> : AddToken<Token::Kind::kNumber> {};
template <>
struct Collect<Other> : AddToken<Token::Kind::kOther> {};
template <>
struct Collect<Newline> {
  static void apply0(State& state) { ++state.line; }
};
template <>
struct Collect<LineNumber> {
  template <class Input>
  static void apply(const Input& in, State& state) {
    std::from_chars(in.begin(), in.end(), state.line);
    --state.line;  // it names the line after its own
  }
};
template <>
struct Collect<FileName> {
  template <class Input>
  static void apply(const Input& in, State& state) {
    state.file = in.string_view();
  }
};

int nesting(const Token& token) {
  if (token.kind != Token::Kind::kOther) return 0;
  return token == "(" || token == "[" ? 1 : token == ")" || token == "]" ? -1 : 0;
}

}  // namespace

std::vector<Token> tokenize(std::string_view preprocessed) {
  State state;
  peg::memory_input<peg::tracking_mode::lazy> in{preprocessed.data(), preprocessed.size(), ""};
  peg::parse<Source, Collect>(in, state);
  return std::move(state.tokens);
}

std::string spell(Tokens tokens) {
  std::string text;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && tokens[i - 1].text.end() != tokens[i].text.begin()) text += ' ';
    text += tokens[i].text;
  }
  return text;
}

std::vector<Tokens> split_at(Tokens tokens, std::string_view separator) {
  std::vector<Tokens> parts;
  std::size_t first = 0;
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    depth += nesting(tokens[i]);
    if (depth != 0 || tokens[i] != separator) continue;
    parts.push_back(tokens.subspan(first, i - first));
    first = i + 1;
  }
  parts.push_back(tokens.subspan(first));
  return parts;
}

std::size_t closing_bracket(Tokens tokens) {
  int depth = 0;
  return std::ranges::find_if(tokens, [&](const Token& token) { return (depth += nesting(token)) == 0; }) -
         tokens.begin();
}

void Warnings::add(const Token& token, std::string_view message) {
  std::string line = fmt::format("{}: warning: {}\n", token.place(), message);
  if (std::ranges::find(lines_, line) == lines_.end()) lines_.push_back(std::move(line));
}

}  // namespace catena::cc

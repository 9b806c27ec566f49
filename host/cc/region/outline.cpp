#include "host/cc/region/outline.hpp"

#include <algorithm>

namespace catena::cc {
namespace {

constexpr std::size_t kMostCalls = 1024;
constexpr std::uint64_t kMostChips = 4;

std::string packed(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) text += token.text;
  return text;
}

class Parser {
 public:
  Parser(Tokens tokens, Warnings& warnings) : rest_{tokens}, warnings_{warnings} {}

  Outline parse() {
    const Token& marker = rest_[0];
    if (rest_.size() < 3) fail_at(marker, "the marker is damaged");
    outline_.marker = &marker;
    outline_.name = rest_[1].text.substr(1, rest_[1].text.size() - 2);
    outline_.mapdist = static_cast<int>(std::min<std::uint64_t>(constant(marker, rest_.subspan(2, 1)), 1 << 20));
    rest_ = rest_.subspan(3);
    while (!rest_.empty()) statement();
    if (outline_.inner.header == nullptr) {
      fail_at(marker,
              "region {} has no inner loop\n  use while (n--) {{ or for (INIT0=1,LOOP0=n,x=e; LOOP0--; INIT0=0) {{",
              outline_.name);
    }
    if (depth_ != 0) fail_at(marker, "the braces of region {} do not match", outline_.name);
    return std::move(outline_);
  }

 private:
  std::uint64_t constant(const Token& at, Tokens tokens) {
    const Argument argument = parse_argument(at, tokens, warnings_);
    if (!argument.constant || argument.first) fail_at(at, "'{}' must be a constant", spell(tokens));
    return *argument.constant;
  }

  void statement() {
    constexpr std::array<std::string_view, 8> kWords{"for", "while", "exe", "mop", "cex", "mex", "ex4", "mo4"};
    const Token& word = rest_[0];
    rest_ = rest_.subspan(1);
    if (word == "}") {
      closed_ = true;
      --depth_;
      return;
    }
    if (word == ";")
      fail_at(word,
              "a region cannot hold an empty statement\n  drop the second semicolon, which a macro may have brought");
    if (std::ranges::find(kWords, word.text) == kWords.end() || rest_.empty() || rest_[0] != "(") {
      fail_at(word,
              "'{}' cannot stand in a region, which holds only its loops and calls of exe, ex4, cex, mex, mop and mo4",
              word.text);
    }
    const std::size_t close = closing_bracket(rest_);
    const bool loop = word == "for" || word == "while";
    if (close + 1 >= rest_.size() || rest_[close + 1] != (loop ? "{" : ";")) {
      fail_at(word, "expected {} after {}(…)", loop ? "{" : ";", word.text);
    }
    const Tokens inside = rest_.subspan(1, close - 1);
    if (rest_[close].line != word.line)
      warnings_.add(word, "the authors' converter needs each call or loop header on one line");
    rest_ = rest_.subspan(close + 2);
    if (loop) return add_loop(word, inside);
    if (outline_.calls.size() == kMostCalls) fail_at(word, "a region holds at most {} calls", kMostCalls);
    outline_.calls.push_back({&word, split_at(inside, ","), outline_.inner.header != nullptr && !closed_});
  }

  void add_loop(const Token& word, Tokens inside) {
    if (closed_ || outline_.inner.header != nullptr) {
      fail_at(
          word,
          "a region is one nest of loops: chips, then LOOP1, then LOOP0 or while, with no loop inside or after that");
    }
    ++depth_;
    if (word == "while") return add_while(word, inside);
    const std::vector<Tokens> clauses = split_at(inside, ";");
    if (clauses.size() == 3 && !clauses[0].empty() && clauses[0][0] == "CHIP") return add_chip_loop(word, clauses);
    const std::vector<Tokens> starts = split_at(clauses[0], ",");
    for (const std::string level : {"0", "1"}) {
      if (clauses.size() != 3 || starts.size() != 3 || packed(starts[0]) != "INIT" + level + "=1" ||
          !packed(starts[1]).starts_with("LOOP" + level + "=") || packed(clauses[1]) != "LOOP" + level + "--" ||
          packed(clauses[2]) != "INIT" + level + "=0" || (level == "1" && outline_.outer)) {
        continue;
      }
      Loop& loop = level == "1" ? outline_.outer.emplace() : outline_.inner;
      loop = {&word, "LOOP" + level, spell(starts[0]) + "," + spell(starts[1]), spell(starts[2])};
      loop.started = parse_argument(word, split_at(starts[2], "=")[0], warnings_);
      return;
    }
    fail_at(word,
            "the array cannot run this loop\n  write for (INIT0=1,LOOP0=n,x=e; LOOP0--; INIT0=0), or the same with 1 "
            "for the outer loop");
  }

  void add_while(const Token& word, Tokens inside) {
    if (inside.size() < 2 || inside.back() != "--")
      fail_at(word, "the array cannot run this loop\n  write while (n--)");
    if (!outline_.calls.empty() || outline_.outer)
      fail_at(word, "a while loop must come before every call, and cannot be inside LOOP1");
    const Argument counter = parse_argument(word, inside.first(inside.size() - 1), warnings_);
    if (counter.constant || counter.per_chip)
      fail_at(word, "a while loop counts down one variable, which all chips share");
    outline_.inner = {&word, counter.name};
  }

  void add_chip_loop(const Token& word, const std::vector<Tokens>& clauses) {
    if (outline_.chips || outline_.outer || packed(clauses[0]) != "CHIP=0" ||
        !packed(clauses[1]).starts_with("CHIP<") || packed(clauses[2]) != "CHIP++") {
      fail_at(word, "the chip loop comes first, as for (CHIP=0; CHIP<K; CHIP++)");
    }
    const std::uint64_t chips = constant(word, clauses[1].subspan(2));
    if (chips < 1 || chips > kMostChips) fail_at(word, "a region runs on 1 to {} chips, not {}", kMostChips, chips);
    outline_.chips = static_cast<int>(chips);
  }

  Tokens rest_;
  Warnings& warnings_;
  Outline outline_;
  int depth_ = 0;
  bool closed_ = false;
};

}  // namespace

Outline parse_outline(Tokens tokens, Warnings& warnings) { return Parser{tokens, warnings}.parse(); }

}  // namespace catena::cc

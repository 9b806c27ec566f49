#include "host/cc/driver/convert.hpp"

#include <algorithm>
#include <set>

#include "host/cc/region/region.hpp"

namespace catena::cc {
namespace {

constexpr int kUsualUnits = 64;
/// emax7.h declares this, so it tells which of the two interfaces the file uses.
constexpr std::string_view kLanesToken = "__catena_has_lanes";

/// What runtime/entry.cpp exports. The preprocessor has run, so this cannot be a header.
constexpr std::string_view kDeclarations = R"(# 1 "<catena>" 3
void* __catena_register(const char* text, int units, int chips, int lanes);
void __catena_launch(void* region, int lane, unsigned long long outer, unsigned long long inner, const unsigned long long* slots);
void __catena_drain(int lane);
void __catena_odd_step(void) __attribute__((warning("the array steps this ++ pointer by the size of the access, but C steps it by the size of what it points to")));
)";

class Converter {
 public:
  Converter(std::string_view text, std::optional<int> units, Warnings& warnings)
      : text_{text},
        tokens_{tokenize(text)},
        units_{units},
        warnings_{warnings},
        lanes_{std::ranges::contains(tokens_, kLanesToken, &Token::text)} {}

  std::string convert() {
    for (auto token = tokens_.begin(); token != tokens_.end(); ++token) {
      if (*token == kEndToken) fail_at(*token, "//EMAX5A end has no //EMAX5A begin, which must start in column 0");
      if (*token == kDrainToken) replace(*token, *token, fmt::format("__catena_drain({});", lane()));
      if (*token != kBeginToken) continue;
      const auto end = std::find_if(token + 1, tokens_.end(), [](const Token& next) {
        return next == kBeginToken || next == kEndToken || next == kDrainToken;
      });
      if (end == tokens_.end() || *end != kEndToken) {
        fail_at(*token, "this region has no //EMAX5A end, in column 0, before the next marker");
      }
      replace(*token, *end, launch_code({token, end}));
      token = end;
    }
    if (body_.empty()) return std::string{text_};
    // The first line names the compilation unit, and must stay first. Regions register before any other constructor
    // runs, since the machine follows them.
    const std::size_t first_line = text_.starts_with('#') ? text_.find('\n') + 1 : 0;
    return fmt::format(
        "{0}{1}{2}{3}{4}\n# 1 \"<catena>\" 3\n__attribute__((constructor(101))) static void __catena_start(void) "
        "{{\n{5}}}\n",
        text_.substr(0, first_line), kDeclarations, handles_, body_, text_.substr(copied_), registrations_);
  }

  std::vector<ProgramPtr> programs;  ///< of the regions converted

 private:
  [[nodiscard]] std::string_view lane() const { return lanes_ ? "LANE" : "0"; }

  void replace(const Token& first, const Token& last, std::string_view code) {
    body_ += text_.substr(copied_, first.text.begin() - text_.begin() - copied_);
    body_ += code;
    body_ += last.line_marker();
    copied_ = last.text.end() - text_.begin();
  }

  std::string add_handle(Tokens tokens, const Region& region) {
    if (!region_names_.insert(region.outline.name).second)
      fail_at(tokens[0], "another region is already named {}", region.outline.name);
    std::string handle = fmt::format("__catena_region{}", region_names_.size());
    const std::string source =
        tokens[0].line_marker() + std::string{tokens.front().text.begin(), tokens.back().text.end()};
    handles_ += fmt::format("static void* {};\n", handle);
    registrations_ += fmt::format("{} = __catena_register({}, {}, {}, {:d});\n", handle, c_string(source),
                                  units_.value_or(0), region.program->chips, lanes_);
    return handle;
  }

  /// Each piece stands on the line of the call that it comes from, for the compiler's messages and the debugger.
  std::string launch_code(Tokens tokens) {
    const Region region = translate(tokens, units_.value_or(kUsualUnits), warnings_);
    programs.push_back(region.program);
    const Outline& outline = region.outline;
    const auto each_chip = [&](bool per_chip, const std::string& code) {
      return per_chip && outline.chips
                 ? fmt::format("for (CHIP = 0; CHIP < {}; CHIP++) {{ {} }} CHIP = 0;", *outline.chips, code)
                 : code;
    };
    std::string code = fmt::format("{{ unsigned long long __catena_slots[{}];{}", region.program->argument_slots + 1,
                                   outline.chips ? " CHIP = 0;" : "");
    for (const Loop* loop : {outline.outer ? &*outline.outer : nullptr, &outline.inner}) {
      if (loop == nullptr || loop->count.empty()) continue;
      code +=
          fmt::format("{}{}; (void)INIT{}; {} (void)({});", loop->header->line_marker(), loop->count,
                      loop->counter.back(), each_chip(loop->started.per_chip, loop->start + ";"), loop->started.root);
    }
    for (const auto& [name, call] : region.variables) code += fmt::format("{}(void)&{};", call->line_marker(), name);
    for (const SteppedPointer& pointer : region.stepped) {
      code += fmt::format("{}if ((unsigned long long)((__typeof__({}))0 + 1) != {}) __catena_odd_step();",
                          pointer.call->line_marker(), pointer.expression, pointer.bytes);
    }
    for (const HostValue& value : region.host_values) {
      const bool per_chip = (*region.program)[value.argument].per_chip && outline.chips;
      code += value.first_use->line_marker();
      code += each_chip(per_chip, fmt::format("__catena_slots[{}{}] = (unsigned long long)({});", value.argument.slot,
                                              per_chip ? " + CHIP" : "", value.expression));
    }
    return code + fmt::format("{}__catena_launch({}, {}, {}, {}, __catena_slots); }}", outline.marker->line_marker(),
                              add_handle(tokens, region), lane(), outline.outer ? outline.outer->counter : "1",
                              outline.inner.counter);
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::optional<int> units_;
  Warnings& warnings_;
  bool lanes_;
  std::set<std::string> region_names_;
  std::string handles_;
  std::string body_;
  std::string registrations_;
  std::size_t copied_ = 0;
};

}  // namespace

std::string c_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    const bool plain = static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\' && letter != '?';
    quoted += plain ? std::string{letter} : fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  }
  return quoted + '"';
}

std::string convert(std::string_view preprocessed, std::optional<int> units, Warnings& warnings) {
  return Converter{preprocessed, units, warnings}.convert();
}

std::vector<ProgramPtr> programs_of(std::string_view preprocessed, Warnings& warnings) {
  Converter converter{preprocessed, {}, warnings};
  converter.convert();
  return converter.programs;
}

}  // namespace catena::cc

#include "host/cc/driver/make.hpp"

#include <iostream>
#include <regex>

#include "host/cc/driver/compiler.hpp"
#include "host/cc/driver/convert.hpp"
#include "host/cc/driver/headers.hpp"
#include "host/cc/driver/system.hpp"
#include "host/installation.hpp"

namespace catena::cc {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// What takes the place of a command's first word, if anything.
std::optional<std::string> stand_in(const std::string& word, const std::string& catena) {
  static const std::regex kCompiler{R"(([\w.]+-)*(gcc|cc|clang)(-[\d.]+)?)"};
  static const std::regex kPreprocessor{R"(([\w.]+-)*cpp)"};
  static const std::regex kCrossLinker{R"(aarch64-[\w-]*ld)"};
  const std::string tool = fs::path{word}.filename();
  if (tool.size() > 255) return {};
  if (std::regex_match(tool, kCompiler)) return catena + " cc";
  if (std::regex_match(tool, kPreprocessor)) return catena + " cc -E";
  const bool own = tool == "conv-mark" || tool == "conv-c2c" || tool == "conv-c2d" || tool == "csim";
  if (own || std::regex_match(tool, kCrossLinker))
    return fmt::format("{} {} {}", catena, kRecipeWord, own ? tool : "ld");
  return {};
}

std::string shell_word(const std::string& text) {
  return "'" + std::regex_replace(text, std::regex{"'"}, R"('\'')") + "'";
}

/// `catena cc -E` finds the markers itself, so this step only keeps the file's name.
int mark(const Words& arguments) {
  if (arguments.size() != 1) fail("conv-mark takes one file");
  std::cout << "#line 1 " << c_string(arguments[0]) << '\n' << read_file(arguments[0]);
  return 0;
}

/// As the authors' converter does, this turns x.c-cppo.c into x-emax6.c, for -u64, -u32, -u16 or -u8 units.
int run_converter(const Words& arguments, std::string_view suffix) {
  std::optional<int> units;
  fs::path source;
  for (const std::string& word : arguments) {
    if (word == "-u64" || word == "-u32" || word == "-u16" || word == "-u8") {
      units = std::stoi(word.substr(2));
    } else if (!word.starts_with('-')) {
      source = word;
    } else if (word != "-v") {
      fail("the converter has no option {}", word);
    }
  }
  const std::string text = convert_and_warn(read_file(source), units);
  const std::string name = source.filename();
  write_file(source.parent_path() / name.substr(0, name.find('.')).append(suffix), text);
  return 0;
}

/// The link for the authors' simulator, without its start-up file and memory map.
int link(const Words& arguments) {
  Words kept;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (word == "-M" && i + 1 < arguments.size() && arguments[i + 1].ends_with("_map")) {
      ++i;
    } else if (word != "-M" && word != "--start-group" && word != "--end-group" && !word.ends_with("/_start.o") &&
               !word.starts_with("-L")) {
      kept.push_back(word);
    }
  }
  return compile(kept);
}

/// The program is its own simulator.
int run_natively(Words arguments) {
  while (!arguments.empty() && arguments[0].starts_with('-')) arguments.erase(arguments.begin());
  if (arguments.empty()) fail("csim needs a program to run");
  arguments[0] = fs::absolute(arguments[0]);
  return run_program(arguments);
}

}  // namespace

std::string rewrite_recipe(const std::string& command, const std::string& catena) {
  std::string result;
  bool first_word = true;
  char quote = 0;
  for (std::size_t at = 0; at < command.size();) {
    const char letter = command[at];
    const std::size_t end = std::min(command.find_first_of(" \t\n;&|()<>'\"\\", at), command.size());
    if (quote == 0 && first_word && end > at) {
      const std::string word = command.substr(at, end - at);
      result += stand_in(word, catena).value_or(word);
      first_word = word == "do" || word == "then" || word == "else" || word == "{" || word.contains('=');
      at = end;
      continue;
    }
    if (letter == quote || (quote == 0 && (letter == '\'' || letter == '"'))) {
      quote = quote == 0 ? letter : '\0';
      first_word = false;
    }
    if (quote == 0 && std::string_view{";&|(\n"}.contains(letter)) first_word = true;
    const std::size_t length = letter == '\\' && quote != '\'' ? 2 : 1;
    result += command.substr(at, length);
    at += length;
  }
  return result;
}

int make(const Words& arguments) {
  if (arguments == Words{"--help"} || arguments == Words{"-h"}) {
    fmt::print(
        "Stands in for make, and takes its options. A Makefile's cross-compiler and converter become `catena cc`.\n"
        "  catena make -f Makefile-zynq.emax6+dma\n");
    return 0;
  }
  Words command{"make", "SHELL=" + own_executable().string(), fmt::format(".SHELLFLAGS={} shell", kRecipeWord)};
  // The Makefiles name the authors' headers as prerequisites. Where they are missing, that is no fault.
  for (const std::string& header : supplied_headers()) {
    if (!header.starts_with("emax")) continue;
    command.push_back(fmt::format("--eval=%/{}: ;", header));
    command.push_back(
        fmt::format("--old-file=../../src/conv-c2{}/{}", header.starts_with("emax6") ? 'c' : 'd', header));
  }
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_program(command);
}

int run_recipe(const Words& arguments) {
  if (arguments.size() < 2) fail("{} is for `catena make` to call", kRecipeWord);
  const std::string& tool = arguments[0];
  const Words rest{arguments.begin() + 1, arguments.end()};
  if (tool == "conv-mark") return mark(rest);
  if (tool == "conv-c2c") return run_converter(rest, "-emax6.c");
  if (tool == "conv-c2d") return run_converter(rest, "-emax7.c");
  if (tool == "ld") return link(rest);
  if (tool == "csim") return run_natively(rest);
  return run_program({"/bin/sh", "-c", rewrite_recipe(rest.back(), shell_word(own_executable()))});
}

}  // namespace catena::cc

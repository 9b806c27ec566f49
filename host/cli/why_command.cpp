#include "host/cli/why_command.hpp"

#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "host/cli/command.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr const char* kUsage =
    "  catena why 0,3,5,7 conv --input x.npy --weights w.npy\n"
    "  catena why 'conv2[0,3,5,7]' run model.onnx --input images.npy\n"
    "  catena why 'out[1234]' ./prog ARGUMENTS...";

[[noreturn]] void become_program(const std::string& element, std::vector<std::string> words) {
  if (element.find_first_of("'\\") != std::string::npos) fail("why: '{}' is not an element of a program", element);
  const char* const options = std::getenv("CATENA_OPTS");  // NOLINT(concurrency-mt-unsafe)
  const std::string all = fmt::format("{} --why '{}'", options == nullptr ? "" : options, element);
  setenv("CATENA_OPTS", all.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  execv(arguments.front(), arguments.data());
  fail("why: cannot run {}: {}\n  expected conv, matmul, run, or the path of a program built by catena cc",
       words.front(), std::generic_category().message(errno));
}

}  // namespace

std::vector<std::string> why_command_line(std::vector<std::string> words) {
  const auto is_command = [](const std::string& word) { return word == "conv" || word == "matmul" || word == "run"; };
  if (!words.empty() && (words.front() == "--help" || words.front() == "-h")) return {"why", "--help"};
  if (words.size() < 2 || words.front().empty() || is_command(words.front()))
    fail("why takes an element, and then the command or program that computes it:\n{}", kUsage);
  const std::string element = words.front();
  words.erase(words.begin());
  if (!is_command(words.front())) become_program(element, std::move(words));
  words.insert(words.begin() + 1, "--why=" + element);
  return words;
}

void add_why_help(CLI::App& app) {
  app.add_subcommand("why", "Print the operations and loads that made one element of an output")
      ->footer(fmt::format(
          "Give the element, and then the command or program:\n{}\nThe name is a layer's, by default the last on the "
          "array, or that of the pointer which a region stores through.",
          kUsage));
}

}  // namespace catena

// The command line: which words there are. Each command, with its options, is in a file beside this one.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <iostream>

#include "host/cc/driver/compiler.hpp"
#include "host/cc/driver/make.hpp"
#include "host/cli/command.hpp"
#include "host/cli/why_command.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr int kBadInput = 2;

int run_command(int argc, char** argv) {
  // These take another program's command line, which is not ours to parse.
  const std::string_view first = argc > 1 ? argv[1] : "";
  std::vector<std::string> words{argv + 1, argv + argc};
  const std::vector<std::string> rest{argv + std::min(argc, 2), argv + argc};
  if (first == "cc") return cc::compile(rest);
  if (first == "make") return cc::make(rest);
  if (first == cc::kRecipeWord) return cc::run_recipe(rest);
  if (first == "why") words = why_command_line(rest);

  CLI::App app{"Catena simulates a linear-array CGRA of the IMAX kind.", "catena"};
  app.set_version_flag("--version", "catena " CATENA_VERSION);
  app.option_defaults()->take_last();
  app.require_subcommand(0, 1);

  const std::array commands{add_conv(app),    add_matmul(app), add_run(app),
                            add_inspect(app), add_sweep(app),  add_machines(app)};
  add_why_help(app);
  app.add_subcommand("cc", "Stand in for cc, on C with //EMAX5A regions");
  app.add_subcommand("make", "Stand in for make, on the IMAX authors' kind of Makefile");
  app.footer(
      "  catena conv --input 1x18x242x242 --weights 16x18x3x3 --report conv.html\n"
      "  catena run model.onnx --input images.npy --labels labels.npy\n"
      "Each command has a --help of its own.");

  try {
    std::ranges::reverse(words);
    app.parse(std::move(words));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const auto unknown = app.remaining(true);
    fail("{}\n  see `catena {}--help`",
         unknown.empty() ? error.what() : fmt::format("unknown argument '{}'", unknown.front()),
         chosen.empty() ? "" : chosen[0]->get_name() + " ");
  }
  for (const Command& command : commands) {
    if (command.options->parsed()) return command.run();
  }
  std::cerr << app.help();
  return kBadInput;
}

}  // namespace
}  // namespace catena

int main(int argc, char** argv) {
  // So that a quota is an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = catena::run_command(argc, argv);
    if (!std::cout.flush()) catena::fail("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "catena: there is not enough memory for tensors of this size\n  --timing-only needs none\n";
  } catch (const std::exception& error) {
    std::cerr << "catena: " << error.what() << '\n';
  }
  return catena::kBadInput;
}

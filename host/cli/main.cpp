// The command line: which words and options there are. The commands themselves are in the files beside this one.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "host/cc/driver/compiler.hpp"
#include "host/cc/driver/make.hpp"
#include "host/cli/command.hpp"
#include "host/cli/kernel_commands.hpp"
#include "host/cli/machines_command.hpp"
#include "host/cli/why_command.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

constexpr int kBadInput = 2;

void add_kernel_options(CLI::App& command, KernelArguments& arguments) {
  ComparisonOptions& comparison = arguments.comparison;
  command.add_option("--mapping", arguments.mapping, "How the work is laid on the array")
      ->check(CLI::IsMember{{"auto", "classic"}})
      ->capture_default_str();
  command.add_flag("--explain", arguments.explain, "Describe the plan, its bound and its distance from the roofline");
  command.add_option("--output", arguments.output, "Write the result")->type_name("FILE.npy");
  command.add_option("--emit-c", arguments.emit_c, "Write the mapping as a stand-alone IMAX C program")
      ->type_name("FILE.c");
  command.add_option("--backend", comparison.backend, "Who computes the result")
      ->transform(CLI::IsMember{{"cgra", "cpu", "cudnn"}, CLI::ignore_case})
      ->capture_default_str();
  command
      .add_option("--check", comparison.checks, "Who cross-checks it; by default cpu, and cudnn where there is a GPU")
      ->delimiter(',')
      ->take_all()
      ->transform(CLI::IsMember{{"cgra", "cpu", "cudnn", "none"}, CLI::ignore_case});
  command.add_option("--tolerance", comparison.tolerance, "The largest error that passes, over the largest magnitude")
      ->check(CLI::Range{0.0, 1e30}.description(""))
      ->capture_default_str();
  command.add_option("--seed", arguments.seed, "For the tensors that are given as shapes")->capture_default_str();
  command.add_option("--repeat", comparison.repeats, "Report the median of this many runs' times")
      ->check(CLI::Range{1, 10'000});
  command.add_option("--beside", arguments.other_machines, "Show another machine's time as well")
      ->type_name("NAME|FILE")
      ->take_all();
  arguments.simulation.add_to(command);
}

CLI::App* add_conv(CLI::App& app, KernelArguments& arguments) {
  CLI::App* conv = app.add_subcommand("conv", "Convolve a batch of images");
  conv->add_option("--input", arguments.first, "Batch, channels, height, width")
      ->type_name("FILE.npy|SHAPE")
      ->required();
  conv->add_option("--weights", arguments.second, "Filters, channels, height, width")
      ->type_name("FILE.npy|SHAPE")
      ->required();
  conv->add_option("--bias", arguments.bias, "One value for each filter")->type_name("FILE.npy|SHAPE");
  conv->add_option("--stride", arguments.stride, "The step between outputs")->type_name("N|H,W")->capture_default_str();
  conv->add_option("--pad", arguments.pad, "Zeros on each side")->type_name("N|H,W")->capture_default_str();
  conv->add_option("--dilation", arguments.dilation, "The step between taps")
      ->type_name("N|H,W")
      ->capture_default_str();
  conv->add_option("--groups", arguments.groups, "Groups of channels")
      ->check(CLI::Range{Index{1}, kMostElements}.description(""));
  conv->add_flag("--relu", arguments.relu, "Replace negative outputs with zero");
  add_kernel_options(*conv, arguments);
  conv->footer(
      "A shape stands for seeded random values:\n  catena conv --input 1x18x242x242 --weights 16x18x3x3 --set chips=4");
  return conv;
}

CLI::App* add_matmul(CLI::App& app, KernelArguments& arguments) {
  CLI::App* matmul = app.add_subcommand("matmul", "Multiply two matrices");
  matmul->add_option("--a", arguments.first, "M × K")->type_name("FILE.npy|SHAPE")->required();
  matmul->add_option("--b", arguments.second, "K × N")->type_name("FILE.npy|SHAPE")->required();
  matmul->add_flag("--binary", arguments.binary, "Multiply the signs, with zero as +1");
  add_kernel_options(*matmul, arguments);
  matmul->footer("A shape stands for seeded random values:\n  catena matmul --a 480x480 --b b.npy --output c.npy");
  return matmul;
}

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

  KernelArguments kernel;
  const CLI::App* conv = add_conv(app, kernel);
  const CLI::App* matmul = add_matmul(app, kernel);
  const std::array commands{add_run(app), add_inspect(app), add_why(app), add_sweep(app)};
  app.add_subcommand("cc", "Stand in for cc, on C with //EMAX5A regions");
  app.add_subcommand("make", "Stand in for make, on the IMAX authors' kind of Makefile");
  std::string machine;
  std::vector<std::string> settings;
  CLI::App* machines = app.add_subcommand("machines", "List the presets, or print a machine as TOML");
  machines->add_option("name,--machine", machine, "A preset or a TOML file");
  machines->add_option("--set", settings, "Change a key first")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->take_all();
  machines->footer("  catena machines imax2 --set lmm_kib=64 > small.toml");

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
  if (conv->parsed()) return conv_command(kernel);
  if (matmul->parsed()) return matmul_command(kernel);
  if (machines->parsed()) return machines_command(machine, settings);
  for (const Command& command : commands) {
    if (command.options->parsed()) return command.run();
  }
  std::cerr << app.help();
  return kBadInput;
}

}  // namespace
}  // namespace catena

int main(int argc, char** argv) {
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

// `catena sweep`

#include <unistd.h>

#include <CLI/App.hpp>
#include <chrono>
#include <iostream>

#include "host/cli/command.hpp"
#include "host/graph/simplify.hpp"
#include "host/models/model.hpp"
#include "host/options/kernel_job.hpp"
#include "host/report/table.hpp"
#include "host/sweep/tables.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

struct SweepArguments {
  std::string workload;
  std::vector<std::string> vary;
  std::string machine{kDefaultMachine};
  std::vector<std::string> settings;
  SweepFiles files;
  int threads = available_threads();
  ModelOptions model{.values = false};
  Index batch = 1;
  std::string input, weights, bias, a, b;  // NOLINT(readability-isolate-declaration)
  std::string stride = "1";
  std::string pad = "0";
  std::string dilation = "1";
  Index groups = 1;
  bool relu = false;
  bool binary = false;
  std::string mapping = "auto";
};

constexpr auto kModelGroup = "For a model";
constexpr auto kConvGroup = "For conv";
constexpr auto kMatmulGroup = "For matmul";
constexpr auto kKernelGroup = "For conv and matmul";

/// An option of another kind of workload would be ignored in silence.
void refuse_strays(const CLI::App& command, std::string_view kind, std::initializer_list<std::string_view> groups) {
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() > 0 && option->get_group().starts_with("For ") &&
        !std::ranges::contains(groups, option->get_group()))
      fail("{} does not go with {}\n  see `catena sweep --help`", option->get_name(), kind);
  }
}

KernelJob kernel_of(const CLI::App& command, const SweepArguments& arguments) {
  if (arguments.workload == "matmul") {
    refuse_strays(command, "matmul", {kMatmulGroup, kKernelGroup});
    if (arguments.a.empty() || arguments.b.empty()) fail("a sweep of matmul needs --a and --b");
    return matmul_job(TensorSource{"--a", arguments.a}, TensorSource{"--b", arguments.b}, arguments.binary);
  }
  refuse_strays(command, "conv", {kConvGroup, kKernelGroup});
  if (arguments.input.empty() || arguments.weights.empty()) fail("a sweep of conv needs --input and --weights");
  return conv_job(TensorSource{"--input", arguments.input}, TensorSource{"--weights", arguments.weights},
                  TensorSource{"--bias", arguments.bias},
                  {.stride = parse_size2("--stride", arguments.stride),
                   .pad = parse_size2("--pad", arguments.pad),
                   .dilation = parse_size2("--dilation", arguments.dilation),
                   .groups = arguments.groups,
                   .relu = arguments.relu});
}

SweepWorkload workload_of(const CLI::App& command, const SweepArguments& arguments) {
  if (arguments.workload == "conv" || arguments.workload == "matmul") {
    const KernelJob job = kernel_of(command, arguments);
    return {job.title, job.workload, 1, arguments.mapping == "classic" ? Mapping::kClassic : Mapping::kAuto};
  }
  refuse_strays(command, "a model", {kModelGroup});
  return {arguments.workload, simplify(read_model(arguments.workload, arguments.model)), arguments.batch};
}

/// One line that changes on a terminal, and elsewhere a line every few seconds.
Sweep::Progress progress_meter(std::size_t already) {
  using Clock = std::chrono::steady_clock;
  const bool terminal = isatty(STDERR_FILENO) != 0;
  const Clock::time_point start = Clock::now();
  return [=, due = start](std::size_t done, std::size_t points) mutable {
    const Clock::time_point now = Clock::now();
    if (now < due && done < points) return;
    due = now + std::chrono::milliseconds{terminal ? 100 : 2000};
    const double elapsed = std::chrono::duration<double>(now - start).count();
    const double left = elapsed / static_cast<double>(done - already) * static_cast<double>(points - done);
    std::cerr << fmt::format("{}{} of {} machines, {}{}", terminal ? "\r\033[K" : "", grouped(done), grouped(points),
                             done < points ? fmt::format("about {:.0f} s left", left) : "in " + format_seconds(elapsed),
                             terminal && done < points ? "" : "\n");
  };
}

int sweep_command(const CLI::App& command, const SweepArguments& arguments) {
  std::vector<Axis> axes;
  axes.reserve(arguments.vary.size());
  for (const std::string& text : arguments.vary) axes.push_back(parse_axis(text));
  SweepGrid grid{load_machine(arguments.machine, arguments.settings), arguments.settings, std::move(axes)};
  const std::array files{arguments.files.csv, arguments.files.json, arguments.files.layers, arguments.files.report};
  for (const std::filesystem::path& file : files) {
    std::error_code ignored;
    if (equivalent(file, arguments.workload, ignored)) fail("the output would overwrite {}", arguments.workload);
  }
  Sweep sweep{workload_of(command, arguments), std::move(grid), arguments.files};
  const std::vector<Point>& points = sweep.grid().points;
  if (sweep.resumed() > 0) std::cerr << fmt::format("resuming with {} done\n", counted(sweep.resumed(), "machine"));
  sweep.run(arguments.threads, progress_meter(points.size() - sweep.pending().size()));
  sweep.finish();

  if (!std::ranges::contains(files, "-")) std::cout << summary_text(sweep) << std::flush;
  std::size_t failed = 0;
  for (const Point& point : points) {
    if (point.layers) continue;
    ++failed;
    std::cerr << fmt::format("catena: {} failed: {}\n", sweep.grid().label(point), point.error);
  }
  if (failed == points.size()) fail("the workload ran on no machine");
  return failed == 0 ? 0 : 1;
}

void add_kernel_options(CLI::App& command, SweepArguments& arguments) {
  command.option_defaults()->group(kConvGroup);
  command.add_option("--input", arguments.input, "Batch, channels, height, width")->type_name("FILE.npy|SHAPE");
  command.add_option("--weights", arguments.weights, "Filters, channels, height, width")->type_name("FILE.npy|SHAPE");
  command.add_option("--bias", arguments.bias, "One value for each filter")->type_name("FILE.npy|SHAPE");
  command.add_option("--stride", arguments.stride, "The step between outputs")->type_name("N|H,W");
  command.add_option("--pad", arguments.pad, "Zeros on each side")->type_name("N|H,W");
  command.add_option("--dilation", arguments.dilation, "The step between taps")->type_name("N|H,W");
  command.add_option("--groups", arguments.groups, "Groups of channels");
  command.add_flag("--relu", arguments.relu, "Replace negative outputs with zero");
  command.option_defaults()->group(kMatmulGroup);
  command.add_option("--a", arguments.a, "M × K")->type_name("FILE.npy|SHAPE");
  command.add_option("--b", arguments.b, "K × N")->type_name("FILE.npy|SHAPE");
  command.add_flag("--binary", arguments.binary, "Multiply the signs");
  command.option_defaults()->group(kKernelGroup);
  command.add_option("--mapping", arguments.mapping, "How the work is laid on the array")
      ->check(CLI::IsMember{{"auto", "classic"}});
}

}  // namespace

Command add_sweep(CLI::App& app) {
  const auto arguments = std::make_shared<SweepArguments>();
  CLI::App* command = app.add_subcommand("sweep", "Time one workload on many machines");
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
    return command->add_option(name, list, help)->allow_extra_args(false)->take_all();
  };
  command->add_option("workload", arguments->workload, "A model, a list of layers, or the word conv or matmul")
      ->required();
  add_list("--vary", arguments->vary, "A key of the machine, or `machine`, with values or FIRST:LAST:STEP; repeatable")
      ->type_name("KEY=V1,V2,...");
  command->add_option("--machine", arguments->machine, "The preset or TOML file to start from")->type_name("NAME|FILE");
  add_list("--set", arguments->settings, "Change a key of every machine; repeatable")->type_name("KEY=VALUE");
  SweepFiles& files = arguments->files;
  command->add_option("--csv", files.csv, "Write a row for each machine; - is standard output")->type_name("FILE");
  command->add_option("--layers", files.layers, "Write a row for each layer on each machine")->type_name("FILE.csv");
  command->add_option("--json", files.json, "Write all figures as JSON")->type_name("FILE");
  command->add_option("--report", files.report, "Write a page with the Pareto fronts")->type_name("FILE.html");
  command->add_option("--threads", arguments->threads, "Host threads; by default all")->check(CLI::Range{1, 1024});
  command->add_flag("--timing-only")->description("A sweep never computes values");
  command->option_defaults()->group(kModelGroup);
  command->add_option("--batch", arguments->batch, "Images at a time")->check(CLI::Range{1, 1 << 20});
  add_model_options(*command, arguments->model);
  add_kernel_options(*command, *arguments);
  command->footer(
      "A sweep that writes a file resumes where it was stopped, when it is run again.\n"
      "  catena sweep resnet50.csv --vary chips=1,2,4,8 --vary lmm_kib=32,64,128 --csv table.csv --report front.html\n"
      "  catena sweep conv --input 1x18x242x242 --weights 16x18x3x3 --vary machine=imax2,imax2-vu440");
  return {command, [command, arguments] { return sweep_command(*command, *arguments); }};
}

}  // namespace catena

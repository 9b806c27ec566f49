// `catena conv` and `catena matmul`.

#include <CLI/App.hpp>
#include <iostream>

#include "host/cli/checking.hpp"
#include "host/cli/command.hpp"
#include "host/emit/emit_c.hpp"
#include "host/formats/npy.hpp"
#include "host/options/kernel_job.hpp"
#include "host/report/comparison_report.hpp"
#include "host/trace/recording.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"
#include "sim/program/listing.hpp"

namespace catena {
namespace {

struct KernelArguments {
  std::string first;  ///< each a .npy file or a shape
  std::string second;
  std::string bias;
  std::string stride = "1";
  std::string pad = "0";
  std::string dilation = "1";
  Index groups = 1;
  bool relu = false;
  bool binary = false;
  std::string mapping = "auto";
  bool explain = false;
  std::string output;
  std::string emit_c;
  std::uint32_t seed = 1;
  std::vector<std::string> other_machines;
  ComparisonOptions comparison;
  SimulationOptions simulation;
};

/// The tensors of a job, in the order of its Operands.
using Sources = std::array<TensorSource, 3>;

ComparisonOptions resolve_options(const KernelArguments& arguments) {
  const SimulationOptions& simulation = arguments.simulation;
  ComparisonOptions options = resolve(arguments.comparison, simulation, !arguments.output.empty(), arguments.explain);
  options.mapping = arguments.mapping == "classic" ? Mapping::kClassic : Mapping::kAuto;
  for (const std::string& name : arguments.other_machines)
    options.other_machines.push_back(load_machine(name, simulation.settings));
  return options;
}

int run_job(const KernelJob& job, const Sources& sources, const KernelArguments& arguments) {
  const SimulationOptions& simulation = arguments.simulation;
  const Machine machine =
      load_machine(simulation.machine.empty() ? kDefaultMachine : simulation.machine, simulation.settings);
  ComparisonOptions options = resolve_options(arguments);
  const bool stdout_taken = simulation.check_files({arguments.output, arguments.emit_c});
  std::optional<OutputFile> output_file;
  std::optional<OutputFile> json_file;
  if (!arguments.output.empty()) output_file.emplace(arguments.output);
  if (!simulation.json.empty()) json_file.emplace(simulation.json);
  std::optional<OutputFile> c_file;
  if (!arguments.emit_c.empty()) c_file.emplace(arguments.emit_c);
  const std::string c_text =
      c_file ? emit_c(*make_plan(job.workload, machine, options.mapping), job.workload, machine, arguments.seed * 3)
             : "";
  Recording recording{simulation};
  recording.start(Journal::Kind::kKernel, machine);
  options.run.trace = recording.begin_layer(traced_layer(job.workload, job.output_shape));

  std::vector<float> first;
  std::vector<float> second;
  std::vector<float> bias;
  Tensor output{job.output_shape};
  if (options.run.values) {
    first = sources[0].values(arguments.seed * 3);
    second = sources[1].values(arguments.seed * 3 + 1);
    bias = sources[2].values(arguments.seed * 3 + 2);
    output.data = zeroed_floats(count_elements(output.shape, "the output"));
  }
  const Comparison comparison = compare(job.workload, machine, {first, second, bias, output.data}, options);

  if (output_file) write_npy(output_file->stream(), output);
  if (json_file) json_file->stream() << comparison_json(machine, comparison);
  if (c_file) c_file->stream() << c_text;
  if (c_file) c_file->commit();
  if (output_file) output_file->commit();
  if (json_file) json_file->commit();
  std::ostream& remarks = stdout_taken ? std::cerr : std::cout;
  if (simulation.listing) {
    const auto plan = comparison.array ? comparison.array->plan : make_plan(job.workload, machine, options.mapping);
    for (const Plan* stage : plan->stages()) remarks << listing(stage->program()) << '\n';
  }
  if (!stdout_taken && simulation.why.empty()) std::cout << comparison_text(job.title, comparison) << std::flush;
  if (arguments.explain && comparison.array) remarks << explanation_text(*comparison.array) << std::flush;
  NonFinite non_finite;
  non_finite.add(output.data);
  non_finite.warn();
  const int status =
      conclude(comparison.array ? comparison.array->outcome.hazards : HazardLog{}, comparison.disagreements());
  recording.finish(verdict_of(job.title, comparison), remarks);
  return status;
}

int conv_command(const KernelArguments& arguments) {
  const Sources sources{{{"--input", arguments.first}, {"--weights", arguments.second}, {"--bias", arguments.bias}}};
  const ConvShape window{.stride = parse_size2("--stride", arguments.stride),
                         .pad = parse_size2("--pad", arguments.pad),
                         .dilation = parse_size2("--dilation", arguments.dilation),
                         .groups = arguments.groups,
                         .relu = arguments.relu};
  return run_job(conv_job(sources[0], sources[1], sources[2], window), sources, arguments);
}

int matmul_command(const KernelArguments& arguments) {
  const Sources sources{{{"--a", arguments.first}, {"--b", arguments.second}, {}}};
  return run_job(matmul_job(sources[0], sources[1], arguments.binary), sources, arguments);
}

void add_kernel_options(CLI::App& command, KernelArguments& arguments) {
  ComparisonOptions& comparison = arguments.comparison;
  command.add_option("--mapping", arguments.mapping, "How the work is laid on the array")
      ->check(CLI::IsMember{{"auto", "classic"}})
      ->capture_default_str();
  command.add_flag("--explain", arguments.explain, "Describe the plan, its bound and its distance from the roofline");
  command.add_option("--output", arguments.output, "Write the result")->type_name("FILE.npy");
  command.add_option("--emit-c", arguments.emit_c, "Write the mapping as a stand-alone IMAX C program")
      ->type_name("FILE.c");
  add_check_options(command, comparison);
  command.add_option("--seed", arguments.seed, "For the tensors that are given as shapes")->capture_default_str();
  command.add_option("--repeat", comparison.repeats, "Report the median of this many runs' times")
      ->check(CLI::Range{1, 10'000});
  command.add_option("--beside", arguments.other_machines, "Show another machine's time as well")
      ->type_name("NAME|FILE")
      ->take_all();
  arguments.simulation.add_to(command);
}

}  // namespace

Command add_conv(CLI::App& app) {
  const auto given = std::make_shared<KernelArguments>();
  KernelArguments& arguments = *given;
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
  return {conv, [given] { return conv_command(*given); }};
}

Command add_matmul(CLI::App& app) {
  const auto given = std::make_shared<KernelArguments>();
  KernelArguments& arguments = *given;
  CLI::App* matmul = app.add_subcommand("matmul", "Multiply two matrices");
  matmul->add_option("--a", arguments.first, "M × K")->type_name("FILE.npy|SHAPE")->required();
  matmul->add_option("--b", arguments.second, "K × N")->type_name("FILE.npy|SHAPE")->required();
  matmul->add_flag("--binary", arguments.binary, "Multiply the signs, with zero as +1");
  add_kernel_options(*matmul, arguments);
  matmul->footer("A shape stands for seeded random values:\n  catena matmul --a 480x480 --b b.npy --output c.npy");
  return {matmul, [given] { return matmul_command(*given); }};
}

}  // namespace catena

#include "host/cli/kernel_commands.hpp"

#include <iostream>
#include <thread>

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

/// The tensors of a job, in the order of its Operands.
using Sources = std::array<TensorSource, 3>;

ComparisonOptions resolve_options(const KernelArguments& arguments) {
  const SimulationOptions& simulation = arguments.simulation;
  ComparisonOptions options = arguments.comparison;
  if (std::erase(options.checks, "none") > 0 && !options.checks.empty())
    fail("--check takes none or a list of backends, not both");
  const bool simulated = options.backend == "cgra" || std::ranges::count(options.checks, "cgra") > 0;
  if (simulation.timing_only && (options.backend != "cgra" || !arguments.output.empty())) {
    fail("--timing-only computes no values, so it goes with neither --output nor another --backend");
  }
  options.mapping = arguments.mapping == "classic" ? Mapping::kClassic : Mapping::kAuto;
  if (!simulated && arguments.explain) fail("--explain needs the array: add --check cgra, or use --backend cgra");
  if (!simulated && simulation.records())
    fail("--trace, --report and why need the array: add --check cgra, or use --backend cgra");
  const auto all_threads = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
  options.run = {.values = !simulation.timing_only,
                 .threads = simulation.threads > 0 ? simulation.threads : all_threads,
                 .engine = simulation.engine_kind()};
  for (const std::string& name : arguments.other_machines)
    options.other_machines.push_back(load_machine(name, simulation.settings));
  return options;
}

int verdict(const Comparison& comparison) {
  bool failed = false;
  if (comparison.array) {
    for (const Hazard& hazard : comparison.array->outcome.hazards.entries()) std::cerr << hazard.describe();
    failed = comparison.array->outcome.hazards.failed();
  }
  for (const std::string& line : comparison.disagreements()) {
    std::cerr << "catena: " << line << '\n';
    failed = true;
  }
  return failed ? 1 : 0;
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
    output.data.resize(count_elements(output.shape, "the output"));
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
  const int status = verdict(comparison);
  recording.finish(verdict_of(job.title, comparison), remarks);
  return status;
}

}  // namespace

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

}  // namespace catena

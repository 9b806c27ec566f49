#include "host/cli/kernel_commands.hpp"

#include <iostream>
#include <thread>

#include "host/emit/emit_c.hpp"
#include "host/formats/npy.hpp"
#include "host/report/comparison_report.hpp"
#include "host/trace/recording.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"
#include "sim/program/listing.hpp"

namespace catena {
namespace {

/// A tensor named on the command line. Its values are read only once every shape has been checked.
class Source {
 public:
  Source(std::string option, std::string text) : option_{std::move(option)}, text_{std::move(text)} {
    if (text_.empty()) return;
    std::error_code ignored;
    if (std::filesystem::exists(text_, ignored)) {
      shape = read_npy(text_, false).shape;
    } else if (const auto sizes = parse_dimensions(text_)) {
      shape = *sizes;
      random_ = true;
    } else {
      fail("{} {}: there is no such file, and it is not a shape such as 1x18x242x242", option_, text_);
    }
  }

  [[nodiscard]] std::string name() const {
    return random_ ? fmt::format("{} {}", option_, text_) : fmt::format("{} {} ({})", option_, text_, describe(shape));
  }
  [[nodiscard]] std::vector<float> values(std::uint32_t seed) const {
    if (text_.empty()) return {};
    return (random_ ? random_tensor(shape, seed) : read_npy(text_)).data;
  }

  Dimensions shape;

 private:
  std::string option_;
  std::string text_;
  bool random_ = false;
};

struct Job {
  Workload workload;
  std::string title;
  Dimensions output_shape;
  const Source& first;
  const Source& second;
  const Source& bias;
};

Size2 parse_size2(std::string_view option, const std::string& text) {
  const auto sizes = parse_dimensions(text);
  if (!sizes || sizes->size() > 2) fail("{} takes a whole number or HEIGHT,WIDTH, not '{}'", option, text);
  return {sizes->front(), sizes->back()};
}

/// Leading axes of size 1 may be left out.
Dimensions four_axes(const Source& source, std::string_view axes) {
  if (source.shape.size() < 2 || source.shape.size() > 4) fail("{}: expected the axes {}", source.name(), axes);
  Dimensions shape(4 - source.shape.size(), 1);
  shape.insert(shape.end(), source.shape.begin(), source.shape.end());
  return shape;
}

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

int run_job(const Job& job, const KernelArguments& arguments) {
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
    first = job.first.values(arguments.seed * 3);
    second = job.second.values(arguments.seed * 3 + 1);
    bias = job.bias.values(arguments.seed * 3 + 2);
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
  const Source input{"--input", arguments.first};
  const Source weights{"--weights", arguments.second};
  const Source bias{"--bias", arguments.bias};
  const Dimensions x = four_axes(input, "batch, channels, height, width");
  const Dimensions w = four_axes(weights, "filters, channels, height, width");
  const ConvShape shape{.batch = x[0],
                        .channels = x[1],
                        .image = {x[2], x[3]},
                        .filters = w[0],
                        .kernel = {w[2], w[3]},
                        .stride = parse_size2("--stride", arguments.stride),
                        .pad = parse_size2("--pad", arguments.pad),
                        .dilation = parse_size2("--dilation", arguments.dilation),
                        .groups = arguments.groups,
                        .bias = !arguments.bias.empty(),
                        .relu = arguments.relu};
  if (shape.channels % shape.groups == 0 && w[1] != shape.channels / shape.groups) {
    fail(
        "{} has {} channels{}, but {} expects {}\n  the input's axes are batch, channels, height, width, and the "
        "weights' are filters, channels, height, width",
        input.name(), shape.channels / shape.groups, shape.groups > 1 ? " in each group" : "", weights.name(), w[1]);
  }
  try {
    validate(shape);
  } catch (const Error& error) {
    fail("{} with {}: {}", input.name(), weights.name(), error.what());
  }
  if (shape.bias && (count_elements(bias.shape, "the bias") != shape.filters ||
                     (shape.filters > 1 && std::ranges::count(bias.shape, shape.filters) != 1))) {
    fail("{}: expected one value for each of the {} filters", bias.name(), shape.filters);
  }
  const Dimensions y{shape.batch, shape.filters, shape.output().height, shape.output().width};
  return run_job(
      {shape, fmt::format("conv {} * {} → {}", describe(x), describe(w), describe(y)), y, input, weights, bias},
      arguments);
}

int matmul_command(const KernelArguments& arguments) {
  const Source a{"--a", arguments.first};
  const Source b{"--b", arguments.second};
  for (const Source* matrix : {&a, &b}) {
    if (matrix->shape.empty() || matrix->shape.size() > 2) fail("{}: expected a matrix or a vector", matrix->name());
  }
  if (a.shape.back() != b.shape.front()) {
    fail("{} has {} columns, but {} has {} rows", a.name(), a.shape.back(), b.name(), b.shape.front());
  }
  // As in NumPy, a vector's missing axis is missing from the product too.
  const MatmulShape shape{a.shape.size() == 2 ? a.shape[0] : 1, a.shape.back(), b.shape.size() == 2 ? b.shape[1] : 1,
                          arguments.binary};
  try {
    validate(shape);
  } catch (const Error& error) {
    fail("{} with {}: {}", a.name(), b.name(), error.what());
  }
  Dimensions c{a.shape.begin(), a.shape.end() - 1};
  c.insert(c.end(), b.shape.begin() + 1, b.shape.end());
  const std::string title = fmt::format("{}matmul {} * {} → {}", shape.binary ? "binary " : "", describe(a.shape),
                                        describe(b.shape), describe(c));
  return run_job({shape, title, c, a, b, Source{"", ""}}, arguments);
}

}  // namespace catena

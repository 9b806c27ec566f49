// `catena run`

#include <CLI/App.hpp>
#include <iostream>

#include "host/cli/checking.hpp"
#include "host/cli/command.hpp"
#include "host/cli/progress.hpp"
#include "host/formats/input_file.hpp"
#include "host/formats/npy.hpp"
#include "host/formats/pictures.hpp"
#include "host/graph/simplify.hpp"
#include "host/models/model.hpp"
#include "host/network/network.hpp"
#include "host/network/network_report.hpp"
#include "sim/machine/machine_file.hpp"
#include "sim/program/listing.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

struct RunArguments {
  std::string model;
  std::vector<fs::path> input;
  std::string labels;
  std::string output;
  std::string scale;
  std::string resize;
  std::string crop;
  bool explain = false;
  NetworkJob job;
  FeedOptions feed;
  ModelOptions reading;
  ComparisonOptions comparison;
  SimulationOptions simulation;
};

/// A number, or a fraction such as 1/255.
double parse_scale(const std::string& text) {
  const std::size_t slash = text.find('/');
  double above = 0;
  double below = 1;
  if (!CLI::detail::lexical_cast(text.substr(0, slash), above) ||
      (slash != std::string::npos && !CLI::detail::lexical_cast(text.substr(slash + 1), below)) ||
      !std::isfinite(above / below))
    fail("--scale takes a number or a fraction such as 1/255, not '{}'", text);
  return above / below;
}

Dimensions parse_sides(std::string_view option, const std::string& text) {
  if (text.empty()) return {};
  const auto sizes = parse_dimensions(text);
  if (!sizes || sizes->size() > 2) fail("{} takes a whole number or HEIGHT,WIDTH, not '{}'", option, text);
  return *sizes;
}

std::optional<Samples> open_data(const RunArguments& arguments, int channels) {
  if (arguments.input.empty()) return {};
  const fs::path& first = arguments.input[0];
  const auto sizes = fs::exists(first) ? std::nullopt : parse_dimensions(first.string());
  const std::string start =
      sizes || fs::is_directory(first) ? "" : about(first.string(), [&] { return read_bytes(first, 8); });
  if (fs::is_directory(first) || looks_like_picture(start)) {
    return open_pictures(arguments.input,
                         {parse_sides("--resize", arguments.resize), parse_sides("--crop", arguments.crop), channels});
  }
  if (!sizes && !looks_like_array(start)) {
    fail("{}: it is not an IDX, .npy, PNG or JPEG file{}", first.string(),
         start.starts_with("PK") ? ", but a ZIP archive\n  save the images alone with numpy.save" : "");
  }
  if (arguments.input.size() > 1) fail("--input takes one array, or any number of pictures");
  if (!arguments.resize.empty() || !arguments.crop.empty()) fail("--resize and --crop are for PNG and JPEG pictures");
  return sizes ? random_samples(*sizes, arguments.job.seed) : open_array(first);
}

/// The data may settle sizes of the model, and the model whether pictures are read in colour.
std::pair<Graph, std::optional<Samples>> open_model(const RunArguments& arguments) {
  std::optional<Samples> data = open_data(arguments, 0);
  ModelOptions reading = arguments.reading;
  reading.values = !arguments.simulation.timing_only;
  if (data) reading.input = data->shape;
  const Graph read = read_model(arguments.model, reading);
  Graph graph = about(arguments.model, [&] { return simplify(read); });
  if (data && data->pictures) {
    if (const int channels = picture_channels(graph); channels != 0 && channels != data->shape[3]) {
      data = open_data(arguments, channels);
      data->name += channels == 1 ? " in grey" : " in colour";
    }
  }
  return {std::move(graph), std::move(data)};
}

void show_plans(const RunArguments& arguments, const NetworkResult& result, std::ostream& out) {
  for (const LayerResult& layer : result.layers) {
    if (!layer.plan || !(arguments.explain || arguments.simulation.listing)) continue;
    out << fmt::format("\n{} ({})", printable(layer.name), layer.op);
    if (arguments.explain) out << explanation_text(result, layer);
    if (!arguments.simulation.listing) continue;
    for (const Plan* stage : layer.plan->stages()) out << '\n' << listing(stage->program());
  }
}

int run_command(RunArguments arguments) {
  const SimulationOptions& simulation = arguments.simulation;
  const Machine machine =
      load_machine(simulation.machine.empty() ? kDefaultMachine : simulation.machine, simulation.settings);
  const ComparisonOptions options =
      resolve(arguments.comparison, simulation, !arguments.output.empty(), arguments.explain);
  if (simulation.timing_only && !arguments.labels.empty())
    fail("--timing-only computes no values, so it gives no accuracy");
  if (!arguments.scale.empty()) arguments.feed.scale = parse_scale(arguments.scale);
  const bool stdout_taken = simulation.check_files({arguments.output});
  std::optional<OutputFile> output_file;
  std::optional<OutputFile> json_file;
  if (!arguments.output.empty()) output_file.emplace(arguments.output);
  if (!simulation.json.empty()) json_file.emplace(simulation.json);
  Recording recording{simulation};

  auto [graph, data] = open_model(arguments);
  Network network = about(arguments.model, [&] { return Network{std::move(graph), machine}; });
  NetworkJob& job = arguments.job;
  std::optional<Feed> feed;
  std::optional<Samples> labels;
  if (data) job.feed = &feed.emplace(network.graph(), std::move(*data), arguments.feed);
  if (!arguments.labels.empty()) job.labels = &labels.emplace(open_labels(arguments.labels));
  NonFinite non_finite;
  job.output = [&, started = false](std::span<const float> values) mutable {
    non_finite.add(values);
    if (!output_file) return;
    if (!std::exchange(started, true)) write_npy_header(output_file->stream(), network.output_shape(job));
    write_npy_values(output_file->stream(), values);
    output_file->check();
  };
  ProgressBar bar{"images"};
  job.progress = [&](Index done, Index images) { bar.show(done, images); };
  if (simulation.records()) job.recording = &recording;
  const NetworkResult result = network.run(job, options);
  bar.clear();

  if (json_file) json_file->stream() << network_json(result, job.feed);
  if (output_file) output_file->commit();
  if (json_file) json_file->commit();
  std::ostream& remarks = stdout_taken ? std::cerr : std::cout;
  if (!stdout_taken && simulation.why.empty()) {
    std::cout << network_text(arguments.model, result, job.feed);
  } else if (feed) {
    std::cerr << "input: " << printable(feed->describe()) << '\n';
  }
  show_plans(arguments, result, remarks);
  remarks.flush();
  if (const std::string advice = feed ? accuracy_advice(result, *feed) : ""; !advice.empty())
    std::cerr << "catena: warning: " << advice << '\n';
  non_finite.warn();
  const int status = conclude(result.hazards, result.disagreements());
  recording.finish(verdict_of(arguments.model, result), remarks);
  return status;
}

void add_data_options(CLI::App& run, RunArguments& arguments) {
  const auto count = CLI::Range{Index{1}, kMostElements}.description("");
  CLI::Option* const input =
      run.add_option("--input", arguments.input, "An IDX or .npy file, pictures, a folder of them, or a shape")
          ->type_name("IMAGES")
          ->take_all();
  run.add_option("--labels", arguments.labels, "The images' classes, as IDX, .npy or text")
      ->type_name("FILE")
      ->needs(input);
  run.add_option("--scale", arguments.scale, "Feed (x × scale − mean) / std; by default 1/255 for 8-bit images")
      ->type_name("K")
      ->needs(input);
  for (const auto& [name, values] : {std::pair{"--mean", &arguments.feed.mean}, {"--std", &arguments.feed.std}}) {
    run.add_option(name, *values, "One value, or one for each channel")
        ->type_name("X[,X...]")
        ->delimiter(',')
        ->take_all()
        ->check(CLI::Range{-1e30, 1e30}.description(""))
        ->needs(input);
  }
  run.add_option("--layout", arguments.feed.layout, "Where the data has its channels, if the shapes do not prove it")
      ->transform(CLI::IsMember{{"nchw", "nhwc"}, CLI::ignore_case})
      ->needs(input);
  run.add_option("--resize", arguments.resize, "Scale pictures to this shorter side, or size")
      ->type_name("N|H,W")
      ->needs(input);
  run.add_option("--crop", arguments.crop, "Then keep this much of their centre")->type_name("N|H,W")->needs(input);
  run.add_flag("--bgr", arguments.feed.bgr, "Reverse the colours, before --mean and --std")->needs(input);
  run.add_option("--limit", arguments.feed.limit, "Run only the first N images")
      ->type_name("N")
      ->check(count)
      ->needs(input);
  run.add_option("--batch", arguments.job.batch, "Images at a time")->type_name("N")->check(count);
  run.add_option("--seed", arguments.job.seed, "For random input")->capture_default_str();
}

}  // namespace

Command add_run(CLI::App& app) {
  const auto arguments = std::make_shared<RunArguments>();
  CLI::App& run = *app.add_subcommand("run", "Run a trained network, or a list of layers");
  run.add_option("model", arguments->model, "ONNX, Keras, Chainer, Paddle, a folder of .npy files, or a CSV list")
      ->type_name("MODEL")
      ->required();
  add_data_options(run, *arguments);
  add_model_options(run, arguments->reading);
  run.add_option("--output", arguments->output, "Write the outputs")->type_name("FILE.npy");
  run.add_flag("--explain", arguments->explain, "Describe each layer's plan");
  add_check_options(run, arguments->comparison);
  arguments->simulation.add_to(run);
  run.footer(
      "  catena run mnist.onnx --input t10k-images-idx3-ubyte.gz --labels t10k-labels-idx1-ubyte.gz\n"
      "  catena run resnet18.onnx --input cat.jpg --resize 256 --crop 224 --mean .485,.456,.406 --std .229,.224,.225\n"
      "  catena run resnet18.onnx --batch 8 --set chips=4 --timing-only");
  return {&run, [arguments] { return run_command(*arguments); }};
}

}  // namespace catena

// catena inspect: what a file holds.

#include <CLI/App.hpp>
#include <cmath>
#include <iostream>

#include "host/cc/driver/compiler.hpp"
#include "host/cli/command.hpp"
#include "host/formats/input_file.hpp"
#include "host/formats/pictures.hpp"
#include "host/models/model_file.hpp"
#include "host/models/toml/architecture.hpp"
#include "host/report/table.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSniffed = 1 << 20;

struct InspectArguments {
  fs::path file;
  fs::path folder;
  std::string input;
  ModelOptions model;
  std::vector<std::string> compiler_options;
};

std::string title(const fs::path& file, std::string_view kind) {
  return printable(fmt::format("{}: {}", file.string(), kind));
}

std::vector<Weights> weights_of(const Node& node) {
  if (const auto* conv = node.as<op::Conv>()) return {conv->weights, conv->bias};
  if (const auto* linear = node.as<op::Linear>()) return {linear->weights, linear->bias};
  if (const auto* scale = node.as<op::ScaleShift>()) return {scale->scale, scale->shift};
  if (const auto* constant = node.as<op::Constant>()) return {constant->value};
  return {};
}

void print_layers(const Graph& graph) {
  Table table{"llllrl"};
  table.add({"layer", "op", "output", "weights", "multiply-adds", "from"});
  std::uint64_t parameters = 0;
  std::uint64_t macs = 0;
  for (NodeId id = 0; id < graph.nodes().size(); ++id) {
    const Node& node = graph[id];
    const std::vector<Weights> weights = weights_of(node);
    for (const Weights& tensor : weights) parameters += tensor ? count_elements(tensor->shape, "the weights") : 0;
    macs += graph.macs(id);
    std::vector<std::string> from;
    if (node.inputs != std::vector{id - 1}) {
      for (const NodeId input : node.inputs) from.push_back(printable(graph[input].name));
    }
    table.add({printable(node.name), name_of(node.operation), describe(node.shape),
               weights.empty() ? "" : describe(weights[0]->shape), graph.macs(id) > 0 ? grouped(graph.macs(id)) : "",
               fmt::to_string(fmt::join(from, ", "))});
  }
  std::cout << fmt::format("{}\n{} weights, {} multiply-adds\n", table.text(), grouped(parameters), grouped(macs));
}

/// All of it is TOML, so that it can be redirected to a file.
void print_draft(const InspectArguments& arguments, const WeightFile& weights) {
  Table table{"llll"};
  table.add({"#", "layer", "tensor", "shape"});
  for (const StoredLayer& layer : weights.layers) {
    for (const StoredTensor& tensor : layer.tensors)
      table.add({"#", printable(layer.name), printable(tensor.name), describe(tensor.value->shape)});
  }
  const std::string draft = draft_architecture(weights, arguments.model.conventions);
  std::cout << fmt::format("# {}\n#\n{}\n{}", title(arguments.file, weights.format), table.text(), draft);
}

void inspect_model(InspectArguments arguments) {
  if (!arguments.input.empty()) {
    const std::optional<Dimensions> shape = parse_dimensions(arguments.input);
    if (!shape) fail("--input takes a shape here, such as 1x3x224x224, and not '{}'", arguments.input);
    arguments.model.input = *shape;
  }
  arguments.model.values = !arguments.folder.empty();
  const ModelFile model{arguments.file, arguments.model};
  if (!arguments.folder.empty()) {
    const std::size_t tensors = export_model(model.graph(), arguments.folder);
    std::cout << fmt::format("{}: {} and {}\n", arguments.folder.string(), counted(tensors, "tensor"),
                             kOwnArchitecture);
  } else if (const WeightFile* weights = model.unconnected_weights()) {
    print_draft(arguments, *weights);
  } else {
    const Graph graph = model.graph();
    std::cout << title(arguments.file, model.format()) << "\n\n";
    print_layers(graph);
  }
}

/// "<f4" is "float32".
std::string type_in_words(std::string_view type) {
  const std::map<char, std::string_view> kinds{{'f', "float"}, {'i', "int"}, {'u', "uint"}};
  const char kind = type[type.size() - 2];
  return kind == 'b' ? "bool" : fmt::format("{}{}", kinds.at(kind), 8 * (type.back() - '0'));
}

void inspect_samples(const Samples& samples) {
  float least = INFINITY;
  float most = -INFINITY;
  double sum = 0;
  Index numbers = 0;
  const Index count = count_elements(samples.shape, "its array");
  std::vector<float> values;
  for (Index done = 0; done < count; done += std::ssize(values)) {
    values.resize(std::min<Index>(count - done, 1 << 16));
    samples.read(values);
    for (const float value : values) {
      if (std::isnan(value)) continue;
      least = std::min(least, value);
      most = std::max(most, value);
      sum += value;
      ++numbers;
    }
  }
  Table table{"ll"};
  table.add({"shape", describe(samples.shape) + (samples.pictures ? " (picture, height, width, channel)" : "")});
  table.add({"type", type_in_words(samples.type)});
  if (numbers > 0) {
    table.add({"range", fmt::format("{:g} to {:g}", least, most)});
    table.add({"mean", fmt::format("{:g}", sum / static_cast<double>(numbers))});
  }
  if (numbers < count) table.add({"NaN", grouped(count - numbers)});
  std::cout << title(samples.name, samples.pictures ? "a picture" : "an array") << "\n\n" << table.text();
}

bool is_source(const fs::path& file, std::string_view start) {
  return !start.contains('\0') && (file.extension() == ".c" || start.contains("//EMAX"));
}

int inspect(const InspectArguments& arguments) {
  std::error_code ignored;
  const bool may_be_other = arguments.folder.empty() && fs::is_regular_file(arguments.file, ignored);
  const std::string start =
      may_be_other ? about(arguments.file.string(), [&] { return read_bytes(arguments.file, kSniffed); }) : "";
  if (looks_like_array(start)) {
    inspect_samples(open_array(arguments.file));
  } else if (looks_like_picture(start)) {
    inspect_samples(open_pictures({arguments.file}));
  } else if (may_be_other && is_source(arguments.file, start)) {
    std::cout << cc::describe_source(arguments.file, arguments.compiler_options);
  } else {
    inspect_model(arguments);
  }
  return 0;
}

}  // namespace

Command add_inspect(CLI::App& app) {
  const auto arguments = std::make_shared<InspectArguments>();
  CLI::App* command = app.add_subcommand("inspect", "Show what a model, an array, a picture or an IMAX source holds");
  command->add_option("file", arguments->file, "A file, or a folder of .npy weights")->type_name("FILE")->required();
  command->add_option("--export", arguments->folder, "Write the model as .npy files and an architecture file")
      ->type_name("DIR");
  command->add_option("--input", arguments->input, "For a model that leaves sizes open")->type_name("SHAPE");
  add_model_options(*command, arguments->model);
  for (const std::string option : {"-D", "-I"}) {
    const auto pass_on = [arguments, option](const std::vector<std::string>& values) {
      for (const std::string& value : values) arguments->compiler_options.push_back(option + value);
    };
    command->add_option_function<std::vector<std::string>>(option, pass_on, "For a C source, as in cc")
        ->type_name(option == "-D" ? "NAME[=VALUE]" : "DIR")
        ->allow_extra_args(false)
        ->take_all();
  }
  command->footer("For weights alone, it drafts the file that --arch takes:\n  catena inspect model.npz > arch.toml");
  return {command, [arguments] { return inspect(*arguments); }};
}

}  // namespace catena

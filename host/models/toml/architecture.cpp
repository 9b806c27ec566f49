#include "host/models/toml/architecture.hpp"

#include <algorithm>

#include "host/formats/input_file.hpp"
#include "host/models/toml/layers.hpp"
#include "host/models/toml/words.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

toml::table parse(std::string_view text, const std::string& name) {
  need_few_dots(text, name);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail("{}:{}: it is not valid TOML: {}", name, error.source().begin.line, error.description());
  }
}

/// "Max-Pool" is "max_pool".
std::string op_of(Entry& entry) {
  std::string op = entry.text("op");
  for (char& letter : op)
    letter = letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return op;
}

class Architecture {
 public:
  Architecture(const toml::table& table, std::string name, Conventions conventions)
      : name_{std::move(name)}, conventions_{std::move(conventions)} {
    about(name_, [&] { read_top(table); });
    std::set<std::string> unknown;
    for (const toml::node& layer : *layers_) {
      about(place_of(layer), [&] {
        if (!layer.is_table()) fail(R"(a layer should be a table, such as {{ op = "relu" }})");
        Entry entry{*layer.as_table()};
        if (!toml_operators().contains(op_of(entry))) unknown.insert(fmt::format("'{}'", entry.text("op")));
      });
    }
    if (unknown.empty()) return;
    std::vector<std::string_view> known;
    for (const auto& [op, meaning] : toml_operators()) known.push_back(op);
    fail("{}: Catena has no op {}\n  it has {}", name_, fmt::join(unknown, ", "), fmt::join(known, ", "));
  }

  [[nodiscard]] const Conventions& conventions() const { return conventions_; }

  void build(Graph& graph, const WeightFile& file, const Reading& reading) const {
    NodeId previous = about(name_, [&] { return graph.add(std::string{kInputName}, op::Input{input_}); });
    std::map<std::string, NodeId> outputs{{std::string{kInputName}, previous}};
    std::set<const StoredLayer*> used;
    std::map<std::string, int> counts;
    for (const toml::node& node : *layers_) {
      about(place_of(node), [&] {
        Entry entry{*node.as_table()};
        const std::string op = op_of(entry);
        const std::string unnamed = (*node.as_table())["weights"].value_or(fmt::format("{}_{}", op, ++counts[op]));
        TomlLayer layer{entry, entry.text("name", unnamed), {}, previous, graph, file, reading, used};
        for (const std::string& from : entry.texts("from")) {
          if (!outputs.contains(from)) fail("`from` names '{}', but no layer before this one has that name", from);
          layer.inputs.push_back(outputs.at(from));
        }
        if (layer.inputs.empty()) layer.inputs = {previous};
        previous = toml_operators().at(op)(layer);
        entry.refuse_other_keys();
        if (!outputs.insert_or_assign(layer.name, previous).second && entry.find("name") != nullptr)
          fail("an earlier layer has the name '{}' too", layer.name);
      });
    }
    graph.set_output(previous);
    about(name_, [&] {
      file.need_all_used(used);
      need_no_loose_end(graph);
    });
  }

 private:
  void read_top(const toml::table& table) {
    Entry top{table};
    const toml::node* layers = top.find("layers");
    if (conventions_.axes.empty()) conventions_.axes = top.text("axes", "");
    if (conventions_.flatten.empty()) conventions_.flatten = top.text("flatten", "");
    if (top.find("theano") != nullptr && !conventions_.theano) conventions_.theano = top.flag("theano", false);
    for (const std::string_view key : {"axes", "flatten", "input", "full_input"}) top.find(key);
    top.refuse_other_keys();
    layers_ = layers != nullptr ? layers->as_array() : nullptr;
    if (layers_ == nullptr) fail("it needs the key `layers`, with a list\n  `catena inspect` drafts such a file");
    input_ = read_shape(top, "input", "full_input", 1);
  }

  /// A branch that nothing joins is a forgotten `from`.
  static void need_no_loose_end(const Graph& graph) {
    std::set<NodeId> taken{graph.output()};
    for (const Node& node : graph.nodes()) taken.insert(node.inputs.begin(), node.inputs.end());
    for (NodeId id = 0; id < graph.nodes().size(); ++id) {
      if (!taken.contains(id)) fail("no layer takes the output of '{}'\n  name it in a later `from`", graph[id].name);
    }
  }

  [[nodiscard]] std::string place_of(const toml::node& node) const {
    return fmt::format("{}:{}", name_, node.source().begin.line);
  }

  std::string name_;
  Conventions conventions_;
  Dimensions input_;
  const toml::array* layers_ = nullptr;
};

}  // namespace

Graph read_architecture(std::string_view text, const std::string& name, const WeightFile& weights,
                        const Conventions& conventions) {
  const toml::table table = parse(text, name);
  const Architecture architecture{table, name, conventions};
  return settle(readings_of(weights, architecture.conventions()),
                [&](Graph& graph, const Reading& reading) { architecture.build(graph, weights, reading); });
}

}  // namespace catena

// A graph as a folder of .npy files and an architecture file.

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>

#include "host/formats/npy.hpp"
#include "host/models/toml/architecture.hpp"
#include "host/models/toml/words.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestName = 100;

std::string list(std::span<const Index> numbers) { return fmt::format("[{}]", fmt::join(numbers, ", ")); }

std::string size_key(std::string_view key, Size2 size, std::optional<Size2> usual) {
  if (size == usual) return "";
  if (size.height == size.width) return fmt::format(", {} = {}", key, size.height);
  return fmt::format(", {} = [{}, {}]", key, size.height, size.width);
}

std::string window_keys(const op::Window& window, Size2 usual_stride) {
  const std::array sides{window.pad.height, window.pad.width, window.pad_end.height, window.pad_end.width};
  return size_key("stride", window.stride, usual_stride) +
         (window.pad == window.pad_end ? size_key("pad", window.pad, Size2{0, 0}) : ", pad = " + list(sides)) +
         size_key("dilation", window.dilation, Size2{});
}

/// Without the batch axis where it is `batch`.
std::string shape_key(std::string_view key, const Dimensions& shape, Index batch) {
  if (!shape.empty() && shape[0] == batch) return fmt::format("{} = {}", key, list(std::span{shape}.subspan(1)));
  return fmt::format("full_{} = {}", key, list(shape));
}

/// A folder that is removed unless it is committed.
class Draft {
 public:
  explicit Draft(const fs::path& folder) : name_{folder} {
    target_ = fs::weakly_canonical(fs::absolute(folder) / "", error_).parent_path();
    if (fs::exists(target_)) {
      if (!fs::is_directory(target_) || !fs::is_empty(target_))
        fail("{} is there already\n  export to a new or an empty folder", name_.string());
    }
    path_ = target_.parent_path() / fmt::format(".{}.{}.part", target_.filename().string(), getpid());
    fs::create_directories(path_, error_);
    check();
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { fs::remove_all(path_, error_); }

  void write(std::string_view name, const std::function<void(std::ostream&)>& content) {
    std::ofstream out{path_ / name, std::ios::binary};
    content(out);
    out.close();
    if (!out) error_ = {errno, std::generic_category()};
    check();
  }

  void commit() {
    fs::rename(path_, target_, error_);
    check();
  }

 private:
  void check() const {
    if (error_) fail("cannot write {}: {}", name_.string(), error_.message());
  }

  fs::path name_;
  fs::path target_;
  fs::path path_;
  std::error_code error_;
};

/// Gives the keys that belong to one node's operator, and saves its tensors.
class Writer {
 public:
  Writer(const Graph& graph, const Node& node, std::string name, std::map<std::string, Weights>& files)
      : graph_{graph}, node_{node}, name_{std::move(name)}, files_{files} {}

  std::string operator()(const op::Constant& constant) { return save(constant.value, nullptr); }
  std::string operator()(const op::ScaleShift& scale) { return save(scale.scale, scale.shift); }

  std::string operator()(const op::Conv& conv) {
    return save(conv.weights, conv.bias) + window_keys(conv.window, {}) +
           (conv.groups == 1 ? "" : fmt::format(", groups = {}", conv.groups));
  }

  std::string operator()(const op::Linear& linear) {
    return save(share(transposed(*linear.weights, {1, 0})), linear.bias) +
           (node_.shape.size() == 2 ? "" : ", flatten = false");
  }

  std::string operator()(const op::Pool& pool) {
    return size_key("size", pool.size, {}) + window_keys(pool.window, pool.size) +
           fmt::format(", ceil = {}", pool.ceil) +
           (pool.kind == PoolShape::Kind::kMax ? "" : fmt::format(", count_pad = {}", pool.counts_padding));
  }

  std::string operator()(const op::Activation& activation) {
    const auto [first, second] = activation_keys(activation.kind);
    return (first.empty() ? "" : fmt::format(", {} = {}", first, number(activation.a))) +
           (second.empty() ? "" : fmt::format(", {} = {}", second, number(activation.b)));
  }

  std::string operator()(const op::Pad& pad) {
    return fmt::format(R"(, before = {}, after = {}, mode = "{}", value = {})", list(pad.before), list(pad.after),
                       kPadModes.at(static_cast<std::size_t>(pad.mode)), number(pad.value));
  }

  std::string operator()(const op::Reshape& /*reshape*/) {
    const Dimensions& input = graph_[node_.inputs[0]].shape;
    return ", " + shape_key("shape", node_.shape, input.empty() ? 1 : input[0]);
  }

  std::string operator()(const op::Softmax& softmax) { return fmt::format(", axis = {}", softmax.axis); }
  std::string operator()(const op::Concat& concat) { return fmt::format(", axis = {}", concat.axis); }
  std::string operator()(const op::Transpose& transpose) { return ", axes = " + list(transpose.axes); }
  std::string operator()(const auto& /*without_keys*/) { return ""; }

 private:
  /// With an exponent, since toml++ takes no whole number above 2^53 for a float.
  static std::string number(float value) {
    return std::abs(value) < 1e9F ? fmt::format("{}", value) : fmt::format("{:.8e}", value);
  }

  std::string save(const Weights& weights, const Weights& bias) {
    files_[name_ + "_weight.npy"] = weights;
    if (bias) files_[name_ + "_bias.npy"] = bias;
    return fmt::format(R"(, weights = "{}")", name_);
  }

  const Graph& graph_;
  const Node& node_;
  std::string name_;
  std::map<std::string, Weights>& files_;
};

/// Only letters, digits and underscores, and unlike any that is `taken` even where letter case does not count.
std::string safe_name(std::string name, NodeId id, std::set<std::string>& taken) {
  std::ranges::replace_if(name, [](unsigned char letter) { return letter >= 0x80 || std::isalnum(letter) == 0; }, '_');
  name = name.substr(std::min(name.find_first_not_of('_'), name.size()), kLongestName);
  for (;; name += fmt::format("_{}", id)) {
    std::string lower = name;
    for (char& letter : lower) letter = static_cast<char>(std::tolower(letter));
    if (!name.empty() && taken.insert(lower).second) return name;
  }
}

std::string architecture_of(const Graph& graph, std::map<std::string, Weights>& files) {
  if (graph.inputs().size() != 1) fail("it is not one network with one input, so it cannot be exported");
  std::set<NodeId> needed{graph.output()};
  for (NodeId id = graph.output(); id > 0; --id) {
    if (needed.contains(id)) needed.insert(graph[id].inputs.begin(), graph[id].inputs.end());
  }
  NodeId previous = graph.inputs()[0];
  std::string text = fmt::format(
      "# The weights are float32: filters [out, in, height, width], matrices [out, in].\n"
      "axes = \"chainer\"\n{}\nlayers = [\n",
      shape_key("input", graph[previous].shape, 1));
  std::map<NodeId, std::string> names{{previous, std::string{kInputName}}};
  std::set<std::string> taken{std::string{kInputName}};
  needed.erase(previous);
  for (const NodeId id : needed) {
    const Node& node = graph[id];
    names[id] = safe_name(node.name, id, taken);
    const std::size_t saved = files.size();
    const std::string keys = std::visit(Writer{graph, node, names[id], files}, node.operation);
    std::vector<std::string> from;
    from.reserve(node.inputs.size());
    for (const NodeId input : node.inputs) from.push_back(fmt::format(R"("{}")", names[input]));
    const bool follows = node.inputs.empty() || node.inputs == std::vector{previous};
    // Along an axis, one tensor joins to itself alone.
    const bool idle = node.as<op::Concat>() != nullptr && node.inputs.size() == 1;
    const std::string op = node.as<op::ScaleShift>() != nullptr ? "scale" : name_of(node.operation);
    text += fmt::format("  {{ op = \"{}\"{}{}{} }},\n", idle ? "identity" : op,
                        files.size() > saved ? "" : fmt::format(R"(, name = "{}")", names[id]), idle ? "" : keys,
                        follows ? "" : fmt::format(", from = [{}]", fmt::join(from, ", ")));
    previous = id;
  }
  return text + "]\n";
}

}  // namespace

std::size_t export_model(const Graph& graph, const fs::path& folder) {
  std::map<std::string, Weights> files;
  const std::string architecture = architecture_of(graph, files);
  Draft draft{folder};
  for (const auto& file : files) draft.write(file.first, [&](std::ostream& out) { write_npy(out, *file.second); });
  draft.write(kOwnArchitecture, [&](std::ostream& out) { out << architecture; });
  draft.commit();
  return files.size();
}

}  // namespace catena

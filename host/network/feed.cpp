#include "host/network/feed.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "sim/error.hpp"

namespace catena {
namespace {

/// A model whose first layers shrink values this much expects pixels from 0 to 255. Normalising by ImageNet's standard
/// deviations in pixels divides by about 58, and no network's input in [0, 1] is divided by anything near that.
constexpr double kRescaling = 1.0 / 32;
constexpr Index kMostColours = 4;

Dimensions squeezed(Dimensions shape) {
  std::erase(shape, 1);
  return shape;
}

Index size_of(const Dimensions& shape) { return count_elements(shape, "an image"); }

double largest(const Tensor& tensor) {
  double most = 0;
  for (const float value : tensor.data) most = std::max<double>(most, std::abs(value));
  return most;
}

/// What the layers before the first one with weights tell about the input.
struct Intake {
  Dimensions image;            ///< the input without its batch axis
  bool channels_last = false;  ///< if it has three axes above 1
  double factor = 1;           ///< by which they multiply

  explicit Intake(const Graph& graph) {
    NodeId at = graph.inputs().at(0);
    image = graph[at].shape;
    if (!image.empty()) image.erase(image.begin());
    const Dimensions sizes = squeezed(image);
    channels_last = sizes.size() == 3 && sizes[2] <= kMostColours && sizes[0] > kMostColours;
    bool moved = false;
    for (NodeId id = at + 1; id < graph.nodes().size(); ++id) {
      const Node& node = graph[id];
      if (node.inputs.empty() || !std::ranges::contains(node.inputs, at)) continue;
      if (node.as<op::Conv>() != nullptr || node.as<op::Pool>() != nullptr) channels_last = moved;
      if (!follow(graph, node, at)) break;
      moved = moved || node.as<op::Transpose>() != nullptr;
      at = id;
    }
  }

 private:
  bool follow(const Graph& graph, const Node& node, NodeId value) {
    if (const auto* scale = node.as<op::ScaleShift>()) {
      factor *= largest(*scale->scale);
      return true;
    }
    const auto* arithmetic = node.as<op::Arithmetic>();
    if (arithmetic == nullptr)
      return node.as<op::Reshape>() != nullptr || node.as<op::Transpose>() != nullptr || node.as<op::Pad>() != nullptr;
    const auto* constant = graph[node.inputs[node.inputs[0] == value ? 1 : 0]].as<op::Constant>();
    if (constant == nullptr) return false;
    if (arithmetic->kind == op::Arithmetic::Kind::kMultiply) factor *= largest(*constant->value);
    if (arithmetic->kind == op::Arithmetic::Kind::kDivide) factor /= largest(*constant->value);
    return true;
  }
};

/// How one image of the data becomes the model's.
struct Fit {
  Dimensions given;  ///< without sizes of 1
  Dimensions order;
  bool channels_last = false;  ///< in the result
};

class Fitter {
 public:
  Fitter(const Intake& intake, const Samples& data, std::string_view layout)
      : intake_{intake}, data_{data}, wanted_{squeezed(intake.image)} {
    if (layout.empty()) return;
    if (layout != "nchw" && layout != "nhwc") fail("a layout is nchw or nhwc, not '{}'", layout);
    stated_last_ = layout == "nhwc";
  }

  [[nodiscard]] std::optional<Fit> fit(const Dimensions& image) const {
    const Dimensions given = squeezed(image);
    if (size_of(given) != size_of(wanted_)) return {};
    if (wanted_.size() == 3) return given.size() == 1 ? unflatten() : fit_colours(given);
    if (wanted_.size() == 1 && given.size() == 3) return flatten(given);
    if (given == wanted_ || given.size() == 1 || wanted_.size() == 1) return Fit{given};
    return {};
  }

 private:
  [[noreturn]] void ask(std::string_view question, std::string_view meaning) const {
    fail("{} holds {}, and the model takes {}: {}\n  give --layout nchw if {} first, or --layout nhwc if last",
         data_.name, describe(data_.shape), describe(intake_.image), question, meaning);
  }

  /// The model's image as it would lie in data with the channels first or last.
  [[nodiscard]] Fit from(bool last) const {
    if (last == intake_.channels_last) return {wanted_, {}, last};
    const Dimensions to_first{2, 0, 1};
    const Dimensions to_last{1, 2, 0};
    return {permuted(wanted_, last ? to_last : to_first), last ? to_first : to_last, !last};
  }

  [[nodiscard]] std::optional<Fit> fit_colours(const Dimensions& given) const {
    const std::optional<bool> last = data_.pictures ? true : stated_last_;
    const bool as_first = from(false).given == given && !last.value_or(false);
    const bool as_last = from(true).given == given && last.value_or(true);
    if (as_first && as_last) ask("its channels could be on either side", "the data's channels come");
    return as_first || as_last ? std::optional{from(as_last)} : std::nullopt;
  }

  [[nodiscard]] Fit unflatten() const {
    if (!stated_last_) ask("nothing says how the images were flattened", "the data's channels come");
    return from(*stated_last_);
  }

  /// An array is flattened as it lies. A picture has no order of its own.
  [[nodiscard]] Fit flatten(const Dimensions& given) const {
    if (!data_.pictures) return {given, {}, stated_last_.value_or(given[2] <= kMostColours && given[0] > kMostColours)};
    if (!stated_last_) ask("nothing says how to flatten the colours", "the model's channels come");
    return {given, *stated_last_ ? Dimensions{} : Dimensions{2, 0, 1}, *stated_last_};
  }

  const Intake& intake_;
  const Samples& data_;
  Dimensions wanted_;
  std::optional<bool> stated_last_;
};

std::string numbers(const std::vector<double>& values) {
  return fmt::format(fmt::runtime(values.size() == 1 ? "{:g}" : "({:g})"), fmt::join(values, ", "));
}

}  // namespace

int picture_channels(const Graph& graph) {
  const Intake intake{graph};
  const Dimensions sizes = squeezed(intake.image);
  if (sizes.size() != 3) return sizes.size() == 2 ? 1 : 0;
  return sizes[intake.channels_last ? 2 : 0] == 3 ? 3 : 0;
}

Feed::Feed(const Graph& graph, Samples data, const FeedOptions& options) : data_{std::move(data)}, options_{options} {
  if (graph.inputs().size() > 1) fail("a list of layers takes no input: each layer runs on random values of its own");
  const Intake intake{graph};
  const Fitter fitter{intake, data_, options.layout};
  // The first axis counts images, or else the data is one image.
  std::optional<Fit> fit =
      data_.shape.empty() ? std::nullopt : fitter.fit({data_.shape.begin() + 1, data_.shape.end()});
  available_ = fit ? data_.shape[0] : 1;
  if (!fit) fit = fitter.fit(data_.shape);
  if (!fit) {
    fail("{} holds {}, but the model takes images of {}{}", data_.name, catena::describe(data_.shape),
         catena::describe(intake.image),
         data_.pictures ? "\n  --resize and --crop change a picture's size, as in --resize 256 --crop 224" : "");
  }
  if (count() == 0) fail("{} holds no image", data_.name);
  given_ = fit->given;
  order_ = fit->order;
  wanted_ = intake.image;
  if (const Dimensions sizes = order_.empty() ? given_ : permuted(given_, order_); sizes.size() == 3)
    channels_ = sizes[fit->channels_last ? 2 : 0];
  run_ = fit->channels_last ? 1 : size_of(wanted_) / channels_;
  for (const auto& [name, values] : {std::pair{"--mean", options.mean}, {"--std", options.std}}) {
    if (values.size() > 1 && std::ssize(values) != channels_)
      fail("{} has {} values, but the images have {} channel{}", name, values.size(), channels_,
           channels_ == 1 ? "" : "s");
  }
  if (std::ranges::contains(options.std, 0)) fail("--std cannot be 0");
  if (options.bgr && channels_ != 3) fail("--bgr needs three channels, but the images have {}", channels_);
  rescaled_by_model_ = !options.scale && data_.eight_bit() && intake.factor < kRescaling;
  scale_ = options.scale.value_or(data_.eight_bit() && !rescaled_by_model_ ? 1.0 / 255 : 1);
}

void Feed::normalise(std::span<float> image) {
  if (options_.bgr) {
    for (auto first = image.begin(); first != image.end(); first += 3 * run_)
      std::swap_ranges(first, first + run_, first + 2 * run_);
  }
  const auto of = [](const std::vector<double>& values, Index channel, double otherwise) {
    return values.empty() ? otherwise : values[channel % std::ssize(values)];
  };
  for (Index channel = 0; channel < channels_; ++channel) {
    const double mean = of(options_.mean, channel, 0);
    const double reciprocal = 1 / of(options_.std, channel, 1);
    for (Index first = channel * run_; first < std::ssize(image); first += channels_ * run_) {
      for (float& value : image.subspan(first, run_)) value = static_cast<float>((value * scale_ - mean) * reciprocal);
    }
  }
  const Eigen::Map<const Eigen::ArrayXf> values{image.data(), std::ssize(image)};
  least_ = std::fmin(least_, values.minCoeff<Eigen::PropagateNumbers>());
  most_ = std::fmax(most_, values.maxCoeff<Eigen::PropagateNumbers>());
}

void Feed::read(std::span<float> out) {
  data_.read(out);
  const auto size = static_cast<std::size_t>(size_of(wanted_));
  for (; !out.empty(); out = out.subspan(size)) {
    if (!order_.empty())
      transpose(std::vector<float>{out.begin(), out.begin() + size}.data(), given_, order_, out.data());
    normalise(out.first(size));
  }
}

std::string Feed::describe() const {
  std::string formula = scale_ == 1.0 / 255 ? "x / 255" : fmt::format("x × {:g}", scale_);
  if (!options_.mean.empty()) formula += " − " + numbers(options_.mean);
  if (!options_.std.empty()) formula = fmt::format("({}) / {}", formula, numbers(options_.std));
  if (rescaled_by_model_) formula += " (the model rescales for itself)";
  if (options_.bgr) formula += ", channels reversed";
  if (!order_.empty()) formula += ", transposed from " + catena::describe(given_);
  if (least_ <= most_) formula += fmt::format(", from {:.4g} to {:.4g}", least_, most_);
  return fmt::format("{} as {}: {}", data_.name, catena::describe(wanted_), formula);
}

}  // namespace catena

#include "host/models/weights/reading.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace catena {
namespace {

struct AxesInWords {
  std::string_view name;
  std::string_view meaning;
};
constexpr std::array<AxesInWords, 4> kAxes{{
    {"keras", "filters [height, width, in, out] and matrices [in, out]"},
    {"keras-reversed", "filters [out, in, width, height] and matrices [out, in]: Keras's arrays, each transposed"},
    {"chainer", "filters [out, in, height, width] and matrices [out, in], as in PyTorch too"},
    {"paddle", "filters [out, in, height, width] and matrices [in, out], as in Keras 1 with 'th' too"},
}};

Axes parse_axes(std::string_view name) {
  const auto* found = std::ranges::find(kAxes, name == "pytorch" ? "chainer" : name, &AxesInWords::name);
  if (found == kAxes.end()) fail("axes can be keras, keras-reversed, chainer, pytorch or paddle, but not '{}'", name);
  return static_cast<Axes>(found - kAxes.begin());
}

/// Empty where the order is the operator's already.
Dimensions permutation(Axes axes, std::size_t rank) {
  if (rank == 4 && axes == Axes::kKeras) return {3, 2, 0, 1};
  if (rank == 4 && axes == Axes::kReversed) return {0, 1, 3, 2};
  if (rank == 2 && (axes == Axes::kReversed || axes == Axes::kChainer)) return {1, 0};
  return {};
}

bool same(const Weights& a, const Weights& b) {
  return a->shape == b->shape &&
         std::ranges::equal(std::as_bytes(std::span{a->data}), std::as_bytes(std::span{b->data}));
}

/// Readings differ in weights, in the padding of windows and in the transposes that they add.
bool same(const Node& a, const Node& b) {
  if (a.shape != b.shape || a.operation.index() != b.operation.index()) return false;
  if (const auto* linear = a.as<op::Linear>()) return same(linear->weights, b.as<op::Linear>()->weights);
  if (const auto* pool = a.as<op::Pool>()) return pool->window.pad == b.as<op::Pool>()->window.pad;
  const auto* conv = a.as<op::Conv>();
  return conv == nullptr ||
         (same(conv->weights, b.as<op::Conv>()->weights) && conv->window.pad == b.as<op::Conv>()->window.pad);
}

using Fit = std::pair<Reading, Graph>;

/// What to ask about two readings that give different networks.
std::string question(const Reading& a, const Reading& b, const std::vector<Fit>& fits) {
  if (a.axes != b.axes) {
    std::set<Axes> fitting;
    for (const Fit& fit : fits) fitting.insert(fit.first.axes);
    std::string text = "the shapes fit more than one order of the weights' axes; say which it is";
    for (const Axes axes : fitting)
      text += fmt::format("\n  --axes {:<15} {}", name_of(axes), kAxes.at(static_cast<std::size_t>(axes)).meaning);
    return text;
  }
  if (a.theano != b.theano)
    return "nothing says whether Keras ran on Theano, whose filters are flipped\n  give --theano or --no-theano";
  return "nothing says in which order an image was flattened\n"
         "  give --flatten chw if the model's channels came first, or --flatten hwc if last";
}

}  // namespace

Dimensions Reading::shape(const Dimensions& stored) const {
  const Dimensions order = permutation(axes, stored.size());
  return order.empty() ? stored : permuted(stored, order);
}

Weights Reading::weights(const Weights& stored) const {
  if (stored->data.empty()) fail("a tensor of {} has no values", describe(stored->shape));
  const Dimensions order = permutation(axes, stored->shape.size());
  const bool flip = theano && stored->shape.size() == 4;
  if (order.empty() && !flip) return stored;
  Tensor tensor = order.empty() ? *stored : transposed(*stored, order);
  if (flip) {
    const Index taps = tensor.shape[2] * tensor.shape[3];
    for (auto filter = tensor.data.begin(); filter != tensor.data.end(); filter += taps)
      std::reverse(filter, filter + taps);
  }
  return share(std::move(tensor));
}

void Reading::pad_to_keep(op::Window& window, Size2 image, Size2 kernel, Padded what) const {
  window.pad_to_keep(image, kernel);
  if (!theano) return;
  for (const auto axis : {&Size2::height, &Size2::width}) {
    const Index reach = (kernel.*axis - 1) * window.dilation.*axis + 1;
    const Index total = window.pad.*axis + window.pad_end.*axis;
    const Index pool = reach > 2 && reach % 2 == 1 ? reach - 2 : reach - 1;
    window.pad.*axis = what == Padded::kFilter ? reach / 2 : pool;
    window.pad_end.*axis = std::max<Index>(total - window.pad.*axis, 0);
  }
}

Weights depthwise_as_grouped(const Tensor& filters) {
  Tensor tensor = transposed(filters, {1, 0, 2, 3});
  tensor.shape[0] *= std::exchange(tensor.shape[1], 1);
  return share(std::move(tensor));
}

std::string_view name_of(Axes axes) { return kAxes.at(static_cast<std::size_t>(axes)).name; }

std::vector<Reading> readings_of(const WeightFile& file, const Conventions& conventions) {
  const std::string& flatten = conventions.flatten;
  if (!flatten.empty() && flatten != "chw" && flatten != "hwc")
    fail("flatten can be chw or hwc, but not '{}'", flatten);
  const bool says_channels_first = file.keras_config.contains("channels_first");
  std::vector<Reading> readings;
  for (const Axes axes : conventions.axes.empty() ? file.axes : std::vector{parse_axes(conventions.axes)}) {
    const std::optional<bool> known = conventions.theano ? conventions.theano : file.theano;
    for (const bool theano : {false, true}) {
      if (known ? theano != *known : theano && axes == Axes::kChainer) continue;
      // Keras puts channels last unless told otherwise, as on Theano it often was. Only Keras 1's filters show it.
      const bool keras = axes == Axes::kKeras || axes == Axes::kReversed;
      readings.push_back({axes, theano, flatten.empty() ? keras : flatten == "hwc"});
      const bool in_doubt = file.axes.size() == 1 && (theano || says_channels_first);
      if (flatten.empty() && keras && in_doubt) readings.push_back({axes, theano, false});
    }
  }
  return readings;
}

Graph settle(const std::vector<Reading>& readings, const std::function<void(Graph&, const Reading&)>& build) {
  std::vector<Fit> fits;
  std::string failure;
  std::size_t furthest = 0;
  for (const Reading& reading : readings) {
    Graph graph;
    try {
      build(graph, reading);
      fits.emplace_back(reading, std::move(graph));
    } catch (const Error& error) {
      if (!failure.empty() && graph.nodes().size() <= furthest) continue;
      failure = error.what();
      furthest = graph.nodes().size();
    }
  }
  if (fits.empty()) throw Error{failure};
  // From the last, since the order of the axes is the first thing to ask about.
  for (std::size_t other = fits.size() - 1; other > 0; --other) {
    if (!std::ranges::equal(fits[0].second.nodes(), fits[other].second.nodes(),
                            [](const Node& a, const Node& b) { return same(a, b); }))
      throw Error{question(fits[0].first, fits[other].first, fits)};
  }
  return std::move(fits[0].second);
}

}  // namespace catena

// A first architecture file for a set of weights. Only a person can confirm it, so nothing here is ever run unseen.

#include <algorithm>

#include "host/models/toml/architecture.hpp"
#include "host/models/weights/reading.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

struct Sketch {
  enum class Op : std::uint8_t { kConv, kLinear, kBatchNorm, kUnknown };

  const StoredLayer* layer;
  Op op = Op::kUnknown;
  Dimensions shape;  ///< of its first tensor, in the operator's order
  Index outputs = 0;
};
using enum Sketch::Op;

/// The ways in which small classifiers are commonly laid out.
struct Guess {
  Index side = 28;
  bool pads = false;
  int pool_every = 1;  ///< convolutions
};

std::string in_quotes(std::string_view name) {
  std::string text = "\"";
  for (const char letter : name) {
    const bool plain = letter != '"' && letter != '\\' && std::iscntrl(static_cast<unsigned char>(letter)) == 0;
    text += plain ? std::string{letter} : fmt::format("\\u{:04x}", static_cast<int>(letter));
  }
  return text + '"';
}

Sketch sketch_of(const StoredLayer& layer, const Reading& reading) {
  const Dimensions shape = reading.shape(layer.tensors[0].value->shape);
  if (shape.size() == 4) return {&layer, kConv, shape, shape[0]};
  if (shape.size() == 2) return {&layer, kLinear, shape, shape[1]};
  if (shape.size() == 1 && layer.tensors.size() > 1) return {&layer, kBatchNorm, shape, shape[0]};
  return {&layer};
}

/// The layers in their likely order, under the reading in which most biases fit.
std::vector<Sketch> sketches_of(const WeightFile& file, const Conventions& conventions) {
  const auto misfits = [&](const Reading& reading) {
    return std::ranges::count_if(file.layers, [&](const StoredLayer& layer) {
      return layer.tensors.back().value->shape != Dimensions{sketch_of(layer, reading).outputs};
    });
  };
  const Reading reading = std::ranges::min(readings_of(file, conventions), {}, misfits);
  std::vector<Sketch> sketches;
  sketches.reserve(file.layers.size());
  for (const StoredLayer& layer : file.layers) sketches.push_back(sketch_of(layer, reading));
  if (file.order == WeightFile::Order::kAsInModel) return sketches;
  std::ranges::stable_sort(sketches, {}, &Sketch::op);
  // Each batch norm moves behind the next layer of its width.
  auto from = sketches.begin();
  for (auto norm = std::ranges::find(sketches, kBatchNorm, &Sketch::op); norm != sketches.end(); ++norm) {
    const auto match = std::ranges::find(from, norm, norm->outputs, &Sketch::outputs);
    if (match != norm) from = std::rotate(match + 1, norm, norm + 1);
  }
  return sketches;
}

/// The common layout, if any, under which the convolutions give as many values as the first linear layer takes.
std::optional<Guess> guess_layout(const std::vector<Sketch>& sketches) {
  const auto linear = std::ranges::find(sketches, kLinear, &Sketch::op);
  const auto fits = [&](const Guess& guess) {
    Index side = guess.side;
    Index channels = 0;
    int convs = 0;
    for (auto layer = sketches.begin(); layer != linear && side > 0; ++layer) {
      if (layer->op != kConv) continue;
      side = (side - (guess.pads ? 0 : layer->shape[2] - 1)) / (++convs % guess.pool_every == 0 ? 2 : 1);
      channels = layer->outputs;
    }
    return side > 0 && linear != sketches.end() && channels * side * side == linear->shape[0];
  };
  for (const Index side : {28, 32, 48, 64, 96, 128, 224}) {
    for (const Guess guess : {Guess{side, false, 1}, {side, true, 1}, {side, false, 2}, {side, true, 2}}) {
      if (fits(guess)) return guess;
    }
  }
  return {};
}

std::string input_of(const std::vector<Sketch>& sketches, const std::optional<Guess>& guess) {
  const Sketch first = sketches.empty() ? Sketch{} : sketches[0];
  if (first.op == kLinear) return fmt::format("input = [{}]\n", first.shape[0]);
  return fmt::format("input = [{0}, {1}, {1}]  # channels, height, width; {2}\n",
                     first.op == kConv ? first.shape[1] : 1, guess.value_or(Guess{}).side,
                     guess ? "the last two are a guess" : "fill in the last two");
}

}  // namespace

std::string draft_architecture(const WeightFile& weights, const Conventions& conventions) {
  const std::vector<Sketch> sketches = sketches_of(weights, conventions);
  const std::optional<Guess> guess = guess_layout(sketches);
  std::string text =
      "# A draft for --arch. Weights do not say how layers connect: check the order and each guess against the\n"
      "# code that trained them. A wrong guess may still run, and give wrong outputs.\n";
  if (!conventions.axes.empty()) text += fmt::format("axes = {}\n", in_quotes(conventions.axes));
  text += input_of(sketches, guess) + "layers = [\n";
  int convs = 0;
  bool pools = false;
  for (auto layer = sketches.begin(); layer != sketches.end(); ++layer) {
    const bool unique = weights.find(layer->layer->name) == layer->layer;
    const std::string name = in_quotes(unique ? layer->layer->name : layer->layer->path);
    constexpr std::array kOps{"conv", "linear", "batch_norm", "?"};
    const bool pads = layer->op == kConv && guess && guess->pads;
    text += fmt::format("  {{ op = \"{}\", weights = {}{} }},{}\n", kOps.at(static_cast<std::size_t>(layer->op)), name,
                        pads ? R"(, pad = "same")" : "", pads ? "  # the padding is a guess" : "");
    if (layer->op == kConv) pools = guess && ++convs % guess->pool_every == 0;
    if (layer + 1 == sketches.end() || layer[1].op == kBatchNorm) continue;
    text += "  { op = \"relu\" },  # a guess\n";
    if (std::exchange(pools, false)) text += "  { op = \"max_pool\", size = 2 },  # a guess\n";
  }
  return text + "]\n";
}

}  // namespace catena

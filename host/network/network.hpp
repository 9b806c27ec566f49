#pragma once

#include "host/network/batch.hpp"
#include "host/network/feed.hpp"

namespace catena {

/// What to run a network on, and where the outputs go.
struct NetworkJob {
  Feed* feed = nullptr;       ///< without one, a batch of seeded random values
  Samples* labels = nullptr;  ///< for the accuracy
  Index batch = 0;  ///< images at a time. By default one without a feed, and otherwise as many as suit the model.
  std::uint32_t seed = 1;
  Recording* recording = nullptr;                      ///< which the run starts, and the caller finishes
  std::function<void(std::span<const float>)> output;  ///< gets the outputs in order, batch by batch
  std::function<void(Index done, Index images)> progress;
};

/// A model on a machine. It remembers its plans and packed weights from run to run, and serves one run at a time.
///
///     Network network{simplify(read_model("resnet18.onnx")), load_machine("imax2")};
///     Feed feed{network.graph(), open_array("images.npy")};
///     const NetworkResult result = network.run({.feed = &feed});
class Network {
 public:
  Network(Graph graph, Machine machine);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  /// The shape of all of a job's outputs.
  [[nodiscard]] Dimensions output_shape(const NetworkJob& job) const;

  /// Of `options` it reads the backend, the checks, the tolerance and `run`. Threads change neither a bit nor a cycle.
  NetworkResult run(const NetworkJob& job = {}, const ComparisonOptions& options = {});

 private:
  friend class NetworkRun;

  /// The images in one sample: the size of the model's own batch axis.
  [[nodiscard]] Index group() const;
  [[nodiscard]] Index images(const NetworkJob& job) const;
  /// Whether the output's first axis is that batch axis too.
  [[nodiscard]] bool keeps_group() const;
  const Deployment& deploy(Index samples, bool values);

  Graph graph_;
  Machine machine_;
  Planner planner_;
  std::map<std::pair<Index, bool>, Deployment> deployments_;
};

}  // namespace catena

#pragma once
// One batch through all the layers.

#include "host/network/placement.hpp"
#include "host/network/results.hpp"
#include "host/trace/recording.hpp"

namespace catena {

/// A layer, made ready for the array at one batch size.
struct PlacedLayer {
  Kernel kernel;
  std::shared_ptr<const Plan> plan;  ///< none where the host runs it
  std::optional<PackedWeights> weights;
  Cost fixed;  ///< all that is known before it runs
};
using Deployment = std::vector<PlacedLayer>;  ///< by node

/// What the batches of one run share.
struct Setting {
  const Graph& graph;
  const Machine& machine;
  Buffers buffers;
  RunOptions run;
  std::uint32_t seed = 1;
  /// The first computes the outputs, and the others check them. The array's is null.
  std::vector<std::pair<std::string, std::unique_ptr<Backend>>> backends;
};

/// Room for one batch's values, which the next batch may use again.
class Batch {
 public:
  Batch(const Setting& setting, Index most_samples);

  /// Where to put the first input before `run`, or to find the output after it.
  [[nodiscard]] std::span<float> values(NodeId id) const;
  /// Inputs other than the first get random values, as does the first unless it is `fed`. `deployment` is null if the
  /// array takes no part.
  void run(const Deployment* deployment, bool fed, Recording* recording);

  Index samples;
  std::vector<LayerResult> layers;  ///< costs and contributions, of the nodes that do work
  HazardLog hazards;
  int threads = 0;
  std::string gpu_failure;  ///< why cuDNN could not check some layer

 private:
  [[nodiscard]] Layer layer(NodeId id, std::span<float> output) const;
  Tracer* record(NodeId id, const Deployment& deployment, Recording& recording) const;
  /// One layer, on every backend.
  void compute(NodeId id, const Deployment* deployment, Tracer* trace);
  double simulate(NodeId id, const PlacedLayer& placed, Tracer* trace, std::span<float> output, Cost& cost);

  const Setting& setting_;
  std::vector<Block> buffers_;
  Block reference_;
  Scratch scratch_;
};

}  // namespace catena

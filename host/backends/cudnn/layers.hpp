#pragma once

#include <map>

#include "host/backends/cudnn/algebra.hpp"
#include "host/backends/cudnn/products.hpp"
#include "host/backends/layer.hpp"

namespace catena::gpu {

/// Runs the layers of one graph, which must outlive it: weights stay on the GPU under their addresses.
class Layers {
 public:
  explicit Layers(const Libraries& libraries) : libraries_{libraries}, algebra_{libraries.cudnn.get()} {}

  void upload(const Layer& layer);
  /// May be repeated. A layer's first run also uploads its weights and chooses its algorithm.
  void run(const Layer& layer);
  void download(const Layer& layer) const;

 private:
  Array compute(const op::Conv& conv, const Layer& layer);
  Array compute(const op::Linear& linear, const Layer& layer);
  Array compute(const op::Pool& pool, const Layer& layer);
  Array compute(const op::ScaleShift& scale, const Layer& layer);
  Array compute(const op::Threshold& threshold, const Layer& layer);
  Array compute(const op::Activation& activation, const Layer& layer);
  Array compute(const op::Softmax& softmax, const Layer& layer);
  Array compute(const op::Arithmetic& arithmetic, const Layer& layer);
  Array compute(const op::Concat& concat, const Layer& layer);
  Array compute(const op::Pad& pad, const Layer& layer);
  Array compute(const op::Transpose& transpose, const Layer& layer);
  /// What does no work never reaches a backend.
  template <class Other>
  Array compute(const Other& /*operation*/, const Layer& /*layer*/) {
    return inputs_.at(0);
  }

  /// Uploads what `make` gives, the first time that it meets `key`.
  template <class Make>
  float* resident(const void* key, Make make);
  float* resident(const Weights& weights);
  Array by_channel(const Weights& values, const Layer& layer);
  /// The first input as images, with more or fewer pixels on each side.
  Array images(Size2 before, Size2 after, float padding);
  Array pool_dilated(const op::Pool& pool, const Array& padded, const Dimensions& shape);

  const Libraries& libraries_;
  Algebra algebra_;
  std::vector<Array> inputs_;  ///< with the samples as a first axis
  Array output_;
  std::map<const void*, Buffer> resident_;
  std::map<std::pair<const void*, Index>, Product> convolutions_;  ///< by operation and samples
};

}  // namespace catena::gpu

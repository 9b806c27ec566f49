#pragma once

#include "host/graph/operations.hpp"

namespace catena {

/// One node of a graph on a batch of samples, as a backend is given it.
struct Layer {
  struct Input {
    Dimensions shape;  ///< of one sample
    std::span<const float> values;
    bool constant = false;  ///< all samples share one value
  };

  const Operation& operation;
  std::vector<Input> inputs;
  Index samples = 1;
  Dimensions shape;  ///< of one sample's output
  std::span<float> output;

  /// An input's shape as it broadcasts to the output's, with the samples as a first axis.
  [[nodiscard]] Dimensions batched(const Input& input) const {
    Dimensions sizes(shape.size() - input.shape.size() + 1, 1);
    sizes[0] = input.constant ? 1 : samples;
    sizes.insert(sizes.end(), input.shape.begin(), input.shape.end());
    return sizes;
  }
  [[nodiscard]] Dimensions batched() const { return batched({shape}); }
};

/// The order of the axes, with the samples in front.
inline Dimensions batched(const op::Transpose& transpose) {
  Dimensions axes{0};
  for (const Index axis : transpose.axes) axes.push_back(axis + 1);
  return axes;
}

inline std::span<const float> values_of(const Weights& weights) {
  return weights ? std::span{weights->data} : std::span<const float>{};
}

}  // namespace catena

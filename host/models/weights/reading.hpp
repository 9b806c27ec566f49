#pragma once
// From tensors as they are stored to the weights of operators, where the file leaves open how.

#include <functional>

#include "host/models/model.hpp"
#include "host/models/weights/weight_file.hpp"

namespace catena {

enum class Padded : std::uint8_t { kFilter, kPool };

/// One answer to everything that Conventions ask.
struct Reading {
  Axes axes = Axes::kKeras;
  bool theano = false;
  bool channels_last = false;  ///< when an image is flattened

  /// The shape of stored filters as out, in, height, width, or of a matrix as in, out.
  [[nodiscard]] Dimensions shape(const Dimensions& stored) const;
  /// The same for the values, and with Theano's filters flipped. Tensors with other numbers of axes stay as they are.
  [[nodiscard]] Weights weights(const Weights& stored) const;
  /// Keras's padding "same", which Theano spreads differently from TensorFlow.
  void pad_to_keep(op::Window& window, Size2 image, Size2 kernel, Padded what) const;
};

/// Keras's depthwise filters, once they are multiplier, in, height, width, as those of a grouped convolution.
Weights depthwise_as_grouped(const Tensor& filters);

/// As --axes spells it.
std::string_view name_of(Axes axes);

/// The readings that the file and the conventions allow.
std::vector<Reading> readings_of(const WeightFile& file, const Conventions& conventions);

/// Builds the network under each reading, and returns it if those that fit the shapes agree. If they differ, the
/// Error names the option that decides. If none fits, it is that of the reading which got furthest.
Graph settle(const std::vector<Reading>& readings, const std::function<void(Graph&, const Reading&)>& build);

}  // namespace catena

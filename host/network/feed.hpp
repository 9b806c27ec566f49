#pragma once

#include "host/formats/samples.hpp"
#include "host/graph/graph.hpp"

namespace catena {

struct FeedOptions {
  std::optional<double>
      scale;                 ///< by default 1/255 for 8-bit data, unless the model rescales for itself, and otherwise 1
  std::vector<double> mean;  ///< none, one, or one for each channel
  std::vector<double> std;
  std::string layout;  ///< of the data, "nchw" or "nhwc", where the shapes do not prove it
  bool bgr = false;    ///< reverses the channels
  Index limit = kMostElements;
};

/// The channels that a model wants of a picture: 1, 3, or 0 if its input does not say.
int picture_channels(const Graph& graph);

/// Turns a data set into a model's input: (value × scale − mean) / std, with the axes in the model's order.
class Feed {
 public:
  /// Throws an Error if the data does not fit, or could fit in two ways.
  Feed(const Graph& graph, Samples data, const FeedOptions& options = {});

  /// The images in the data, and those of them to run.
  [[nodiscard]] Index available() const { return available_; }
  [[nodiscard]] Index count() const { return std::min(available_, options_.limit); }
  /// Fills `out` with the next images.
  void read(std::span<float> out);

  /// What it does to the data, and the range of what it has given so far.
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] const FeedOptions& options() const { return options_; }
  [[nodiscard]] std::pair<float, float> range() const { return {least_, most_}; }

 private:
  void normalise(std::span<float> image);

  Samples data_;
  FeedOptions options_;
  Index available_ = 0;
  Dimensions given_;  ///< one image in the data
  Dimensions order_;  ///< the transpose to apply to it, if any
  Dimensions wanted_;
  Index channels_ = 1;
  Index run_ = 1;  ///< how many values of one channel follow each other in the model's input
  double scale_ = 1;
  bool rescaled_by_model_ = false;
  float least_ = std::numeric_limits<float>::infinity();
  float most_ = -std::numeric_limits<float>::infinity();
};

}  // namespace catena

#include "host/models/keras/keras.hpp"

#include "tests/fuzz/target.hpp"

void catena::parse(std::string_view bytes) {
  static const WeightFile kWeights = small_weights();
  // A model has to use all of its weights, so one without any would not get far.
  read_keras_model(bytes, bytes.find("Dense") == std::string_view::npos ? WeightFile{.axes = {Axes::kKeras}} : kWeights,
                   {});
}

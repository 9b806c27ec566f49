// Whole files of every format: ZIP, HDF5, pickle, ONNX and lists of layers.

#include "host/models/model_file.hpp"
#include "host/models/toml/architecture.hpp"
#include "tests/fuzz/target.hpp"

void catena::parse(std::string_view bytes) {
  const ModelFile model{as_file(bytes), {.values = false}};
  if (const WeightFile* weights = model.unconnected_weights()) draft_architecture(*weights, {});
  std::ignore = model.graph();
}

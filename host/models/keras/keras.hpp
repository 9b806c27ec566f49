#pragma once

#include "host/models/model.hpp"
#include "host/models/weights/weight_file.hpp"

namespace catena {

/// `json` is what model.to_json() gives in Keras 1, 2 or 3. No code in it is ever run.
Graph read_keras_model(std::string_view json, const WeightFile& weights, const ModelOptions& options);

}  // namespace catena

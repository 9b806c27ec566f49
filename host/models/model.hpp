#pragma once

#include <filesystem>
#include <map>

#include "host/graph/graph.hpp"

namespace catena {

/// What a model's file cannot say for itself.
struct ModelOptions {
  std::filesystem::path arch;                ///< how the layers of a weights-only file connect
  std::map<std::string, Weights> constants;  ///< values for an ONNX model's further inputs
  Dimensions input;                          ///< the shape of the data, for a model that leaves sizes open
  bool values = true;                        ///< without them, a list of layers gets no weights
};

/// Reads a model of any format, told by its content, with its layers as the file has them. Errors name the file.
Graph read_model(const std::filesystem::path& path, const ModelOptions& options = {});

}  // namespace catena

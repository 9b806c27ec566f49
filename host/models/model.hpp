#pragma once

#include <filesystem>
#include <map>

#include "host/graph/graph.hpp"

namespace CLI {
class App;
}

namespace catena {

/// How to read tensors whose file does not say. What is left open here, the shapes must prove.
struct Conventions {
  std::string axes;            ///< "keras", "keras-reversed", "chainer" (also "pytorch") or "paddle"
  std::string flatten;         ///< the order in which a linear layer takes an image: "chw" or "hwc"
  std::optional<bool> theano;  ///< whether Keras ran on Theano, which flips its filters
};

/// What a model's file cannot say for itself.
struct ModelOptions {
  std::filesystem::path arch;                ///< how the layers of a weights-only file connect
  std::map<std::string, Weights> constants;  ///< values for an ONNX model's further inputs
  Dimensions input;                          ///< the shape of the data, for a model that leaves sizes open
  bool values = true;                        ///< without them, a list of layers gets no weights
  std::string result;                        ///< the ONNX tensor to compute, in place of the first output
  Conventions conventions;
};

/// Adds --arch, --constant, --result and the options behind Conventions.
void add_model_options(CLI::App& command, ModelOptions& options);

/// Reads a model of any format, told by its content, with its layers as the file has them. Errors name the file.
Graph read_model(const std::filesystem::path& path, const ModelOptions& options = {});

}  // namespace catena

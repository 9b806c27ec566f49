#pragma once
// An ONNX file as plain values.

#include <filesystem>
#include <map>

#include "host/graph/operations.hpp"

namespace catena::onnx_file {

struct Array {
  Weights values;
  bool integer = false;
};

/// Every form that an attribute can take here. A single number is a list of one.
struct Attribute {
  Dimensions integers;
  std::vector<float> floats;
  std::string text;
  Array array;
};

struct Node {
  std::string type;  ///< with its domain in front, unless that is the standard's or QONNX's
  std::string name;
  std::vector<std::string> inputs;  ///< an empty name stands for one that is left out
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
};

struct Input {
  std::string name;
  Dimensions shape;  ///< −1 for a size that is left open
  bool integer = false;
};

struct Model {
  Index opset = 1;
  std::vector<Input> inputs;  ///< without those that have an initializer
  std::vector<std::string> outputs;
  std::map<std::string, Array> initializers;
  std::vector<Node> nodes;
};

/// Reads tensors that lie in other files too, if those are inside the model's folder.
Model read(const std::filesystem::path& path);

/// Whether TensorProto.DataType `type` is an integer or a boolean.
bool is_integer(Index type);

}  // namespace catena::onnx_file

#pragma once
// From the shapes of a user's tensors to a kernel, for the commands and for Python.

#include "host/backends/backend.hpp"
#include "host/formats/tensor.hpp"

namespace catena {

struct NamedShape {
  std::string name;  ///< for messages; empty for a tensor that was left out
  Dimensions shape;
};

/// A tensor named on the command line: a .npy file or a shape. Its values are read only when they are asked for.
class TensorSource : public NamedShape {
 public:
  TensorSource() = default;
  TensorSource(std::string_view option, std::string text);

  [[nodiscard]] std::vector<float> values(std::uint32_t seed) const;

 private:
  std::string text_;
  bool random_ = false;
};

struct KernelJob {
  Workload workload;
  std::string title;
  Dimensions output_shape;
};

/// "2" or "2,1"
Size2 parse_size2(std::string_view option, const std::string& text);

/// `shape` gives stride, padding, dilation, groups and ReLU, and the tensors the rest. Errors name the tensors.
KernelJob conv_job(const NamedShape& input, const NamedShape& weights, const NamedShape& bias, ConvShape shape);
KernelJob matmul_job(const NamedShape& a, const NamedShape& b, bool binary);

}  // namespace catena

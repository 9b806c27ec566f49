#pragma once
// Whole-tensor operations on the GPU, from which the layers that cuDNN lacks are put together.

#include <deque>

#include "host/backends/cudnn/descriptors.hpp"
#include "host/graph/operations.hpp"

namespace catena::gpu {

/// A dense tensor in the GPU's memory.
struct Array {
  float* data = nullptr;
  Dimensions shape;
};

/// Every result is a new Array, which lasts until `rewind`.
class Algebra {
 public:
  explicit Algebra(cudnnHandle_t cudnn) : cudnn_{cudnn} {}

  /// Keeps the first `arrays`, and uses the memory of the others again.
  void rewind(std::size_t arrays) { used_ = arrays; }
  Array make(Dimensions shape);
  Array filled(Dimensions shape, float value);

  /// operation(a × a_factor, b × b_factor). `b` has a's axes, and may have a size of 1 along any.
  Array combine(cudnnOpTensorOp_t operation, const Array& a, const Array& b, float a_factor = 1, float b_factor = 1);
  Array combine(cudnnOpTensorOp_t operation, const Array& a, float b, float a_factor = 1);
  Array expand(const Array& a, const Dimensions& shape);
  Array clip(const Array& a, float least, float most);
  Array activate(cudnnActivationMode_t mode, const Array& a);
  /// −1, `at_zero` or +1.
  Array sign(const Array& a, float at_zero);

  /// A dense copy of what lies at `from` with these strides.
  Array gather(const float* from, const Dimensions& shape, const Dimensions& strides);
  /// Copies `count` indices of one axis.
  static void copy(const Array& from, Index from_index, const Array& to, Index to_index, Index axis, Index count);
  Array pad(Array a, const op::Pad& pad);

 private:
  /// 1 where `a` is above zero, and 0 elsewhere.
  Array positive(const Array& a);

  cudnnHandle_t cudnn_;
  std::deque<std::pair<Index, std::optional<Buffer>>> pool_;  ///< with their floats
  std::size_t used_ = 0;
};

}  // namespace catena::gpu

#include "host/backends/cudnn/algebra.hpp"

#include "host/graph/shapes.hpp"

namespace catena::gpu {
namespace {

Index size_of(const Array& array) { return count_elements(array.shape, "a tensor"); }

struct Flat : Described {
  explicit Flat(const Array& array) : Described{{1, 1, 1, size_of(array)}} {}
};

struct Activation : ActivationDescriptor {
  explicit Activation(cudnnActivationMode_t mode) : ActivationDescriptor{"make a descriptor"} {
    check(cudnnSetActivationDescriptor(get(), mode, CUDNN_PROPAGATE_NAN, 0), "describe an activation");
  }
};

}  // namespace

Array Algebra::make(Dimensions shape) {
  Array array{nullptr, std::move(shape)};
  if (used_ == pool_.size()) pool_.emplace_back();
  auto& [floats, buffer] = pool_[used_++];
  if (!buffer || floats < size_of(array)) buffer.emplace((floats = size_of(array)) * sizeof(float));
  array.data = buffer->get();
  return array;
}

Array Algebra::filled(Dimensions shape, float value) {
  Array array = make(std::move(shape));
  check(cudnnSetTensor(cudnn_, Flat{array}.get(), array.data, &value), "fill a tensor");
  return array;
}

Array Algebra::combine(cudnnOpTensorOp_t operation, const Array& a, const Array& b, float a_factor, float b_factor) {
  // cuDNN takes five axes at most, so neighbours that broadcast alike become one.
  Dimensions whole;
  Dimensions part;
  for (std::size_t axis = 0; axis < a.shape.size(); ++axis) {
    if (a.shape[axis] == 1) continue;
    if (whole.empty() || (part.back() == 1) != (b.shape[axis] == 1)) {
      whole.push_back(1);
      part.push_back(1);
    }
    whole.back() *= a.shape[axis];
    part.back() *= b.shape[axis];
  }
  const OpDescriptor described{"make a descriptor"};
  check(cudnnSetOpTensorDescriptor(described.get(), operation, CUDNN_DATA_FLOAT, CUDNN_PROPAGATE_NAN),
        "describe arithmetic");
  Array result = make(a.shape);
  const Described full{widened(whole, 4)};
  check(cudnnOpTensor(cudnn_, described.get(), &a_factor, full.get(), a.data, &b_factor,
                      Described{widened(part, 4)}.get(), b.data, &kZero, full.get(), result.data),
        "do arithmetic");
  return result;
}

Array Algebra::combine(cudnnOpTensorOp_t operation, const Array& a, float b, float a_factor) {
  return combine(operation, a, filled(Dimensions(a.shape.size(), 1), b), a_factor);
}

Array Algebra::expand(const Array& a, const Dimensions& shape) {
  return a.shape == shape ? a : combine(CUDNN_OP_TENSOR_ADD, filled(shape, 0), a);
}

Array Algebra::clip(const Array& a, float least, float most) {
  return combine(CUDNN_OP_TENSOR_MIN, combine(CUDNN_OP_TENSOR_MAX, a, least), most);
}

Array Algebra::activate(cudnnActivationMode_t mode, const Array& a) {
  Array result = make(a.shape);
  const Flat flat{a};
  check(cudnnActivationForward(cudnn_, Activation{mode}.get(), &kOne, flat.get(), a.data, &kZero, flat.get(),
                               result.data),
        "run an activation");
  return result;
}

/// That is the derivative of ReLU.
Array Algebra::positive(const Array& a) {
  const Array rectified = activate(CUDNN_ACTIVATION_RELU, a);
  const Array ones = filled(a.shape, 1);
  Array result = make(a.shape);
  const Flat flat{a};
  check(cudnnActivationBackward(cudnn_, Activation{CUDNN_ACTIVATION_RELU}.get(), &kOne, flat.get(), rectified.data,
                                flat.get(), ones.data, flat.get(), a.data, &kZero, flat.get(), result.data),
        "compare with zero");
  return result;
}

Array Algebra::sign(const Array& a, float at_zero) {
  const Array negative = positive(combine(CUDNN_OP_TENSOR_MUL, a, -1.0F));
  const Array steps = combine(CUDNN_OP_TENSOR_ADD, positive(a), negative, 1 - at_zero, -1 - at_zero);
  return combine(CUDNN_OP_TENSOR_ADD, steps, at_zero);
}

Array Algebra::gather(const float* from, const Dimensions& shape, const Dimensions& strides) {
  Array result = make(shape);
  Dimensions sizes;
  Dimensions steps;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    sizes.push_back(shape[axis]);
    steps.push_back(strides[axis]);
  }
  check(cudnnTransformTensor(cudnn_, &kOne, Described{sizes, steps}.get(), from, &kZero, Described{sizes}.get(),
                             result.data),
        "reorder a tensor");
  return result;
}

void Algebra::copy(const Array& from, Index from_index, const Array& to, Index to_index, Index axis, Index count) {
  const auto [lines, along, inner] = around(from.shape, axis);
  const std::size_t bytes = inner * sizeof(float);
  check(cudaMemcpy2DAsync(to.data + to_index * inner, to.shape[axis] * bytes, from.data + from_index * inner,
                          along * bytes, count * bytes, lines, cudaMemcpyDeviceToDevice),
        "copy a part of a tensor");
}

/// One axis at a time. `pad` has no entry for the samples.
Array Algebra::pad(Array a, const op::Pad& pad) {
  for (Index axis = 1; axis < std::ssize(a.shape); ++axis) {
    const Index before = pad.before[axis - 1];
    const Index along = a.shape[axis];
    if (before == 0 && pad.after[axis - 1] == 0) continue;
    Dimensions shape = a.shape;
    shape[axis] += before + pad.after[axis - 1];
    const Array padded = filled(shape, pad.value);
    for (Index index = 0; index < shape[axis];) {
      const Index source = pad_source(pad.mode, index - before, along);
      const Index count = source >= 0 && source == index - before ? std::min(along - source, shape[axis] - index) : 1;
      if (source >= 0) copy(a, source, padded, index, axis, count);
      index += count;
    }
    a = padded;
  }
  return a;
}

}  // namespace catena::gpu

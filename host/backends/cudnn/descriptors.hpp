#pragma once

#include "host/backends/cudnn/handles.hpp"
#include "host/formats/tensor.hpp"

namespace catena::gpu {

/// cuDNN and cuBLAS count in ints. Throws an Error for more.
int narrow(Index size);

/// A tensor of floats, with sizes of 1 after its own to make four axes. Without strides it is dense.
struct Described : TensorDescriptor {
  explicit Described(Dimensions shape, Dimensions strides = {});
};

/// A convolution as cuDNN describes it. Making these needs no GPU.
struct ConvDescriptors {
  explicit ConvDescriptors(const ConvShape& shape);

  Described input;
  FilterDescriptor weights{"make a descriptor"};
  Described bias;
  ConvolutionDescriptor convolution{"make a descriptor"};
  Described output;
};

}  // namespace catena::gpu

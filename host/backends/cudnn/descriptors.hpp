#pragma once

#include "host/backends/cudnn/handles.hpp"
#include "kernels/shapes.hpp"

namespace catena::gpu {

/// A convolution as cuDNN describes it. Making these needs no GPU.
struct ConvDescriptors {
  explicit ConvDescriptors(const ConvShape& shape);

  TensorDescriptor input{"make a descriptor"};
  FilterDescriptor weights{"make a descriptor"};
  TensorDescriptor bias{"make a descriptor"};
  ConvolutionDescriptor convolution{"make a descriptor"};
  TensorDescriptor output{"make a descriptor"};
  std::array<int, 4> output_shape{};  ///< as cuDNN works it out
};

}  // namespace catena::gpu

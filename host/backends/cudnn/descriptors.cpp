#include "host/backends/cudnn/descriptors.hpp"

namespace catena::gpu {
namespace {

/// `validate` keeps every size within an int.
int narrow(Index size) { return static_cast<int>(size); }

void describe(const TensorDescriptor& tensor, Index batch, Index channels, Size2 image) {
  check(cudnnSetTensor4dDescriptor(tensor.get(), CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, narrow(batch), narrow(channels),
                                   narrow(image.height), narrow(image.width)),
        "describe a tensor");
}

}  // namespace

ConvDescriptors::ConvDescriptors(const ConvShape& shape) {
  describe(input, shape.batch, shape.channels, shape.image);
  describe(bias, 1, shape.filters, {1, 1});
  check(cudnnSetFilter4dDescriptor(weights.get(), CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, narrow(shape.filters),
                                   narrow(shape.channels / shape.groups), narrow(shape.kernel.height),
                                   narrow(shape.kernel.width)),
        "describe the weights");
  check(cudnnSetConvolution2dDescriptor(convolution.get(), narrow(shape.pad.height), narrow(shape.pad.width),
                                        narrow(shape.stride.height), narrow(shape.stride.width),
                                        narrow(shape.dilation.height), narrow(shape.dilation.width),
                                        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT),
        "describe the convolution");
  check(cudnnSetConvolutionGroupCount(convolution.get(), narrow(shape.groups)), "set the groups");
  auto& [batch, filters, height, width] = output_shape;
  check(cudnnGetConvolution2dForwardOutputDim(convolution.get(), input.get(), weights.get(), &batch, &filters, &height,
                                              &width),
        "work out the output's shape");
  describe(output, batch, filters, {height, width});
}

}  // namespace catena::gpu

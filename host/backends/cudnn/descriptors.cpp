#include "host/backends/cudnn/descriptors.hpp"

#include <limits>

namespace catena::gpu {

int narrow(Index size) {
  if (size > std::numeric_limits<int>::max()) fail("a size of {} is more than cuDNN takes", grouped(size));
  return static_cast<int>(size);
}

Described::Described(Dimensions shape, Dimensions strides) : TensorDescriptor{"make a descriptor"} {
  shape.resize(std::max<std::size_t>(shape.size(), 4), 1);
  std::vector<int> sizes(shape.size());
  std::vector<int> steps(shape.size());
  Index dense = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; dense *= shape[axis]) {
    sizes[axis] = narrow(shape[axis]);
    steps[axis] = narrow(axis < strides.size() ? strides[axis] : dense);
  }
  check(cudnnSetTensorNdDescriptor(get(), CUDNN_DATA_FLOAT, narrow(std::ssize(shape)), sizes.data(), steps.data()),
        "describe a tensor");
}

ConvDescriptors::ConvDescriptors(const ConvShape& shape)
    : input{{shape.batch, shape.channels, shape.image.height, shape.image.width}},
      bias{{1, shape.filters}},
      output{{shape.batch, shape.filters, shape.output().height, shape.output().width}} {
  if (shape.extra_pad != Size2{0, 0}) fail("cuDNN's convolution pads opposite sides alike");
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
}

}  // namespace catena::gpu

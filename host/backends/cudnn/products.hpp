#pragma once

#include "host/backends/cudnn/descriptors.hpp"

namespace catena::gpu {

struct Libraries {
  Cudnn cudnn{"start"};
  Cublas cublas{"start"};
};

/// The Operands, on the GPU.
struct Pointers {
  const float* first;
  const float* second;
  const float* bias;
  float* output;
};

/// With the bias, but without signs or ReLU. Making a convolution's takes time, since cuDNN tries its algorithms.
using Product = std::function<void(const Pointers&)>;
Product product(const Libraries& libraries, const ConvShape& shape, bool tf32);
Product product(const Libraries& libraries, const MatmulShape& shape, bool tf32);

}  // namespace catena::gpu

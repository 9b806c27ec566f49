#include "host/backends/cudnn/products.hpp"

#include <algorithm>

namespace catena::gpu {
namespace {

void add_bias(cudnnHandle_t cudnn, const TensorDescriptor& bias, const TensorDescriptor& output, const Pointers& on) {
  check(cudnnAddTensor(cudnn, &kOne, bias.get(), on.bias, &kOne, output.get(), on.output), "add the bias");
}

class Convolution {
 public:
  Convolution(cudnnHandle_t cudnn, const ConvShape& shape, bool tf32)
      : cudnn_{cudnn},
        bias_{shape.bias},
        described_{shape},
        workspace_bytes_{choose_algorithm(tf32)},
        workspace_{workspace_bytes_} {}

  void operator()(const Pointers& on) const {
    check(cudnnConvolutionForward(cudnn_, &kOne, described_.input.get(), on.first, described_.weights.get(), on.second,
                                  described_.convolution.get(), algorithm_, workspace_.get(), workspace_bytes_, &kZero,
                                  described_.output.get(), on.output),
          "run the convolution");
    if (bias_) add_bias(cudnn_, described_.bias, described_.output, on);
  }

 private:
  /// cuDNN times its algorithms and lists the fastest first. Returns the workspace that the first usable one needs.
  std::size_t choose_algorithm(bool tf32) {
    const auto set_math = [&](cudnnMathType_t math) {
      check(cudnnSetConvolutionMathType(described_.convolution.get(), math), "set the arithmetic");
    };
    set_math(tf32 ? CUDNN_DEFAULT_MATH : CUDNN_FMA_MATH);
    int count = 0;
    check(cudnnGetConvolutionForwardAlgorithmMaxCount(cudnn_, &count), "count the algorithms");
    std::vector<cudnnConvolutionFwdAlgoPerf_t> found(count);
    check(cudnnFindConvolutionForwardAlgorithm(cudnn_, described_.input.get(), described_.weights.get(),
                                               described_.convolution.get(), described_.output.get(), count, &count,
                                               found.data()),
          "try the algorithms");
    found.resize(count);
    // The list may hold runs with the default arithmetic too. For plain float32, prefer those that were timed so.
    std::ranges::stable_partition(found, [&](const auto& entry) { return tf32 || entry.mathType == CUDNN_FMA_MATH; });
    for (const cudnnConvolutionFwdAlgoPerf_t& entry : found) {
      if (entry.status != CUDNN_STATUS_SUCCESS) continue;
      if (tf32) set_math(entry.mathType);
      std::size_t bytes = 0;
      if (cudnnGetConvolutionForwardWorkspaceSize(cudnn_, described_.input.get(), described_.weights.get(),
                                                  described_.convolution.get(), described_.output.get(), entry.algo,
                                                  &bytes) == CUDNN_STATUS_SUCCESS) {
        algorithm_ = entry.algo;
        return bytes;
      }
    }
    fail("cuDNN has no algorithm for this convolution");
  }

  cudnnHandle_t cudnn_;
  bool bias_;
  ConvDescriptors described_;
  cudnnConvolutionFwdAlgo_t algorithm_{};
  std::size_t workspace_bytes_;
  Buffer workspace_;
};

}  // namespace

Product product(const Libraries& libraries, const ConvShape& shape, bool tf32) {
  return [convolution = std::make_shared<Convolution>(libraries.cudnn.get(), shape, tf32)](const Pointers& on) {
    (*convolution)(on);
  };
}

/// cuBLAS is column-major, and sees each matrix transposed: it computes Cᵀ = Bᵀ × Aᵀ.
Product product(const Libraries& libraries, const MatmulShape& shape, bool tf32) {
  return [&libraries, shape, tf32](const Pointers& on) {
    const int m = narrow(shape.rows);
    const int k = narrow(shape.depth);
    const int n = narrow(shape.columns);
    cublasHandle_t cublas = libraries.cublas.get();
    check(cublasSetMathMode(cublas, tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH), "set the arithmetic");
    check(
        cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &kOne, on.second, n, on.first, k, &kZero, on.output, n),
        "run the product");
    if (shape.bias) add_bias(libraries.cudnn.get(), Described{{1, n}}, Described{{m, n}}, on);
  };
}

}  // namespace catena::gpu

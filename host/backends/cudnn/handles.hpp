#pragma once
// Ownership and error checks for the CUDA, cuDNN and cuBLAS interfaces.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <algorithm>
#include <span>

#include "sim/error.hpp"

namespace catena::gpu {

inline void check(cudaError_t status, const char* doing) {
  if (status != cudaSuccess) fail("CUDA failed to {}: {}", doing, cudaGetErrorString(status));
}
inline void check(cudnnStatus_t status, const char* doing) {
  if (status != CUDNN_STATUS_SUCCESS) fail("cuDNN failed to {}: {}", doing, cudnnGetErrorString(status));
}
inline void check(cublasStatus_t status, const char* doing) {
  if (status != CUBLAS_STATUS_SUCCESS) fail("cuBLAS failed to {}: {}", doing, cublasGetStatusString(status));
}

template <class Pointer, auto kCreate, auto kDestroy>
class Handle {
 public:
  template <class... Args>
  explicit Handle(const char* doing, Args... args) {
    check(kCreate(&pointer_, args...), doing);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { kDestroy(pointer_); }

  [[nodiscard]] Pointer get() const { return pointer_; }

 private:
  Pointer pointer_ = nullptr;
};

using Cudnn = Handle<cudnnHandle_t, cudnnCreate, cudnnDestroy>;
using Cublas = Handle<cublasHandle_t, cublasCreate, cublasDestroy>;
using Event = Handle<cudaEvent_t, cudaEventCreate, cudaEventDestroy>;
using Memory = Handle<void*, cudaMalloc, cudaFree>;
using TensorDescriptor = Handle<cudnnTensorDescriptor_t, cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor>;
using FilterDescriptor = Handle<cudnnFilterDescriptor_t, cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor>;
using ConvolutionDescriptor =
    Handle<cudnnConvolutionDescriptor_t, cudnnCreateConvolutionDescriptor, cudnnDestroyConvolutionDescriptor>;
using ActivationDescriptor =
    Handle<cudnnActivationDescriptor_t, cudnnCreateActivationDescriptor, cudnnDestroyActivationDescriptor>;
using PoolingDescriptor = Handle<cudnnPoolingDescriptor_t, cudnnCreatePoolingDescriptor, cudnnDestroyPoolingDescriptor>;
using OpDescriptor = Handle<cudnnOpTensorDescriptor_t, cudnnCreateOpTensorDescriptor, cudnnDestroyOpTensorDescriptor>;

inline constexpr float kOne = 1;
inline constexpr float kZero = 0;

/// A tensor's place on the GPU.
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) : memory_{"allocate memory", std::max<std::size_t>(bytes, 1)} {}

  [[nodiscard]] float* get() const { return static_cast<float*>(memory_.get()); }
  void upload(std::span<const float> from) const {
    if (!from.empty())
      check(cudaMemcpy(get(), from.data(), from.size_bytes(), cudaMemcpyHostToDevice), "copy to the GPU");
  }
  void download(std::span<float> to) const {
    check(cudaMemcpy(to.data(), get(), to.size_bytes(), cudaMemcpyDeviceToHost), "copy from the GPU");
  }

 private:
  Memory memory_;
};

}  // namespace catena::gpu

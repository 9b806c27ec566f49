#pragma once
// Ownership and error checks for the CUDA, cuDNN and cuBLAS interfaces.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <memory>
#include <type_traits>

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

}  // namespace catena::gpu

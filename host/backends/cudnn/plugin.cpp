// The `cudnn` backend: cuDNN's convolution and cuBLAS's product on the first GPU, all on the default stream.

#include "host/backends/backend.hpp"
#include "host/backends/cudnn/descriptors.hpp"

namespace catena::gpu {
namespace {

constexpr float kOne = 1;
constexpr float kZero = 0;
constexpr int kFewestRuns = 5;

std::string first_device() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "find a GPU");
  return static_cast<const char*>(properties.name);
}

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

struct Buffers {
  explicit Buffers(const Operands& host)
      : first{host.first.size_bytes()},
        second{host.second.size_bytes()},
        bias{host.bias.size_bytes()},
        output{host.output.size_bytes()} {}

  Buffer first, second, bias, output;
};

class Convolution {
 public:
  Convolution(cudnnHandle_t cudnn, const ConvShape& shape, bool tf32)
      : cudnn_{cudnn},
        bias_{shape.bias},
        described_{shape},
        workspace_bytes_{choose_algorithm(tf32)},
        workspace_{workspace_bytes_} {}

  void operator()(const Buffers& on) const {
    check(cudnnConvolutionForward(cudnn_, &kOne, described_.input.get(), on.first.get(), described_.weights.get(),
                                  on.second.get(), described_.convolution.get(), algorithm_, workspace_.get(),
                                  workspace_bytes_, &kZero, described_.output.get(), on.output.get()),
          "run the convolution");
    if (!bias_) return;
    check(cudnnAddTensor(cudnn_, &kOne, described_.bias.get(), on.bias.get(), &kOne, described_.output.get(),
                         on.output.get()),
          "add the bias");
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
    std::stable_partition(found.begin(), found.end(),
                          [&](const auto& entry) { return tf32 || entry.mathType == CUDNN_FMA_MATH; });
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

class Gpu final : public Backend {
 public:
  Measurement compute(const Workload& workload, const Operands& operands, int repeats) override {
    return std::visit([&](const auto& shape) { return measure(shape, operands, std::max(repeats, kFewestRuns)); },
                      workload);
  }

 private:
  [[nodiscard]] Convolution kernel(const ConvShape& shape, bool tf32) const { return {cudnn_.get(), shape, tf32}; }

  /// cuBLAS is column-major, and sees each matrix transposed: it computes Cᵀ = Bᵀ × Aᵀ.
  [[nodiscard]] auto kernel(const MatmulShape& shape, bool tf32) const {
    check(cublasSetMathMode(cublas_.get(), tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH),
          "set the arithmetic");
    return [cublas = cublas_.get(), m = static_cast<int>(shape.rows), k = static_cast<int>(shape.depth),
            n = static_cast<int>(shape.columns)](const Buffers& on) {
      check(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &kOne, on.second.get(), n, on.first.get(), k, &kZero,
                        on.output.get(), n),
            "run the product");
    };
  }

  /// The median time between two events round `work`, after one run to warm up.
  template <class Work>
  double time(int runs, Work work) {
    work();
    return median_of(runs, [&] {
      check(cudaEventRecord(start_.get()), "record an event");
      work();
      check(cudaEventRecord(stop_.get()), "record an event");
      check(cudaEventSynchronize(stop_.get()), "finish the work");
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "read the events");
      return milliseconds / 1e3;
    });
  }

  template <class Shape>
  Measurement measure(const Shape& shape, const Operands& operands, int runs) {
    validate(shape, operands);
    const Buffers buffers{operands};
    const auto upload = [&] {
      buffers.first.upload(operands.first);
      buffers.second.upload(operands.second);
      buffers.bias.upload(operands.bias);
    };
    upload();
    Measurement result{.device = name_};
    {
      const auto fast = kernel(shape, true);
      result.tf32_seconds = time(runs, [&] { fast(buffers); });
    }
    // Plain float32 comes last, since its result is the one to keep.
    const auto exact = kernel(shape, false);
    result.seconds = time(runs, [&] { exact(buffers); });
    result.seconds_with_transfers = time(runs, [&] {
      upload();
      exact(buffers);
      buffers.output.download(operands.output);
    });
    return result;
  }

  std::string name_ = first_device();
  Cudnn cudnn_{"start"};
  Cublas cublas_{"start"};
  Event start_{"make an event"};
  Event stop_{"make an event"};
};

}  // namespace
}  // namespace catena::gpu

/// The caller owns the result.
extern "C" [[gnu::visibility("default")]] catena::Backend* catena_open_cudnn() { return new catena::gpu::Gpu; }

// The `cudnn` backend: cuDNN and cuBLAS on the first GPU, all on the default stream.

#include <mutex>
#include <set>

#include "host/backends/backend.hpp"
#include "host/backends/cudnn/layers.hpp"

namespace catena::gpu {
namespace {

constexpr int kFewestRuns = 5;

std::string first_device() {
  int count = 0;
  check(cudaGetDeviceCount(&count), "find a GPU");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0), "find a GPU");
  return static_cast<const char*>(properties.name);
}

class Gpu final : public Backend {
 public:
  Measurement compute(const Workload& workload, const Operands& operands, int repeats) override {
    return std::visit([&](const auto& shape) { return measure(shape, operands, std::max(repeats, kFewestRuns)); },
                      workload);
  }

  double compute(const Layer& layer) override {
    const std::scoped_lock lock{mutex_};
    layers_.upload(layer);
    if (seen_.emplace(&layer.operation, layer.samples).second) layers_.run(layer);
    const double seconds = time_once([&] { layers_.run(layer); });
    layers_.download(layer);
    return seconds;
  }

  [[nodiscard]] std::string device() const override { return name_; }

 private:
  /// The time between two events round `work`.
  template <class Work>
  double time_once(Work work) {
    check(cudaEventRecord(start_.get()), "record an event");
    work();
    check(cudaEventRecord(stop_.get()), "record an event");
    check(cudaEventSynchronize(stop_.get()), "finish the work");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "read the events");
    return milliseconds / 1e3;
  }

  /// The median, after one run to warm up.
  template <class Work>
  double time(int runs, Work work) {
    work();
    return median_of(runs, [&] { return time_once(work); });
  }

  template <class Shape>
  Measurement measure(const Shape& shape, const Operands& operands, int runs) {
    validate(shape, operands);
    const Buffer first{operands.first.size_bytes()};
    const Buffer second{operands.second.size_bytes()};
    const Buffer bias{operands.bias.size_bytes()};
    const Buffer output{operands.output.size_bytes()};
    const Pointers buffers{first.get(), second.get(), bias.get(), output.get()};
    const auto upload = [&] {
      first.upload(operands.first);
      second.upload(operands.second);
      bias.upload(operands.bias);
    };
    upload();
    Measurement result{.device = name_};
    {
      const Product fast = product(libraries_, shape, true);
      result.tf32_seconds = time(runs, [&] { fast(buffers); });
    }
    // Plain float32 comes last, since its result is the one to keep.
    const Product exact = product(libraries_, shape, false);
    result.seconds = time(runs, [&] { exact(buffers); });
    result.seconds_with_transfers = time(runs, [&] {
      upload();
      exact(buffers);
      output.download(operands.output);
    });
    return result;
  }

  std::string name_ = first_device();
  Libraries libraries_;
  std::mutex mutex_;
  Layers layers_{libraries_};
  std::set<std::pair<const Operation*, Index>> seen_;  ///< the layers that are warm, with their samples
  Event start_{"make an event"};
  Event stop_{"make an event"};
};

}  // namespace
}  // namespace catena::gpu

/// The caller owns the result.
extern "C" [[gnu::visibility("default")]] catena::Backend* catena_open_cudnn() { return new catena::gpu::Gpu; }

#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "host/backends/layer.hpp"

namespace catena {

using Workload = std::variant<ConvShape, MatmulShape>;

/// Wall-clock time on real hardware.
struct Measurement {
  std::string device;
  double seconds = 0;                            ///< on a GPU, the kernel alone, in plain float32
  std::optional<double> seconds_with_transfers;  ///< on a GPU
  std::optional<double> tf32_seconds;            ///< on a GPU, the kernel as it runs with TF32 allowed
};

/// Computes the bare result, to compare the array's with.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// With `repeats` above 1, the time is the median of that many runs.
  virtual Measurement compute(const Workload& workload, const Operands& operands, int repeats) = 0;
  /// Returns the seconds that it took; on a GPU, without the transfers. Any thread may call this.
  virtual double compute(const Layer& layer) = 0;
  [[nodiscard]] virtual std::string device() const = 0;
};

/// Eigen, on one thread.
std::unique_ptr<Backend> open_cpu();
/// Loads the plug-in. Throws an Error that says why, where there is no GPU to use.
std::unique_ptr<Backend> open_cudnn();

/// By name. The array, "cgra", is not a Backend, and gives null.
inline std::unique_ptr<Backend> open_backend(std::string_view name) {
  if (name == "cgra") return nullptr;
  return name == "cpu" ? open_cpu() : open_cudnn();
}

template <class Measure>
double median_of(int count, Measure measure) {
  std::vector<double> values(count);
  std::ranges::generate(values, measure);
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace catena

#pragma once

#include "host/formats/tensor.hpp"
#include "sim/error.hpp"

namespace catena {

/// The memory that a file's content may still expand to. Trained weights shrink to a twentieth at best.
class Allowance {
 public:
  explicit Allowance(std::uint64_t file_bytes) : file_bytes_{file_bytes} {}

  /// Call these before allocating. They throw an Error once the allowance is spent.
  void take(std::uint64_t bytes) {
    const std::uint64_t most = kAlways + kTimes * file_bytes_;
    if (bytes > most - taken_) {
      fail("its content would expand to more than {} bytes, the limit for a file of {}", grouped(most),
           grouped(file_bytes_));
    }
    taken_ += bytes;
  }
  Index take_floats(const Dimensions& shape) {
    const Index count = count_elements(shape, "its array");
    take(count * sizeof(float));
    return count;
  }

 private:
  static constexpr std::uint64_t kAlways = 128 << 20;
  static constexpr std::uint64_t kTimes = 64;

  std::uint64_t file_bytes_;
  std::uint64_t taken_ = 0;
};

}  // namespace catena

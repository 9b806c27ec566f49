#pragma once

#include <optional>

#include "kernels/tiling.hpp"

namespace catena {

/// Costs a tiling without building its program, well enough to rank thousands of them. The figures come from the
/// timing model's functions, called on a stand-in that has only the program's sizes.
class Estimator {
 public:
  explicit Estimator(const Machine& machine);

  /// What the shortest program costs to start.
  double start_cycles() { return overhead(0, 0, 0).blocking; }
  /// Two lower bounds for every tiling that differs from `geometry`, which has one filter and a piece of one pixel,
  /// only in its piece, filters and loop order. The first counts only execution and packing, and is the quicker.
  [[nodiscard]] double least_work(const Geometry& geometry) const;
  double least_cycles(const Geometry& geometry, Index most_filters);
  /// None if the tiling does not fit local memory, or its overlapped buffers would collide.
  [[nodiscard]] std::optional<double> cycles(const Geometry& geometry);

 private:
  struct Overhead {
    double blocking = 0;
    double overlapped = 0;  ///< while the array runs
  };

  void prepare(const Geometry& geometry, Index output_ranges);
  Overhead overhead(std::uint64_t age, std::size_t loads, std::size_t drains);
  [[nodiscard]] double transfer(Transfer::Direction direction, Index floats) const;
  [[nodiscard]] bool collides(const Geometry& geometry) const;
  [[nodiscard]] double packing(const Geometry& geometry, Index packed_input, bool unpacks) const;

  const Machine& machine_;
  std::shared_ptr<Program> program_ = std::make_shared<Program>();
  Launch launch_{program_};
  Script script_;
  Overhead cold_, warm_;
  double per_load_ = 0;
  double per_drain_ = 0;
};

}  // namespace catena

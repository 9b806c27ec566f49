#pragma once

#include <algorithm>
#include <mutex>
#include <variant>

#include "kernels/run.hpp"

namespace catena {

using Kernel = std::variant<ConvShape, MatmulShape, PoolShape, ElementwiseShape>;

/// Finds the plan with the fewest predicted cycles on one machine, the classic mapping included, and remembers it by
/// shape. Several threads may share a planner.
class Planner {
 public:
  explicit Planner(Machine machine);

  /// Throws an Error if the shape is invalid or the machine too small for it.
  std::shared_ptr<const Plan> plan(const Kernel& kernel);

 private:
  const Machine machine_;
  std::mutex mutex_;
  std::vector<std::pair<Kernel, std::shared_ptr<const Plan>>> plans_;
};

/// The cycles that no mapping can avoid.
struct Roofline {
  double compute = 0;   ///< the operations at the machine's peak
  double transfer = 0;  ///< each operand that is needed crossing the link once

  [[nodiscard]] double cycles() const { return std::max(compute, transfer); }
};

Roofline roofline(const Kernel& kernel, const Machine& machine);

}  // namespace catena

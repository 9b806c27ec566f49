#pragma once

#include <span>

namespace catena {

/// How far values are from their reference, over any number of pieces.
struct Difference {
  double largest = 0;
  double magnitude = 0;  ///< the reference's largest finite one

  /// NaNs agree with NaNs and infinities with equal ones; any other pair with one of them is infinitely far apart.
  void add(std::span<const float> values, std::span<const float> reference);
  void add(const Difference& other);
  [[nodiscard]] double error() const { return largest == 0 ? 0 : largest / magnitude; }
};

/// The largest difference over the reference's largest finite magnitude.
double max_error(std::span<const float> values, std::span<const float> reference);

}  // namespace catena

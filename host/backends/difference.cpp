#include "host/backends/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace catena {

void Difference::add(std::span<const float> values, std::span<const float> reference) {
  Difference piece;
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const double value = values[i];
    const double expected = reference[i];
    if (const double gap = std::abs(value - expected); std::isfinite(gap)) {
      piece = {std::max(piece.largest, gap), std::max(piece.magnitude, std::abs(expected))};
    } else if (value != expected && !(std::isnan(value) && std::isnan(expected))) {
      piece.largest = std::numeric_limits<double>::infinity();
    }
  }
  add(piece);
}

void Difference::add(const Difference& other) {
  largest = std::max(largest, other.largest);
  magnitude = std::max(magnitude, other.magnitude);
}

double max_error(std::span<const float> values, std::span<const float> reference) {
  Difference difference;
  difference.add(values, reference);
  return difference.error();
}

}  // namespace catena

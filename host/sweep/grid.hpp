#pragma once
// The machines of a sweep.

#include <optional>

#include "host/sweep/workload.hpp"

namespace catena {

inline constexpr std::size_t kMostPoints = 100'000;

/// A key of the machine, or `machine` itself, and the values that it takes.
struct Axis {
  std::string key;
  std::vector<std::string> values;
};

/// "chips=1,2,4". A value may be a range of whole numbers, FIRST:LAST or FIRST:LAST:STEP.
Axis parse_axis(std::string_view text);

struct Point {
  std::vector<std::string> values;  ///< one for each axis
  Machine machine;
  std::optional<LayerCosts> layers;  ///< once it has been timed
  std::string error;                 ///< why it has no figures
  bool pareto = false;               ///< no other point is as fast and as small, and better in one
  bool pareto_energy = false;        ///< likewise for time and energy

  [[nodiscard]] Cost total() const;
};

struct SweepGrid {
  /// The last axis changes fastest. `settings` apply to each machine of an axis `machine` as they did to `base`.
  /// An unknown key throws an Error, but a value out of range is only its points' error.
  SweepGrid(const Machine& base, const std::vector<std::string>& settings, std::vector<Axis> varied);

  /// "chips=4 lmm_kib=32"
  [[nodiscard]] std::string label(const Point& point) const;
  /// Whether every timed machine has an estimate of its area. If not, sizes are compared in reference chips.
  [[nodiscard]] bool has_areas() const;
  void mark_fronts();

  std::vector<Axis> axes;
  std::vector<Point> points;
};

}  // namespace catena

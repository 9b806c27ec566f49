#pragma once
// What a run of a network found.

#include "host/backends/comparison.hpp"

namespace catena {

/// One backend's part in one layer.
struct Contribution {
  double seconds = 0;                    ///< wall-clock; for the array, of its simulation
  std::optional<Difference> difference;  ///< from the backend whose outputs are kept, where that is other code
};

/// Sums over batches, of one layer or of all.
struct Cost {
  std::uint64_t macs = 0;
  Counters counters;
  std::uint64_t setup_cycles = 0;
  double roofline_cycles = 0;
  double peak_cycles = 0;  ///< that the multiply-adds would take at the machine's peak

  Cost& operator+=(const Cost& other);
  [[nodiscard]] double utilization() const;
};

struct LayerResult {
  std::string name;
  std::string op;
  Dimensions shape;
  Kernel kernel;                     ///< of the first batch, like the plan
  std::shared_ptr<const Plan> plan;  ///< none where the host runs the layer
  Cost cost;
  std::map<std::string, Contribution> contributions;  ///< by backend

  [[nodiscard]] std::optional<double> max_error(const std::string& checker) const;
};

struct Participant {
  std::string device;
  std::string unavailable;  ///< why it did not run
  double seconds = 0;       ///< for the array, of the busiest thread; for the others, as on one thread
};

struct NetworkResult {
  Machine machine;
  std::string backend;
  double tolerance = 0;
  Index images = 0;
  Index batch = 0;
  int threads = 0;  ///< that computed the array's values
  double planning_seconds = 0;
  std::map<std::string, Participant> participants;  ///< by backend
  std::vector<LayerResult> layers;
  HazardLog hazards;
  std::optional<double> accuracy;
  Tensor first_outputs;  ///< of the first few images, if the model gives one list for each

  [[nodiscard]] bool simulated() const { return participants.contains("cgra"); }
  [[nodiscard]] Cost total() const;
  /// The largest over the layers. Nothing if this backend checked none.
  [[nodiscard]] std::optional<double> max_error(const std::string& checker) const;
  /// For each cross-check that failed, a line that names its first layer.
  [[nodiscard]] std::vector<std::string> disagreements() const;
};

}  // namespace catena

#pragma once

#include <list>

#include "host/formats/output_file.hpp"
#include "host/sweep/grid.hpp"

namespace catena {

/// Each may be empty, or "-" for standard output.
struct SweepFiles {
  std::filesystem::path csv;
  std::filesystem::path json;
  std::filesystem::path layers;  ///< CSV, with a row for each layer on each machine
  std::filesystem::path report;
};

/// One workload on a grid of machines. Each result goes at once into a journal beside the first output file, from which
/// a sweep that was killed resumes. Results are known by workload and machine, so the grid may have changed meanwhile.
class Sweep {
 public:
  using Progress = std::function<void(std::size_t done, std::size_t points)>;

  /// Fails at once if a file cannot be written.
  Sweep(SweepWorkload workload, SweepGrid grid, const SweepFiles& files = {});

  [[nodiscard]] const SweepWorkload& workload() const { return workload_; }
  [[nodiscard]] const SweepGrid& grid() const { return grid_; }
  /// How many points came from the journal.
  [[nodiscard]] std::size_t resumed() const { return resumed_; }
  /// The points that have neither figures nor an error yet.
  [[nodiscard]] std::vector<std::size_t> pending() const;

  /// Times the pending points here, one on each thread. `progress` is called by one thread at a time.
  void run(int threads, const Progress& progress = {}, const std::function<void()>& poll = {});

  /// For points that are timed elsewhere. After an error that is `passing`, such as a lost worker, the journal stays.
  void record(std::size_t point, LayerCosts layers);
  void record_error(std::size_t point, std::string message, bool passing);

  /// Marks the Pareto fronts, writes the files and removes the journal.
  void finish();

 private:
  using Writer = void (*)(std::ostream&, const Sweep&);

  [[nodiscard]] std::string key(const Point& point) const;
  void resume();

  SweepWorkload workload_;
  SweepGrid grid_;
  std::list<std::pair<OutputFile, Writer>> outputs_;
  std::size_t workload_hash_ = 0;
  std::filesystem::path journal_path_;
  std::ofstream journal_;
  std::size_t resumed_ = 0;
  bool keep_journal_ = false;
};

}  // namespace catena

#pragma once
// What the files of the module `catena._core` share. The package's Python files turn it into the public interface.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

#include "host/trace/recording.hpp"

namespace catena::python {

namespace nb = nanobind;

using Floats = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;
using Poll = std::function<void()>;

/// A machine with the plans that have been made for it. Threads may share it.
class PlannedMachine {
 public:
  explicit PlannedMachine(Machine described) : machine{std::move(described)} {}

  std::shared_ptr<const Simulation> prepared(const Workload& workload, Mapping mapping);

  const Machine machine;

 private:
  struct Entry {
    Workload workload;
    Mapping mapping;
    std::shared_ptr<const Simulation> simulation;
  };

  std::mutex mutex_;
  std::vector<Entry> entries_;  ///< the last one used comes last
};

/// What a run has to say. Only the JSON is made unasked.
struct Report {
  std::string json;
  std::vector<std::string> failures;  ///< of checks and cross-checks
  std::function<std::string()> text;
  std::function<std::string()> page;
};

/// The options that every kind of run takes.
ComparisonOptions comparison_options(const std::vector<std::string>& checks, double tolerance, int threads,
                                     bool values);
Mapping mapping_named(std::string_view name);
std::vector<std::string> errors_in(const HazardLog& log);

/// The report page of a finished run, which `repeat` runs again without values. So a run that is never shown pays
/// nothing.
std::string recorded_page(const RunVerdict& verdict, const std::function<void(Recording&)>& repeat);

/// Names and messages quote users' files, which need not be UTF-8.
nb::str to_python(std::string_view text);

/// Returns what `work(poll)` does, without the GIL. Any of its threads may call `poll`, which throws once a signal's
/// handler has raised, as Ctrl-C's does.
template <class Work>
auto interruptible(const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kPatience{100};
  struct Stopped {};
  std::atomic<bool> stopped = false;
  const std::thread::id caller = std::this_thread::get_id();
  Clock::time_point due = Clock::now() + kPatience;
  const Poll poll = [&] {
    if (!stopped && std::this_thread::get_id() == caller && Clock::now() >= due) {
      const nb::gil_scoped_acquire gil;
      stopped = PyErr_CheckSignals() != 0;
      due = Clock::now() + kPatience;
    }
    if (stopped) throw Stopped{};
  };
  try {
    const nb::gil_scoped_release released;
    return work(poll);
  } catch (...) {
    if (stopped) throw nb::python_error{};
    throw;
  }
}

void bind_device(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_networks(nb::module_& module);
void bind_sweeps(nb::module_& module);

}  // namespace catena::python

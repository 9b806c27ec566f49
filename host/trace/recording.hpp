#pragma once

#include <iosfwd>

#include "host/options/simulation_options.hpp"
#include "host/trace/journal.hpp"

namespace catena {

/// All that --trace, --report and --why ask for, and their files. If they ask for nothing, every call is free and the
/// tracers are null. One thread at a time may use it.
///
///   Recording recording{options};
///   recording.start(Journal::Kind::kNetwork, machine);
///   for each layer of the batch numbered recording.batch():
///     run(plan, machine, operands, {.trace = recording.begin_layer(...)}), or recording.host_layer(...)
///   recording.finish(verdict, std::cout);
class Recording {
 public:
  /// Fails at once on a bad window or a file that cannot be written. With `keep_page`, `page` works without --report.
  explicit Recording(const SimulationOptions& options, bool keep_page = false);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  void start(Journal::Kind kind, const Machine& machine);

  /// The one batch of a network that is recorded, from 0. `finish` adds the others as a sum.
  [[nodiscard]] std::uint64_t batch() const { return batch_; }
  /// For RunOptions::trace, in this layer's one run.
  Tracer* begin_layer(const TracedLayer& layer);
  void host_layer(std::string name, std::string op, std::uint64_t cycles, std::uint64_t macs = 0);
  /// For the DeviceOptions::trace of a program.
  Tracer* tracer();

  /// Commits the files, and prints the answer to --why on `out`. Warns on standard error if the window held nothing.
  void finish(const RunVerdict& verdict, std::ostream& out);
  /// The report as HTML, after `finish`.
  [[nodiscard]] const std::string& page() const { return page_; }

 private:
  struct Writers;

  std::uint64_t batch_;
  std::unique_ptr<Writers> writers_;
  std::string page_;
};

}  // namespace catena

#include "host/trace/recording.hpp"

#include <cctype>

#include "host/formats/output_file.hpp"
#include "host/report/page.hpp"
#include "host/report/table.hpp"
#include "host/trace/recorder.hpp"
#include "host/trace/timeline_trace.hpp"
#include "host/trace/waveform.hpp"
#include "host/trace/why.hpp"
#include "sim/error.hpp"
#include "sim/trace/printable.hpp"
#include "sim/trace/stage_trace.hpp"

namespace catena {

// NOLINTNEXTLINE(misc-use-internal-linkage): Writers holds one
enum class TraceFormat : std::uint8_t { kStages, kWaveform, kTimeline };

namespace {

TraceFormat format_of(const std::string& file) {
  std::string extension = std::filesystem::path{file}.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (file == "-" || extension == ".txt") return TraceFormat::kStages;
  if (extension == ".vcd") return TraceFormat::kWaveform;
  if (extension == ".json") return TraceFormat::kTimeline;
  fail("--trace {}: the format follows the extension\n  .txt is a stage trace, .vcd a waveform and .json a timeline",
       file);
}

void warn(const std::string& text) { fmt::print(stderr, "catena: warning: {}\n", text); }

}  // namespace

struct Recording::Writers {
  Writers(const SimulationOptions& options, bool keep_page);
  void warn_if_empty(const RunVerdict& verdict) const;

  bool values;
  bool wants_page;
  Recorder recorder;
  TraceFormat format = TraceFormat::kStages;
  std::optional<OutputFile> trace_file;
  std::optional<OutputFile> report_file;
  std::unique_ptr<Tracer> trace;
  std::optional<Snapshots> snapshots;
  std::optional<Why> why;
};

Recording::Writers::Writers(const SimulationOptions& options, bool keep_page)
    : values{!options.timing_only}, wants_page{keep_page || !options.report.empty()}, recorder{ChosenWindow{options}} {
  if (!options.trace.empty()) format = format_of(options.trace);
  if (!values && (!options.why.empty() || (!options.trace.empty() && format == TraceFormat::kStages)))
    fail("--timing-only computes no values, so it goes with neither a stage trace nor why");
  if (!options.trace.empty()) trace_file.emplace(options.trace);
  if (!options.report.empty()) report_file.emplace(options.report);
  if (!options.why.empty()) recorder.add(why.emplace(options.why, recorder.window(), recorder.journal()));
}

void Recording::Writers::warn_if_empty(const RunVerdict& verdict) const {
  const ChosenWindow& window = recorder.window();
  const std::uint64_t launches = recorder.chosen_launches();
  const auto* const operations = dynamic_cast<const WindowTracer*>(trace.get());
  if (launches == 0 && !window.layer.empty()) {
    warn(fmt::format("the trace is empty: nothing named '{}' ran on the array\n  these did: {}",
                     printable(window.layer),
                     names_on_array(verdict.regions.empty() ? recorder.journal().layers : verdict.regions)));
  } else if (launches <= window.launches.first || (values && operations != nullptr && operations->operations() == 0)) {
    warn(fmt::format("the trace is empty: its window lies beyond the run, which has {} there",
                     counted(launches, "launch", "es")));
  }
}

Recording::Recording(const SimulationOptions& options, bool keep_page) : batch_{options.trace_batch} {
  options.check_files();
  if (options.records() || keep_page) {
    writers_ = std::make_unique<Writers>(options, keep_page);
  } else if (options.has_window()) {
    fail("a --trace-… option chooses the window of --trace, --report or why, but none of these is given");
  }
}

Recording::~Recording() = default;

void Recording::start(Journal::Kind kind, const Machine& machine) {
  if (!writers_) return;
  Recorder& recorder = writers_->recorder;
  recorder.start(kind, machine);
  if (writers_->wants_page) recorder.add(writers_->snapshots.emplace(recorder.window(), recorder.journal()));
  if (!writers_->trace_file) return;
  std::ostream& out = writers_->trace_file->stream();
  switch (writers_->format) {
    case TraceFormat::kStages: writers_->trace = std::make_unique<StageTrace>(out, recorder.window()); break;
    case TraceFormat::kWaveform:
      writers_->trace = std::make_unique<Waveform>(out, recorder.window(), recorder.journal());
      break;
    case TraceFormat::kTimeline: writers_->trace = std::make_unique<TimelineTrace>(out, recorder.journal()); break;
  }
  recorder.add(*writers_->trace);
}

Tracer* Recording::begin_layer(const TracedLayer& layer) {
  if (writers_) writers_->recorder.begin_layer(layer);
  return tracer();
}

void Recording::host_layer(std::string name, std::string op, std::uint64_t cycles, std::uint64_t macs) {
  if (!writers_) return;
  RunPart part{std::move(name), std::move(op), macs};
  part.counters.cycles.at(static_cast<std::size_t>(Phase::kHost)) = cycles;
  writers_->recorder.host_layer(std::move(part));
}

Tracer* Recording::tracer() { return writers_ ? &writers_->recorder : nullptr; }

void Recording::finish(const RunVerdict& verdict, std::ostream& out) {
  if (!writers_) return;
  Recorder& recorder = writers_->recorder;
  recorder.close(verdict.counters);
  if (writers_->snapshots) page_ = report_page(verdict, recorder.journal(), *writers_->snapshots, batch_);
  if (writers_->report_file) {
    writers_->report_file->stream() << page_;
    writers_->report_file->commit();
  }
  if (writers_->trace_file) writers_->trace_file->commit();
  if (writers_->why) {
    out << writers_->why->answer() << std::flush;
  } else if (writers_->trace || !recorder.window().layer.empty() || recorder.window().launches_given) {
    writers_->warn_if_empty(verdict);
  }
}

}  // namespace catena

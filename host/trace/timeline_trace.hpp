#pragma once

#include <ostream>

#include "host/trace/journal.hpp"

namespace catena {

/// Writes a timeline in the Trace Event Format, which Perfetto opens.
class TimelineTrace final : public Tracer {
 public:
  TimelineTrace(std::ostream& out, const Journal& journal);

  void elapse(const Stretch& stretch) override;
  void finish() override;

 private:
  enum Track : int { kLayers = 1, kLaunches, kHost, kLink, kDma, kFirstChip };

  void name_track(int track, std::string_view name);
  /// `more` is further members of the slice's arguments, each after a comma.
  void slice(int track, std::string_view name, std::uint64_t begin, std::uint64_t cycles, std::string_view more = "");
  void write_span(const Span& span, const Stretch& stretch);
  void write_sum(const Stretch& stretch);

  std::ostream& out_;
  const Journal& journal_;
};

}  // namespace catena

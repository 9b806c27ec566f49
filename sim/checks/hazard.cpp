#include "sim/checks/hazard.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace catena {

std::string_view name_of(HazardKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"range-too-large",  "stray-load",      "stray-store",        "stale-input",   "never-fetched",
       "unwritten-output", "host-write-lost", "overlapping-stores", "merged-ranges", "buffer-collision",
       "wrong-post-drain", "zero-iterations", "lost-results",       "never-drained", "unsaved-input",
       "invisible-store",  "overtaken-store", "results-refreshed",  "unpaired-load", "ignored-load",
       "unwritten-tail",   "unaligned-range", "suppressed-load",    "mixed-folding"});
  static_assert(kNames.size() == static_cast<std::size_t>(HazardKind::kMixedFolding) + 1);
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string Hazard::describe() const {
  const std::size_t cure = std::min(message.find('\n'), message.size());
  return fmt::format("{}: {}: {} [{}{}]{}\n", site.describe(), is_error(kind) ? "error" : "warning",
                     message.substr(0, cure), name_of(kind), count > 1 ? fmt::format(", {} times", grouped(count)) : "",
                     message.substr(cure));
}

Hazard* HazardLog::find(HazardKind kind, const Site& site) {
  const auto& lines = index_[kind];
  const auto found = lines.find(site.source);
  return found == lines.end() ? nullptr : &entries_[found->second];
}

bool HazardLog::has(HazardKind kind, const Site& site) const {
  const auto lines = index_.find(kind);
  return lines != index_.end() && lines->second.contains(site.source);
}

void HazardLog::add(Hazard hazard) {
  index_[hazard.kind][hazard.site.source] = entries_.size();
  entries_.push_back(std::move(hazard));
}

void HazardLog::merge(const HazardLog& other) {
  for (const Hazard& hazard : other.entries_) {
    if (Hazard* known = find(hazard.kind, hazard.site)) {
      known->count += hazard.count;
    } else {
      add(hazard);
    }
  }
}

bool HazardLog::failed() const {
  return std::ranges::any_of(entries_, [](const Hazard& hazard) { return is_error(hazard.kind); });
}

}  // namespace catena

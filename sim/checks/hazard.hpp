#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/program/program.hpp"

namespace catena {

/// A mistake that the hardware passes over in silence. docs/checks.md explains each.
enum class HazardKind : std::uint8_t {
  // These corrupt a result.
  kRangeTooLarge,
  kStrayLoad,
  kStrayStore,
  kStaleInput,
  kNeverFetched,
  kUnwrittenOutput,
  kHostWriteLost,
  kOverlappingStores,
  kMergedRanges,
  kBufferCollision,
  kWrongPostDrain,
  kZeroIterations,
  kLostResults,
  kNeverDrained,
  // These are likely mistakes.
  kUnsavedInput,
  kInvisibleStore,
  kOvertakenStore,
  kResultsRefreshed,
  kUnpairedLoad,
  kIgnoredLoad,
  kUnwrittenTail,
  kUnalignedRange,
  kSuppressedLoad,
  kMixedFolding,
};

constexpr bool is_error(HazardKind kind) { return kind <= HazardKind::kNeverDrained; }
/// Such as "stray-load".
std::string_view name_of(HazardKind kind);

struct Hazard {
  HazardKind kind;
  Site site;            ///< of the first occurrence
  std::string message;  ///< the cause, and on a second line the cure
  std::uint64_t count = 1;

  /// "conv.c:88: row 12, column 2: error: …", ending in a newline.
  [[nodiscard]] std::string describe() const;
};

/// Keeps one entry for each kind and source line.
class HazardLog {
 public:
  /// `message` is called only for a new entry.
  template <class Message>
  void report(HazardKind kind, const Site& site, Message message) {
    if (Hazard* known = find(kind, site)) {
      ++known->count;
    } else {
      add({kind, site, message()});
    }
  }
  void merge(const HazardLog& other);

  [[nodiscard]] bool has(HazardKind kind, const Site& site) const;
  [[nodiscard]] const std::vector<Hazard>& entries() const { return entries_; }
  /// Whether any entry is an error.
  [[nodiscard]] bool failed() const;

 private:
  Hazard* find(HazardKind kind, const Site& site);
  void add(Hazard hazard);

  std::vector<Hazard> entries_;
  std::map<HazardKind, std::map<std::string, std::size_t>> index_;
};

}  // namespace catena

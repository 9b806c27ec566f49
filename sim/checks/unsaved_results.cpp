#include "sim/checks/unsaved_results.hpp"

#include <algorithm>
#include <cstring>

#include "sim/error.hpp"

namespace catena {
namespace {

/// The bytes of `part`, out of those of `whole`.
template <class Span>
Span slice(Span bytes, Interval whole, Interval part) {
  return bytes.subspan(part.begin - whole.begin, part.size());
}

bool same(ConstBytes a, ConstBytes b) { return std::memcmp(a.data(), b.data(), a.size()) == 0; }

/// The first index below `count` that passes `test`, or `count`.
template <class Test>
std::size_t first_index(std::size_t count, Test test) {
  std::size_t index = 0;
  while (index < count && !test(index)) ++index;
  return index;
}

std::string lost_message(HazardKind reason, std::size_t bytes) {
  const std::string results = fmt::format("the results in this {}-byte range", grouped(bytes));
  if (reason == HazardKind::kLostResults) {
    return results +
           " are lost, because another region starts before they are drained\n  put //EMAX5A drain_dirty_lmm between "
           "the two";
  }
  if (reason == HazardKind::kWrongPostDrain) {
    return results +
           " are lost, because the next launch does not write them back\n  its ptop must be this launch's top, with "
           "force 0";
  }
  return results +
         " never reach host memory\n  put //EMAX5A drain_dirty_lmm after the last launch, starting in column 0";
}

}  // namespace

bool UnsavedResults::lies_in(const Entry& entry, const Area& area, int chip) {
  return entry.memory == &memory_.under(chip, area.site.cell.row) && entry.area->partition == area.partition;
}

std::vector<std::byte> UnsavedResults::host_copy(Interval range) const {
  std::vector<std::byte> copy(range.size());
  memory_.host().read(range.begin, copy);
  return copy;
}

std::byte* UnsavedResults::expect_stores(const Area& area, int chip, Interval range, ConstBytes window, bool as_in_host,
                                         bool covered) {
  auto entry =
      std::ranges::find_if(entries_, [&](const Entry& old) { return old.range == range && lies_in(old, area, chip); });
  if (entry == entries_.end()) {
    entry = entries_.insert(entry, {&area, &memory_.under(chip, area.site.cell.row), range, {}, {}, launch_});
    if (!covered || memory_.host().may_change(range)) {
      entry->host = Block{range.size()};
      memory_.host().read(range.begin, entry->host.bytes());
    }
    if (!as_in_host && !covered && !same(window, entry->host.bytes())) {
      entry->written = Block{range.size()};
      std::ranges::fill(entry->written.bytes(), std::byte{});
    }
  }
  entry->last_launch = launch_;
  if (covered) entry->written = {};
  return entry->written.data.get();
}

bool UnsavedResults::holds(const Area& area, int chip, Interval range) {
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return entry.range == range && lies_in(entry, area, chip); });
}

bool UnsavedResults::overlaps(Interval range) const {
  return std::ranges::any_of(
      entries_, [&](const Entry& entry) { return entry.first_launch < launch_ && !(entry.range & range).empty(); });
}

void UnsavedResults::overlay(Interval range, Bytes bytes) const {
  for (const Entry& entry : entries_) {
    const Interval part = entry.range & range;
    if (part.empty() || entry.first_launch == launch_) continue;
    std::vector<std::byte> local(part.size());
    entry.memory->read(entry.area->partition, part.begin, local);
    for (Address at = part.begin; at < part.end; ++at) {
      if (!entry.written.data || entry.written.bytes()[at - entry.range.begin] != std::byte{}) {
        bytes[at - range.begin] = local[at - part.begin];
      }
    }
  }
}

void UnsavedResults::before_load(const Program& program, const std::vector<Share>& shares) {
  for (const Share& share : shares) {
    const Area& area = program.areas[share.area];
    if (!area.stored) continue;
    for (const Entry& entry : entries_) {
      const Interval part = entry.range & share.addresses;
      if (part.empty() || !lies_in(entry, area, share.chip) ||
          memory_.host().equals(part.begin, memory_.contents(program, {share.area, share.chip, part}))) {
        continue;
      }
      log_.report(HazardKind::kResultsRefreshed, area.site, [] {
        return "another row of this column loads an overlapping range, which overwrites this cell's unsaved "
               "results\n  keep the ranges apart, or move one to another column";
      });
    }
  }
}

/// Returns false if two areas give different answers for one word.
bool UnsavedResults::check_answers(const Program& program, const std::vector<Share>& shares) {
  for (auto share = shares.begin(); share != shares.end(); ++share) {
    for (const Share& earlier : std::span{shares.begin(), share}) {
      const Interval part = share->addresses & earlier.addresses;
      if (part.empty()) continue;
      const ConstBytes first = memory_.contents(program, {earlier.area, earlier.chip, part});
      const std::vector<std::byte> answer{first.begin(), first.end()};
      if (same(answer, memory_.contents(program, {share->area, share->chip, part}))) continue;
      log_.report(HazardKind::kOverlappingStores, program.areas[share->area].site, [&] {
        return fmt::format(
            "on chip {} this range shares {} bytes with that of row {} on chip {}, and both answer the write-back\n  "
            "give each row of a column, and each chip, a range of its own",
            share->chip, grouped(part.size()), program.areas[earlier.area].site.cell.row, earlier.chip);
      });
      return false;
    }
  }
  return true;
}

void UnsavedResults::check_saved(const Entry& entry, Interval part, ConstBytes local) {
  if (!entry.host.data) return;
  const ConstBytes before = slice(entry.host.bytes(), entry.range, part);
  const std::size_t skipped = part.begin - entry.range.begin;
  if (!memory_.host().equals(part.begin, before)) {
    const std::vector<std::byte> now = host_copy(part);
    const std::size_t at =
        first_index(now.size(), [&](std::size_t i) { return now[i] != before[i] && now[i] != local[i]; });
    if (at < now.size()) {
      log_.report(HazardKind::kHostWriteLost, entry.area->site, [&] {
        return fmt::format(
            "the host changed byte {} of this range while its results were still in the array, and the write-back "
            "overwrites that\n  drain before the host writes there",
            grouped(skipped + at));
      });
    }
  }
  if (!entry.written.data) return;
  const ConstBytes written = slice(entry.written.bytes(), entry.range, part);
  std::byte any{};
  for (std::size_t i = 0; i < local.size(); ++i) any |= (local[i] ^ before[i]) & ~written[i];
  if (any == std::byte{}) return;
  const std::size_t at =
      first_index(local.size(), [&](std::size_t i) { return written[i] == std::byte{} && local[i] != before[i]; });
  if (entry.area->packed && std::memchr(&written[at], 0xff, written.size() - at) == nullptr) {
    return log_.report(HazardKind::kUnwrittenTail, entry.area->site, [] {
      return "the write-back fills the rest of the range, after the last word stored, with leftovers\n  that is "
             "harmless if the host never reads past the data";
    });
  }
  log_.report(HazardKind::kUnwrittenOutput, entry.area->site, [&] {
    return fmt::format(
        "nothing is stored to byte {} of this {}-byte range, so the write-back replaces the host's value with a "
        "leftover\n  shorten the range to what is stored, or fetch it first with force 1",
        grouped(skipped + at), grouped(entry.range.size()));
  });
}

void UnsavedResults::before_write_back(const Program& program, const std::vector<Share>& shares, bool running) {
  const bool consistent = check_answers(program, shares);
  for (const Share& share : shares) {
    const Area& area = program.areas[share.area];
    const ConstBytes local = memory_.contents(program, share);
    bool expected = !consistent;
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const Interval part = entry->range & share.addresses;
      const bool own = !part.empty() && lies_in(*entry, area, share.chip);
      if (own && consistent) check_saved(*entry, part, slice(local, share.addresses, part));
      expected = expected || (own && part == share.addresses);
      if (own && part == entry->range) {
        entry = entries_.erase(entry);
        continue;
      }
      // This write is not the host's doing.
      if (!part.empty() && entry->host.data)
        std::memcpy(slice(entry->host.bytes(), entry->range, part).data(), slice(local, share.addresses, part).data(),
                    part.size());
      ++entry;
    }
    if (expected || !running || memory_.host().equals(share.addresses.begin, local)) continue;
    log_.report(HazardKind::kWrongPostDrain, area.site, [] {
      return "the post-drain writes back bytes that the last launch did not store\n  ptop and plen must name the "
             "last launch's range, and with mapdist the first load must move at every launch";
    });
  }
}

void UnsavedResults::report_lost(const Entry& entry, HazardKind reason) {
  std::vector<std::byte> results = host_copy(entry.range);
  overlay(entry.range, results);
  if (memory_.host().equals(entry.range.begin, results)) return;
  log_.report(reason, entry.area->site, [&] { return lost_message(reason, entry.range.size()); });
}

void UnsavedResults::end_launch() {
  const auto lost = [&](const Entry& entry) { return entry.last_launch < launch_; };
  for (const Entry& entry : entries_) {
    if (lost(entry)) report_lost(entry, HazardKind::kWrongPostDrain);
  }
  entries_.remove_if(lost);
  ++launch_;
}

void UnsavedResults::abandon(HazardKind reason) {
  for (const Entry& entry : entries_) report_lost(entry, reason);
  entries_.clear();
}

}  // namespace catena

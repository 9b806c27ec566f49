#include "sim/memory/driver.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace catena {
namespace {

using Direction = Transfer::Direction;
using Kind = Descriptor::Kind;
using Role = Area::Role;

/// A chain of adjoining ranges ends once it is longer than this.
constexpr std::size_t kLongestChain = std::size_t{8192} * 4;

Kind kind_of(const Area& area, bool force) {
  if (force && area.range.other_top) return Kind::kNone;
  switch (area.role) {
    case Role::kLoad: return force ? Kind::kForced : Kind::kRead;
    case Role::kStore: return force ? Kind::kUpdate : Kind::kWrite;
    case Role::kPrefetch: return force ? Kind::kNone : Kind::kPrefetch;
    case Role::kPostDrain: return force ? Kind::kNone : Kind::kPostDrain;
  }
  return Kind::kNone;
}

/// The DMA engine moves whole words, and a top of 0 suppresses the transfer.
Interval words_at(Address top, std::uint32_t words) {
  const Address begin = top & ~Address{3};
  return begin == 0 || words == 0 ? Interval{} : Interval{begin, begin + Address{words} * 4};
}

}  // namespace

void Descriptors::describe(const Launch& launch, std::uint32_t most_words) {
  const Program& program = launch.program();
  chips_ = program.chips;
  entries_.resize(program.areas.size() * chips_);
  // Backwards, since a leader comes after the rows that follow it.
  for (int index = static_cast<int>(program.areas.size()) - 1; index >= 0; --index) {
    const Area& area = program.areas[index];
    if (area.scratch || area.leader != index) {
      for (int chip = 0; chip < chips_; ++chip)
        entries_[index * chips_ + chip] = area.scratch ? Descriptor{} : at(area.leader, chip);
      continue;
    }
    const auto words = static_cast<std::uint32_t>(launch.get(area.range.length, 0));
    if (words > most_words) {
      fail("{}: the range is {} words long, but the driver takes at most {}", area.site.describe(), grouped(words),
           grouped(most_words));
    }
    const Kind kind = kind_of(area, static_cast<std::uint8_t>(launch.get(area.range.force, 0)) != 0);
    for (int chip = 0; chip < chips_; ++chip) {
      Descriptor& entry = entries_[index * chips_ + chip];
      entry.range = words_at(launch.get(area.range.top, chip), words);
      entry.other = words_at(launch.get(area.range.other_top, chip), words);
      entry.kind = entry.range.empty() ? Kind::kNone : kind;
    }
  }
}

void Driver::configure(const ProgramPtr& program) {
  program_ = program;
  launches_ = drains_ = 0;
  requesters_.clear();
  first_requester_.assign(static_cast<std::size_t>(units_) * kColumns, -1);
  for (int index = 0; index < std::ssize(program->areas); ++index) {
    const Area& area = program->areas[index];
    if (area.scratch || area.leader != index) continue;
    const Cell cell = area.site.cell;
    first_requester_[cell.row * kColumns + cell.column] = static_cast<int>(requesters_.size());
    for (int chip = 0; chip < (area.per_chip ? program->chips : 1); ++chip) requesters_.push_back({index, chip, cell});
  }
}

void Driver::start(std::uint64_t age) {
  schedule_.age = age;
  schedule_.shift = false;
  schedule_.drains.clear();
  schedule_.loads.clear();
  schedule_.overlapped.clear();
  chains_ = {};
}

/// The descriptor of the same column and chip in another row.
const Descriptor& Driver::at_row(const Descriptors& descriptors, const Requester& like, int row) const {
  static constexpr Descriptor kAbsent;
  const int first = row < 0 ? -1 : first_requester_[row % units_ * kColumns + like.cell.column];
  if (first < 0) return kAbsent;
  const int area = requesters_[first].area;
  return like.chip == 0 || program_->areas[area].per_chip ? descriptors.at(area, like.chip) : kAbsent;
}

/// The program shifts when the top of its first load, by row and then column, has changed.
bool Driver::input_moved() const {
  const auto found = std::ranges::find_if(first_requester_, [&](int first) {
    return first >= 0 && program_->areas[requesters_[first].area].role == Role::kLoad;
  });
  if (found == first_requester_.end()) return false;
  const int area = requesters_[*found].area;
  return current_.at(area, 0).range.begin != previous_.at(area, 0).range.begin;
}

bool Driver::must_write_back(const Requester& requester) const {
  if (!requester.dirty || program_->areas[requester.area].range.other_top) return false;
  const Descriptor& old = previous_.at(requester.area, requester.chip);
  const Descriptor& heir = at_row(current_, requester, requester.cell.row - program_->mapdist);
  const bool same = heir.range == old.range;
  if (old.kind == Kind::kUpdate) return !(rules_2023_ && same);
  return old.kind == Kind::kWrite && heir.kind != Kind::kPostDrain && (rules_2023_ || !same);
}

bool Driver::must_load(const Requester& requester) const {
  const Descriptor& now = current_.at(requester.area, requester.chip);
  if (now.kind != Kind::kRead && now.kind != Kind::kUpdate) return now.kind == Kind::kForced;
  if (schedule_.age == 0 || (now.kind == Kind::kUpdate && !rules_2023_)) return true;
  const Descriptor& old = at_row(previous_, requester, requester.cell.row + (schedule_.shift ? program_->mapdist : 0));
  return (program_->areas[requester.area].range.other_top ? old.other : old.range) != now.range;
}

void Driver::overlap(const Requester& requester) {
  const Descriptor& now = current_.at(requester.area, requester.chip);
  const auto add = [&](Direction direction, Interval range) {
    if (!range.empty()) schedule_.overlapped.push_back({direction, requester.cell.column, range});
  };
  if (now.kind == Kind::kPrefetch) {
    add(Direction::kLoad, now.range);
  } else if (now.kind == Kind::kRead && now.other != now.range) {
    add(Direction::kLoad, now.other);
  } else if (now.kind == Kind::kWrite && requester.dirty) {
    add(Direction::kDrain, now.other);
  } else if (now.kind == Kind::kPostDrain) {
    const int first = first_requester_[(requester.cell.row + program_->mapdist) * kColumns + requester.cell.column];
    if (first < 0) return;
    const bool per_chip = program_->areas[requesters_[first].area].per_chip;
    if (requesters_[first + (per_chip ? requester.chip : 0)].dirty) add(Direction::kDrain, now.range);
  }
}

/// Ranges that adjoin in memory and lie in consecutive rows of a column travel as one transfer.
void Driver::request(Direction direction, const Requester& requester, Interval range) {
  std::vector<Transfer>& list = direction == Direction::kLoad ? schedule_.loads : schedule_.drains;
  Chain& chain = chains_[requester.chip];
  if (chain.last == Cell{requester.cell.row - 1, requester.cell.column} &&
      list[chain.transfer].addresses.end == range.begin && list[chain.transfer].addresses.size() <= kLongestChain) {
    list[chain.transfer].addresses.end = range.end;
  } else {
    chain.transfer = list.size();
    list.push_back({direction, requester.cell.column, range});
  }
  chain.last = requester.cell;
}

const Schedule& Driver::launch(const Launch& launch) {
  // Describing may throw, so it comes before any change of state.
  previous_.describe(launch, rules_2023_ ? 1U << 16 : 1U << 19);
  std::swap(previous_, current_);
  if (launch.program_ptr() != program_) configure(launch.program_ptr());
  start(launches_++);
  schedule_.shift = schedule_.age > 0 && program_->mapdist > 0 && input_moved();

  for (Requester& requester : requesters_) {
    if (!must_write_back(requester)) continue;
    request(Direction::kDrain, requester, previous_.at(requester.area, requester.chip).range);
    requester.dirty = false;
  }
  chains_ = {};
  for (const Requester& requester : requesters_) {
    if (must_load(requester)) request(Direction::kLoad, requester, current_.at(requester.area, requester.chip).range);
    overlap(requester);
  }
  for (Requester& requester : requesters_) {
    const Kind kind = current_.at(requester.area, requester.chip).kind;
    requester.dirty = requester.dirty || kind == Kind::kWrite || kind == Kind::kUpdate;
  }
  return schedule_;
}

const Schedule& Driver::drain() {
  start(drains_++);
  for (Requester& requester : requesters_) {
    const Interval range = current_.at(requester.area, requester.chip).range;
    if (std::exchange(requester.dirty, false) && !range.empty()) request(Direction::kDrain, requester, range);
  }
  return schedule_;
}

}  // namespace catena

#include "sim/device/chip_run.hpp"

#include <algorithm>
#include <utility>

#include "sim/checks/range_checks.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

/// Events of `first_time`, after the Oddities.
constexpr int kStrayAccess = 7;

Bytes bytes_of(Word& word) { return std::as_writable_bytes(std::span{&word, 1}); }

}  // namespace

inline void ChipRun::open_window(int index, Interval range) {
  const Area& area = program_->areas[index];
  LocalMemory& local = memory_.under(chip_, area.site.cell.row);
  const Word period = local.capacity(area.partition);
  const bool ranged = !range.empty() && range.size() <= period;
  ranges_[index] = ranged ? range : Interval{};
  if (!area.loaded && !area.stored) return;
  if (!ranged) range = {0, period};
  // An engine writes only to the areas that have stores.
  std::byte* data = area.stored ? local.find(area.partition, range, true)
                                : const_cast<std::byte*>(local.view(area.partition, range));  // NOLINT(*-const-cast)
  if (data == nullptr) data = (fresh_[index] = Block{range.size()}).data.get();
  windows[index] = {data, static_cast<Word>(range.begin), static_cast<Word>(range.size()), period,
                    ranged ? ~Word{0} : period - 1};
}

/// What a fresh window held before matters only if the launch reads it or leaves some of it.
void ChipRun::settle_window(int index, bool needs_leftovers) {
  if (!fresh_[index].data) return;
  const Block block = std::exchange(fresh_[index], {});
  const Area& area = program_->areas[index];
  LocalMemory& local = memory_.under(chip_, area.site.cell.row);
  if (needs_leftovers) local.read(area.partition, windows[index].first, block.bytes());
  local.adopt(area.partition, windows[index].first, block);
}

HazardKind ChipRun::why_wrong(int index, const Descriptor& descriptor) const {
  const Area& area = program_->areas[index];
  if (results_.overlaps(descriptor.range)) return HazardKind::kUnsavedInput;
  if (area.role != Area::Role::kStore) {
    return program_->areas[area.leader].role == Area::Role::kStore ? HazardKind::kMergedRanges
                                                                   : HazardKind::kStaleInput;
  }
  const bool same_cell = std::ranges::any_of(program_->statements, [&](const Statement& statement) {
    const Mop* mop = std::get_if<Mop>(&statement.action);
    return mop != nullptr && mop->area == index && !info(mop->op).store && statement.site.cell == area.site.cell;
  });
  return same_cell ? HazardKind::kNeverFetched : HazardKind::kMergedRanges;
}

/// A window should hold what host memory would if every earlier launch had been drained.
void ChipRun::inspect_input(int index, const Descriptor& descriptor, bool fetched) {
  const Area& area = program_->areas[index];
  const Window& window = windows[index];
  const Interval range = descriptor.range;

  if (!results_.overlaps(range)) {
    if (fetched || memory_.host().equals(range.begin, {window.data, window.size})) {
      verified_ = window;
      return;
    }
  } else if (results_.holds(area, chip_, range)) {
    return;
  }
  const Block intended{range.size()};
  memory_.host().read(range.begin, intended.bytes());
  results_.overlay(range, intended.bytes());
  if (std::memcmp(intended.data.get(), window.data, window.size) != 0) {
    suspects_.push_back({why_wrong(index, descriptor), &area.site, index, intended, window.first});
  }
}

/// Loads often run a little past their range, at the edge of an image, say. A wider window keeps them on the fast
/// path. What it shows beyond the range is suspect where it is not what host memory holds.
bool ChipRun::widen_windows(const Footprint& footprint) {
  std::map<int, Interval> hulls;
  const auto reach_of = [&](const Footprint::Overreach& load) {
    const Address top = ranges_[load.area].begin;
    return Interval{(top + load.begin) & ~Address{3}, (top + load.end + 3) & ~Address{3}};
  };
  for (const Footprint::Overreach& load : footprint.overreaches) {
    Interval& hull = hulls.try_emplace(load.area, ranges_[load.area]).first->second;
    hull = {std::min(hull.begin, reach_of(load).begin), std::max(hull.end, reach_of(load).end)};
    if (reach_of(load).empty()) hull.end = ~Address{0};
  }
  std::erase_if(hulls, [&](const auto& hull) {
    return program_->areas[hull.first].stored || hull.second.size() > windows[hull.first].period;
  });
  wide_.clear();
  for (const auto& [index, hull] : hulls) {
    const Area& area = program_->areas[index];
    const Block& block = wide_.emplace_back(hull.size());
    memory_.under(chip_, area.site.cell.row).read(area.partition, hull.begin, block.bytes());
    windows[index] = {block.data.get(), static_cast<Word>(hull.begin), static_cast<Word>(hull.size()),
                      windows[index].period};
  }
  for (const Footprint::Overreach& load : footprint.overreaches) {
    if (!hulls.contains(load.area)) continue;
    const Window& window = windows[load.area];
    for (const Interval outside :
         {Interval{0, ranges_[load.area].begin}, Interval{ranges_[load.area].end, ~Address{0}}}) {
      const Interval part = reach_of(load) & outside;
      const auto address = static_cast<Word>(part.begin);
      if (part.empty() || memory_.host().equals(part.begin, {window.data + window.offset(address), part.size()}))
        continue;
      const Block intended{part.size()};
      memory_.host().read(part.begin, intended.bytes());
      suspects_.push_back({HazardKind::kStrayLoad, &program_->statements[load.statement].site, load.area, intended,
                           address, load.statement});
    }
  }
  return !hulls.empty();
}

/// A later row that loads what this area has just changed does not see the change.
void ChipRun::check_invisible_stores(int index) {
  const Area& area = program_->areas[index];
  for (int other = 0; other < std::ssize(ranges_); ++other) {
    const Interval part = ranges_[index] & ranges_[other];
    if (part.empty()) continue;
    const Area& reader = program_->areas[other];
    const auto bytes = [&](const Window& window) { return window.data + window.offset(static_cast<Word>(part.begin)); };
    if (!reader.loaded || reader.site.cell.row <= area.site.cell.row ||
        std::memcmp(bytes(windows[index]), bytes(windows[other]), part.size()) == 0)
      continue;
    log_.report(HazardKind::kInvisibleStore, reader.site, [&] {
      return fmt::format(
          "this range overlaps one that row {} stores to, but a unit never sees another's stores\n  pass the value "
          "down in a register, or drain and load it in a later launch",
          area.site.cell.row);
    });
  }
}

void ChipRun::run(Engine& engine, Engine& spare, const Launch& launch, int chip, const Descriptors& descriptors,
                  const std::vector<char>& fetched) {
  program_ = &launch.program();
  chip_ = chip;
  const auto areas = static_cast<int>(program_->areas.size());
  const auto was_fetched = [&](int area) { return fetched[area * program_->chips + chip] != 0; };
  windows.resize(areas);
  ranges_.resize(areas);
  fresh_.resize(areas);
  seen_.assign(program_->statements.size(), 0);
  suspects_.clear();
  verified_ = {};
  judging_ = false;
  for (int area = 0; area < areas; ++area) {
    open_window(area, descriptors.at(area, chip).range);
    const Window& window = windows[area];
    const bool verified =
        window.data == verified_.data && window.first == verified_.first && window.size == verified_.size;
    if (!verified && !ranges_[area].empty() && program_->areas[area].loaded && !program_->areas[area].stored)
      inspect_input(area, descriptors.at(area, chip), was_fetched(area));
  }

  const Footprint& footprint = engine.bind(launch, chip, *this);
  if (!footprint.overreaches.empty() && widen_windows(footprint)) engine.bind(launch, chip, *this);
  for (int index = 0; index < areas; ++index) {
    const Area& area = program_->areas[index];
    if (!area.stored) continue;
    const bool unread = !footprint.unread.empty() && footprint.unread[index];
    settle_window(index, !footprint.covered[index] || (area.loaded && !unread));
    if (ranges_[index].empty()) continue;
    if (area.loaded && !unread) inspect_input(index, descriptors.at(index, chip), was_fetched(index));
    if (store_is_merged_away(*program_, area)) continue;
    Window& window = windows[index];
    window.written = results_.expect_stores(area, chip, descriptors.at(index, chip).range, {window.data, window.size},
                                            was_fetched(index), footprint.covered[index]);
  }
  if (!footprint.loads_in_range || !suspects_.empty()) second_opinion_.remember(*program_, *this);
  engine.run();
  judging_ = true;
  if (!suspects_.empty()) second_opinion_.judge(spare, launch, chip, *this, ranges_, suspects_);
  for (int index = 0; index < areas; ++index) {
    if (program_->areas[index].stored && program_->areas[index].site.cell.row + 1 < program_->rows)
      check_invisible_stores(index);
  }
}

bool ChipRun::first_time(int statement, int event) {
  const std::uint8_t before = seen_[statement];
  seen_[statement] |= 1 << event;
  return seen_[statement] != before;
}

Word ChipRun::read_host(std::uint64_t address) {
  Word word = 0;
  memory_.host().read(address, bytes_of(word));
  return word;
}

void ChipRun::call_host(std::uint64_t function, const std::array<std::uint64_t, 4>& arguments) {
  memory_.host().call(function, arguments);
}

Word ChipRun::read_outside(int statement, Word address) {
  const int index = program_->mop(statement).area;
  const Area& area = program_->areas[index];
  Word word = 0;
  memory_.under(chip_, area.site.cell.row).read(area.partition, address, bytes_of(word));
  const bool suspected = (seen_[statement] >> kStrayAccess & 1) != 0;
  if (!judging_ && !suspected && word != read_host(near(ranges_[index].begin, address)) &&
      first_time(statement, kStrayAccess)) {
    suspects_.push_back({HazardKind::kStrayLoad, &program_->statements[statement].site, index, {}, address, statement});
  }
  return word;
}

void ChipRun::write_outside(int statement, Word address, Word data, bool byte) {
  const int index = program_->mop(statement).area;
  const Area& area = program_->areas[index];
  const Window& window = windows[index];
  if (first_time(statement, kStrayAccess)) {
    log_.report(HazardKind::kStrayStore, program_->statements[statement].site, [&] {
      return fmt::format(
          "a store to byte {} of a {}-byte range is lost, or lands on another word\n  make top and len cover every "
          "store",
          static_cast<std::int32_t>(address - window.first), grouped(window.size));
    });
  }
  const Word wrapped = (address - window.first) & (window.period - 1);
  if (wrapped < window.size) return write(index, statement, window.first + wrapped, data, byte);
  LocalMemory& local = memory_.under(chip_, area.site.cell.row);
  const Address word = address & ~Word{3};
  put(local.edit(area.partition, {word, word + 4}) + address % 4, data, byte);
}

void ChipRun::note(Oddity oddity, int statement) {
  if (!first_time(statement, static_cast<int>(oddity))) return;
  const Site& site = program_->statements[statement].site;
  switch (oddity) {
    case Oddity::kOvertakenStore:
      return log_.report(HazardKind::kOvertakenStore, site, [] {
        return "this load reads an address that the last iteration stored to, but a folded store lands two "
               "iterations later, so it gets the old value\n  keep the running value in an accumulator";
      });
    case Oddity::kUnpairedLoad:
      return log_.report(HazardKind::kUnpairedLoad, site, [] {
        return "an OP_LDR at an address that is not a multiple of 8 returns only part of its bytes\n  load address "
               "+ 8 into slot 1 of the cell, then the address into slot 0, and use slot 0";
      });
    case Oddity::kIgnoredLoad:
      return log_.report(HazardKind::kIgnoredLoad, site, [] {
        return "the first input is spelt like the result, so the array accumulates and uses only the first "
               "iteration's load, though its address moves\n  give the result another name";
      });
  }
}

}  // namespace catena

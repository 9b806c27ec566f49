#include "sim/device/chip_run.hpp"

#include <algorithm>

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
  tops_[index] = ranged ? range.begin : 0;
  if (!area.loaded && !area.stored) return;
  if (!ranged) range = {0, period};
  // An engine writes only to the areas that have stores.
  std::byte* const data = area.stored
                              ? local.edit(area.partition, range)
                              : const_cast<std::byte*>(local.view(area.partition, range));  // NOLINT(*-const-cast)
  windows[index] = {data, static_cast<Word>(range.begin), static_cast<Word>(range.size()), period,
                    ranged ? ~Word{0} : period - 1};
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
    suspects_.push_back({why_wrong(index, descriptor), &area.site, index, intended});
  }
}

void ChipRun::run(Engine& engine, Engine& spare, const Launch& launch, int chip, const Descriptors& descriptors,
                  const std::vector<char>& fetched) {
  program_ = &launch.program();
  chip_ = chip;
  const auto areas = static_cast<int>(program_->areas.size());
  const auto was_fetched = [&](int area) { return fetched[area * program_->chips + chip] != 0; };
  windows.resize(areas);
  tops_.resize(areas);
  seen_.assign(program_->statements.size(), 0);
  suspects_.clear();
  verified_ = {};
  judging_ = false;
  for (int area = 0; area < areas; ++area) {
    open_window(area, descriptors.at(area, chip).range);
    const Window& window = windows[area];
    const bool verified =
        window.data == verified_.data && window.first == verified_.first && window.size == verified_.size;
    if (!verified && tops_[area] != 0 && program_->areas[area].loaded)
      inspect_input(area, descriptors.at(area, chip), was_fetched(area));
  }

  const Footprint& footprint = engine.bind(launch, chip, *this);
  for (int index = 0; index < areas; ++index) {
    const Area& area = program_->areas[index];
    if (!area.stored || tops_[index] == 0 || store_is_merged_away(*program_, area)) continue;
    Window& window = windows[index];
    window.written = results_.expect_stores(area, chip, descriptors.at(index, chip).range, {window.data, window.size},
                                            was_fetched(index), footprint.covered[index]);
  }
  if (!footprint.loads_in_range || !suspects_.empty()) second_opinion_.remember(*program_, *this);
  engine.run();
  judging_ = true;
  if (!suspects_.empty()) second_opinion_.judge(spare, launch, chip, *this, tops_, suspects_);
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
  if (!judging_ && !suspected && word != read_host(near(tops_[index], address)) &&
      first_time(statement, kStrayAccess)) {
    suspects_.push_back({HazardKind::kStrayLoad,
                         &program_->statements[statement].site,
                         index,
                         {},
                         statement,
                         static_cast<std::int32_t>(address - windows[index].first)});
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
  if (oddity == Oddity::kOvertakenStore) {
    log_.report(HazardKind::kOvertakenStore, site, [] {
      return "this load reads an address that the last iteration stored to, but a folded store lands two iterations "
             "later, so it gets the old value\n  keep the running value in an accumulator";
    });
  } else {
    log_.report(HazardKind::kUnpairedLoad, site, [] {
      return "an OP_LDR at an address that is not a multiple of 8 returns only part of its bytes\n  load address + 8 "
             "into slot 1 of the cell, then the address into slot 0, and use slot 0";
    });
  }
}

}  // namespace catena

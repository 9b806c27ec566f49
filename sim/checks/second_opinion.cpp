#include "sim/checks/second_opinion.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace catena {
namespace {

Block copy_of(const std::byte* data, std::size_t size) {
  Block block{size};
  std::memcpy(block.data.get(), data, size);
  return block;
}

bool same_line(const Suspect& a, const Suspect& b) { return a.kind == b.kind && a.site->source == b.site->source; }

std::string explain(const Suspect& suspect, Interval range) {
  switch (suspect.kind) {
    case HazardKind::kStrayLoad:
      return fmt::format(
          "a load outside its range, at byte {} of {}, reads a leftover that changes the result\n  make top and len "
          "cover every address whose value is used",
          static_cast<std::int32_t>(suspect.address - static_cast<Word>(range.begin)), grouped(range.size()));
    case HazardKind::kNeverFetched:
      return "a store to this range with force 0 means that it is never fetched, so the load reads leftovers, which "
             "change the result\n  set force to 1, at least in the first launch on each range";
    case HazardKind::kMergedRanges:
      return "a load and a store both name this range, and only the store keeps a descriptor, so the load reads "
             "leftovers, which change the result\n  set force to 1 on both, or give the load its own variable for top";
    case HazardKind::kUnsavedInput:
      return "this range holds an earlier launch's results, but they are not written back yet, and the old values "
             "change the result\n  put //EMAX5A drain_dirty_lmm between the launches, or, if the program was written "
             "for it, set driver=2023";
    default:
      return "host memory has changed since this range was loaded, and the stale copy changes the result\n  set "
             "force to 1 for the launch after the change; a drain does not reload it";
  }
}

}  // namespace

void SecondOpinion::remember(const Program& program, const ChipMemory& real) {
  before_.assign(program.areas.size(), {});
  for (std::size_t area = 0; area < before_.size(); ++area) {
    if (program.areas[area].stored) before_[area] = copy_of(real.windows[area].data, real.windows[area].size);
  }
  generator_before_ = real.generator;
}

Word SecondOpinion::read_outside(int statement, Word address) {
  if (!put_right_[statement]) return real_->read_outside(statement, address);
  return real_->read_host(near(ranges_[launch_->program().mop(statement).area].begin, address));
}

bool SecondOpinion::stores_differ(int area) const {
  const Window& window = windows[area];
  const std::byte* const real = real_->windows[area].data;
  if (window.written == nullptr) return std::memcmp(real, window.data, window.size) != 0;
  for (Word i = 0; i < window.size; ++i) {
    if (real[i] != (window.written[i] == std::byte{} ? before_[area].bytes()[i] : window.data[i])) return true;
  }
  return false;
}

bool SecondOpinion::matter(const Suspect* line) {
  const Program& program = launch_->program();
  windows = real_->windows;
  generator = generator_before_;
  host_calls.clear();
  copies_.clear();
  put_right_.assign(program.statements.size(), line == nullptr);
  const auto own_copy = [&](const std::byte* data, Word size) {
    return copies_.emplace_back(copy_of(data, size)).data.get();
  };
  for (std::size_t area = 0; area < windows.size(); ++area) {
    windows[area].written = nullptr;
    if (program.areas[area].stored) windows[area].data = own_copy(before_[area].data.get(), windows[area].size);
  }
  for (const Suspect& suspect : suspects_) {
    if (line != nullptr && !same_line(suspect, *line)) continue;
    Window& window = windows[suspect.area];
    if (!suspect.intended.data) {
      put_right_[suspect.statement] = true;
      continue;
    }
    if (window.data == real_->windows[suspect.area].data) window.data = own_copy(window.data, window.size);
    std::memcpy(window.data + window.offset(suspect.address), suspect.intended.data.get(), suspect.intended.size);
    if (program.areas[suspect.area].stored)
      window.written = static_cast<std::byte*>(std::memset(own_copy(window.data, window.size), 0, window.size));
  }
  engine_->bind(*launch_, chip_, *this);
  engine_->run();
  for (int area = 0; area < std::ssize(windows); ++area) {
    if (program.areas[area].stored && stores_differ(area)) return true;
  }
  return !host_calls.empty() && host_calls != real_->host_calls;
}

void SecondOpinion::report(const Suspect& suspect) {
  log_.report(suspect.kind, *suspect.site, [&] { return explain(suspect, ranges_[suspect.area]); });
}

void SecondOpinion::judge(Engine& engine, const Launch& launch, int chip, ChipMemory& real,
                          std::span<const Interval> ranges, std::span<const Suspect> suspects) {
  engine_ = &engine;
  launch_ = &launch;
  chip_ = chip;
  real_ = &real;
  ranges_ = ranges;
  suspects_ = suspects;
  if (!matter(nullptr)) return;

  std::map<std::pair<HazardKind, std::string_view>, const Suspect*> lines;
  for (const Suspect& suspect : suspects) lines.try_emplace({suspect.kind, suspect.site->source}, &suspect);
  const auto known = [&](const Suspect& line) { return log_.has(line.kind, *line.site); };
  // Telling the guilty lines from the harmless takes a run for each. Once some are known, only so many more are tried.
  const bool any_known = std::ranges::any_of(lines, [&](const auto& line) { return known(*line.second); });
  bool blamed = false;
  for (const Suspect& suspect : suspects) {
    if (lines.erase({suspect.kind, suspect.site->source}) == 0) continue;
    const bool search = !known(suspect) && (!any_known || searches_left_ > 0);
    if (search && any_known) --searches_left_;
    if (search ? matter(&suspect) : known(suspect)) {
      report(suspect);
      blamed = true;
    }
  }
  if (!blamed) report(suspects.front());
}

}  // namespace catena

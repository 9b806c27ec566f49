#include "kernels/sequencer.hpp"

#include <algorithm>

#include "sim/checks/range_checks.hpp"

namespace catena {
namespace {

/// The first shares are the largest.
Index first_launch(const Plan& plan, Index share, Index shares) {
  const Index parts = plan.parts();
  return (parts / shares * share + std::min(share, parts % shares)) * (plan.launches() / parts);
}

}  // namespace

Sequencer::Sequencer(const Plan& plan, const Machine& machine, const Addresses& addresses, Portion share)
    : plan_{plan},
      addresses_{addresses},
      quarter_{machine.lmm_bytes() / kColumns},
      begin_{first_launch(plan, share.index, share.count)},
      end_{first_launch(plan, share.index + 1, share.count)},
      launches_{Launch{plan.outline().program}, Launch{plan.outline().program}, Launch{plan.outline().program}},
      at_(plan.outline().loops.size()) {
  const Program& program = plan.program();
  for (const Area& area : program.areas) {
    if (!area.range.other_top || &program.areas[area.leader] != &area) continue;
    for (int chip = 0; chip < area.range.top.chips; ++chip)
      (area.stored ? post_drains_ : prefetches_).push_back({&area, chip});
  }
}

Launch& Sequencer::fetch(Index index) {
  const std::size_t place = index % launches_.size();
  Launch& launch = launches_[place];
  if (std::exchange(held_[place], index) == index) return launch;
  for (std::size_t loop = at_.size(); loop-- > 0;) {
    const Index count = plan_.outline().loops[loop].count;
    at_[loop] = index % count;
    index /= count;
  }
  std::ranges::fill(launch.slots(), 0);
  plan_.set_launch(at_, addresses_, launch);
  return launch;
}

bool Sequencer::fits_beside(const Area& area, int chip, const Launch& launch, const Launch& other) const {
  const Address own = launch.get(area.range.top, chip);
  const Address top = other.get(area.range.top, chip);
  const std::uint64_t words = launch.get(area.range.length, 0);
  return own != 0 && top != 0 && words == other.get(area.range.length, 0) &&
         !buffers_collide(words * kFloatBytes, std::max(own, top) - std::min(own, top),
                          quarter_ * area.partition.quarters);
}

/// A prefetch of the range itself moves nothing.
void Sequencer::set_prefetches(Launch& launch, const Launch& next) const {
  for (const auto [area, chip] : prefetches_) {
    const Launch& source = fits_beside(*area, chip, launch, next) ? next : launch;
    launch.set(area->range.other_top, source.get(area->range.top, chip), chip);
  }
}

/// A post-drain of address 0 moves nothing, which keeps partial sums in local memory.
bool Sequencer::set_post_drains(Launch& launch, const Launch& last) const {
  const auto pending = [&](const Overlap& overlap) {
    const Address top = last.get(overlap.area->range.top, overlap.chip);
    return top == launch.get(overlap.area->range.top, overlap.chip) ? 0 : top;
  };
  const bool possible = std::ranges::all_of(post_drains_, [&](const Overlap& overlap) {
    return pending(overlap) == 0 || fits_beside(*overlap.area, overlap.chip, launch, last);
  });
  for (const Overlap& overlap : post_drains_)
    launch.set(overlap.area->range.other_top, possible ? pending(overlap) : 0, overlap.chip);
  return possible;
}

Sequencer::Item Sequencer::at(Index index) {
  Launch& launch = fetch(index);
  if (!prefetches_.empty()) set_prefetches(launch, fetch(std::min(index + 1, end_ - 1)));
  const bool overlapped = post_drains_.empty() || set_post_drains(launch, fetch(std::max(index - 1, begin_)));
  return {launch, !overlapped || (plan_.outline().drains_every_launch && index > begin_)};
}

}  // namespace catena

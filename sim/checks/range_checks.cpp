#include "sim/checks/range_checks.hpp"

#include <algorithm>
#include <bit>

#include "sim/error.hpp"

namespace catena {
namespace {

class RangeChecker {
 public:
  RangeChecker(const Machine& machine, const Launch& launch, const Descriptors& descriptors, HazardLog& log)
      : machine_{machine}, launch_{launch}, program_{launch.program()}, descriptors_{descriptors}, log_{log} {}

  void check(int index, int chip) {
    const Area& area = program_.areas[index];
    const Descriptor& descriptor = descriptors_.at(index, chip);
    if (area.stored) check_stores(area, descriptor.range);
    if (chip > 0 && !area.per_chip) return;
    check_size(area, descriptor.range.size());
    if (!descriptor.other.empty()) check_collision(area, descriptor);
    if (descriptor.range.empty() && area.loaded && !area.stored) check_suppressed(area, chip);
    if (area.leader == index && launch_.get(area.range.top, chip) % 4 != 0) {
      log_.report(HazardKind::kUnalignedRange, area.site, [&] {
        return fmt::format("the range's top, {}, is not a multiple of 4\n  transfers move whole words: round it down",
                           program_[area.range.top].name);
      });
    }
  }

 private:
  [[nodiscard]] std::size_t capacity(const Area& area) const {
    return std::size_t{machine_.lmm_bytes()} / 4 * area.partition.quarters;
  }

  void check_size(const Area& area, std::size_t bytes) {
    if (bytes <= capacity(area)) return;
    log_.report(HazardKind::kRangeTooLarge, area.site, [&] {
      const int shares = kColumns / area.partition.quarters;
      return fmt::format(
          "the range is {} bytes, but this column's share of local memory is {}\n  {}shorten the range, or set "
          "lmm_kib={}",
          grouped(bytes), grouped(capacity(area)),
          shares == 1 ? ""
                      : fmt::format("the row's ranges leave it {} of {} KiB; move one to another row, ",
                                    shares == 2 ? "half" : "a quarter", machine_.lmm_kib),
          std::bit_ceil(bytes * shares) / 1024);
    });
  }

  /// Two ranges may share addresses. Different addresses must not share a place in the partition.
  void check_collision(const Area& area, const Descriptor& descriptor) {
    const Address size = descriptor.range.size();
    const Address apart = std::max(descriptor.range.begin, descriptor.other.begin) -
                          std::min(descriptor.range.begin, descriptor.other.begin);
    if (!buffers_collide(size, apart, capacity(area)) || size > capacity(area)) return;
    log_.report(HazardKind::kBufferCollision, area.site, [&] {
      return fmt::format(
          "{} and {} are {} bytes apart, so their {} bytes collide in this {}-byte partition while the array "
          "runs\n  keep both buffers inside one partition's span, or set lmm_kib={}",
          program_[area.range.top].name, program_[area.range.other_top].name, grouped(apart), grouped(size),
          grouped(capacity(area)), std::bit_ceil((apart + size) * kColumns / area.partition.quarters) / 1024);
    });
  }

  void check_stores(const Area& area, Interval range) {
    if (!range.empty() && store_is_merged_away(program_, area)) {
      log_.report(HazardKind::kMergedRanges, area.site, [&] {
        return fmt::format(
            "a load and a store both name {}, and only the load keeps a descriptor, so the results are never "
            "written back\n  put the load first in the store's own cell with force 1, or give the store its own "
            "variable for top",
            program_[area.range.top].name);
      });
    }
  }

  /// A chip whose stores are all suppressed is idle on purpose.
  void check_suppressed(const Area& area, int chip) {
    for (int index = 0; index < std::ssize(program_.areas); ++index) {
      if (!program_.areas[index].stored || descriptors_.at(index, chip).range.empty()) continue;
      return log_.report(HazardKind::kSuppressedLoad, area.site, [&] {
        return fmt::format(
            "{} or its length is 0, so nothing is fetched and the load reads what local memory happens to hold\n  "
            "the array does not skip the load, as plain C would",
            program_[area.range.top].name);
      });
    }
  }

  const Machine& machine_;
  const Launch& launch_;
  const Program& program_;
  const Descriptors& descriptors_;
  HazardLog& log_;
};

}  // namespace

bool store_is_merged_away(const Program& program, const Area& area) {
  return area.role != Area::Role::kStore || &program.areas[area.leader] != &area;
}

void check_ranges(const Machine& machine, const Launch& launch, const Descriptors& descriptors, HazardLog& log) {
  const Program& program = launch.program();
  if (program.mistimed_store) {
    log.report(HazardKind::kMixedFolding, *program.mistimed_store, [] {
      return "only one of this store's cell and column 0 of its row is folded, but the authors' simulator times all of "
             "a "
             "row's stores by column 0\n  fold both, or move the store to column 0 or to another row";
    });
  }
  RangeChecker checker{machine, launch, descriptors, log};
  int index = 0;
  for (const Area& area : program.areas) {
    // A load that follows another row has the same range, and so the same faults unless it has less room.
    const bool follows = area.leader != index && !area.stored &&
                         area.partition.quarters >= program.areas[area.leader].partition.quarters;
    for (int chip = 0; chip < program.chips && !area.scratch && !follows; ++chip) checker.check(index, chip);
    ++index;
  }
}

}  // namespace catena

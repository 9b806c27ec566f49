#pragma once

#include <vector>

#include "sim/machine/machine.hpp"
#include "sim/memory/host_memory.hpp"
#include "sim/program/launch.hpp"

namespace catena {

/// One run of the DMA engine. It passes every row of every chip on its column.
struct Transfer {
  enum class Direction : std::uint8_t { kLoad, kDrain };
  Direction direction = Direction::kLoad;
  int column = 0;
  Interval addresses;
};

/// What the driver does for one launch, or for one explicit drain.
struct Schedule {
  /// Launches of this program since it was configured; for an explicit drain, earlier drains.
  std::uint64_t age = 0;
  bool shift = false;
  std::vector<Transfer> drains;
  std::vector<Transfer> loads;
  std::vector<Transfer> overlapped;  ///< prefetches and post-drains, while the array runs
};

/// An area's range on one chip in one launch.
struct Descriptor {
  enum class Kind : std::uint8_t {
    kNone,       ///< scratch, a top of 0, or force together with a second range
    kRead,       ///< loaded unless it is there already
    kForced,     ///< always loaded
    kPrefetch,   ///< loaded while the array runs
    kWrite,      ///< never loaded, written back later
    kUpdate,     ///< loaded, and written back later
    kPostDrain,  ///< written back while the array runs
  };
  Kind kind = Kind::kNone;  ///< a row that follows another has its leader's
  Interval range;
  Interval other;  ///< with mapdist 0, what is prefetched or post-drained in the same partition
};

/// The descriptors of a launch, for each area and chip.
class Descriptors {
 public:
  void describe(const Launch& launch, std::uint32_t most_words);

  [[nodiscard]] const Descriptor& at(int area, int chip) const { return entries_[area * chips_ + chip]; }

  /// By area, then chip.
  [[nodiscard]] std::span<const Descriptor> all() const { return entries_; }

 private:
  std::vector<Descriptor> entries_;
  int chips_ = 1;
};

/// The host code that decides what to transfer. It compares descriptors and never looks at data.
class Driver {
 public:
  explicit Driver(const Machine& machine) : units_{machine.units}, rules_2023_{machine.driver == 2023} {}

  /// The results stay valid until the next call.
  const Schedule& launch(const Launch& launch);
  const Schedule& drain();

  [[nodiscard]] const ProgramPtr& program() const { return program_; }
  [[nodiscard]] const Descriptors& current() const { return current_; }
  /// Those of the launch before, which a launch's `drains` use.
  [[nodiscard]] const Descriptors& previous() const { return previous_; }

 private:
  /// A descriptor that asks for its own transfers.
  struct Requester {
    int area;
    int chip;
    Cell cell;
    bool dirty = false;
  };

  void configure(const ProgramPtr& program);
  void start(std::uint64_t age);
  [[nodiscard]] const Descriptor& at_row(const Descriptors& descriptors, const Requester& like, int row) const;
  [[nodiscard]] bool input_moved() const;
  [[nodiscard]] bool must_write_back(const Requester& requester) const;
  [[nodiscard]] bool must_load(const Requester& requester) const;
  void overlap(const Requester& requester);
  void request(Transfer::Direction direction, const Requester& requester, Interval range);

  /// The last transfer asked for on a chip, which the next row's may join.
  struct Chain {
    std::size_t transfer = 0;
    Cell last{-2, 0};
  };

  int units_;
  bool rules_2023_;
  ProgramPtr program_;
  std::vector<Requester> requesters_;
  std::vector<int> first_requester_;  ///< by cell, or -1
  Descriptors current_;
  Descriptors previous_;
  std::uint64_t launches_ = 0;
  std::uint64_t drains_ = 0;
  Schedule schedule_;
  std::array<Chain, kMaxChips> chains_{};
};

}  // namespace catena

#pragma once

#include "sim/engine/strip.hpp"

namespace catena {

/// Commits a strip's stores once all of it is computed. That is right only if no load of the strip should have seen
/// one of them, which `clean_iterations` tells.
class StripStores {
 public:
  StripStores(const Program& program, const LaneGraph& graph, const Accesses& accesses);

  void begin(ChipMemory& memory);
  /// Whether any area of this launch needs `clean_iterations`.
  [[nodiscard]] bool may_feed_loads() const;
  /// How many of the strip's iterations come before the first load of something that it stores; at least one.
  Word clean_iterations(const StripValues& values, const Strip& strip);
  /// `done` tells, by node, the stores that a chain has made.
  void commit(const StripValues& values, const Strip& strip, const std::vector<bool>& done);
  void end();

 private:
  using Buffer = std::array<Word, Strip::kLongest>;

  struct Write {
    int statement;
    Word address;
    Word data;
    bool byte;
  };

  /// A load or one lane of a store, over a strip.
  struct Column {
    const MemoryOpInfo* op;
    int statement;
    int lane;
    const Word* addresses;
    const Word* data = nullptr;
    const Word* enabled = nullptr;
    bool line_starts_only = false;
  };

  void collect_stores(const Accesses::StoredArea& area, const StripValues& values, const Strip& strip);
  void collect_loads(const Accesses::StoredArea& area, const StripValues& values, const Strip& strip);
  Word first_fed_load(int area, const std::vector<Write>& in_flight, const Strip& strip);
  void note_overtaken(int area, const std::vector<Write>& in_flight, const Strip& strip);
  void commit_in_order(int area, std::vector<Write>& in_flight, const Strip& strip);
  void commit_stream(LaneId store, const StripValues& values, const Strip& strip);
  void land(int area, std::vector<Write>& in_flight);

  const Program& program_;
  const LaneGraph& graph_;
  const Accesses& accesses_;
  const Simd& simd_ = simd();
  ChipMemory* memory_ = nullptr;
  std::vector<std::vector<Write>> in_flight_;  ///< by stored area: the folded stores of the last iteration
  std::vector<Column> stores_;
  std::vector<Column> loads_;
  std::vector<Buffer> spare_;
  std::vector<std::uint32_t> stamps_;  ///< by word of a partition: the last test in which it was stored to
  std::uint32_t stamp_ = 0;
};

}  // namespace catena

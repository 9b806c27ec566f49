#pragma once

#include "sim/engine/engine.hpp"
#include "sim/engine/lane_graph.hpp"

namespace catena {

/// Where a lane is in each iteration: at data + inner × position + outer × line.
struct Stream {
  std::byte* data = nullptr;  ///< null where the addresses must be followed one by one
  std::int32_t inner = 0;
  std::int32_t outer = 0;

  [[nodiscard]] std::byte* at(std::ptrdiff_t line, std::ptrdiff_t position = 0) const {
    return data + line * outer + position * inner;
  }
  bool operator==(const Stream&) const = default;
};

/// Turns the affine loads and stores of a launch into Streams, checking their bounds once, and finds out whether
/// stores can disturb other accesses.
class Accesses {
 public:
  /// The live lanes that touch an area which has stores.
  struct StoredArea {
    int area = 0;
    std::vector<LaneId> loads;
    std::vector<LaneId> stores;
    std::vector<const Affine*> gates;  ///< of the loads that only an OP_CFMA with a uniform condition uses
    bool independent = false;          ///< in this launch, no iteration reads or overwrites what another one needs
  };

  Accesses(const Program& program, const LaneGraph& graph, const AffineValues& values);

  const Footprint& bind(const Launch& launch, const ChipMemory& memory);

  /// Of a load, a store or a uniform node. The reference stays valid across launches.
  const Stream& operator[](LaneId node) const { return streams_[node]; }
  [[nodiscard]] const std::vector<StoredArea>& stored_areas() const { return stored_; }
  /// The stored area of a load or store, or null.
  [[nodiscard]] const StoredArea* stored_area(LaneId node) const;
  /// Whether two lanes of an independent area touch a common byte.
  [[nodiscard]] bool overlap(LaneId a, LaneId b) const {
    return streams_[a].data < streams_[b].data + bytes_[b] && streams_[b].data < streams_[a].data + bytes_[a];
  }

 private:
  /// An affine load or store. Its lanes are consecutive nodes.
  struct Access {
    const Affine* address;
    const Affine* upper;  ///< of an OP_LDR's partner, if that is affine
    Stream* streams;      ///< of the first live lane
    int area;
    int statement;
  };

  /// Accesses of one form whose addresses differ only by a uniform value. Most of the work is done once for all.
  struct Family {
    struct Form {
      LaneId steps;
      Word alignment;
      Word skipped;  ///< the bytes before the first live lane
      Word end;      ///< and up to the end of the last
      bool load;
      bool operator==(const Form&) const = default;
    };
    Form form;
    std::vector<Access> members;
  };

  void add_gate(const LaneNode& node, const AffineValues& values);
  void add_access(LaneId first_live, const AffineValues& values);
  void note_overreach(const Access& access, std::int64_t start, std::int64_t before, std::int64_t after,
                      const Window& window, bool regular);
  /// Returns false if a load may leave its range.
  bool resolve(const Family& family, const Window* windows, Word lines, Word count);
  [[nodiscard]] bool independent(const StoredArea& area, Word lines, Word count);
  [[nodiscard]] std::uint64_t bytes_stored(const StoredArea& area) const;

  const Program& program_;
  const LaneGraph& graph_;
  std::vector<Family> families_;
  std::vector<int> gathered_areas_;  ///< of the loads whose addresses are not affine
  std::vector<StoredArea> stored_;
  std::vector<Stream> streams_;
  std::vector<std::uint8_t> bytes_;                                   ///< by node, of a lane
  std::vector<std::pair<const std::byte*, const std::byte*>> lanes_;  ///< of one area, in the first iteration
  Footprint footprint_;
};

}  // namespace catena

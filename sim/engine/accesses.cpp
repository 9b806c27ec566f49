#include "sim/engine/accesses.hpp"

#include <algorithm>
#include <cstdlib>

namespace catena {

using Kind = Node::Kind;
using Shape = Node::Shape;

Accesses::Accesses(const Program& program, const LaneGraph& graph, const AffineValues& values)
    : program_{program}, graph_{graph}, streams_(graph.size()), bytes_(graph.size()) {
  footprint_.covered.resize(program.areas.size());
  for (int area = 0; area < std::ssize(program.areas); ++area) {
    if (program.areas[area].stored) stored_.push_back({area});
  }
  const auto affine = [&](NodeId node) { return graph[node].shape == Shape::kStream ? nullptr : &values[node]; };
  for (NodeId id = 0; id < std::ssize(graph); ++id) {
    const Node& node = graph[id];
    if (node.shape == Shape::kUniform) {
      // Only ever read.
      streams_[id].data = reinterpret_cast<std::byte*>(const_cast<Word*>(&values[id].base));  // NOLINT(*-const-cast)
    }
    if (node.kind < Kind::kLoad || !node.live()) continue;
    const Mop& mop = program.mop(node.statement);
    const bool load = node.kind == Kind::kLoad;
    if (const auto area = std::ranges::find(stored_, mop.area, &StoredArea::area); area != stored_.end()) {
      (load ? area->loads : area->stores).push_back(id);
    }
    const auto alignment = static_cast<std::uint8_t>(info(mop.op).bytes);
    const auto lane = static_cast<std::uint8_t>(node.lane);
    bytes_[id] = std::min<std::uint8_t>(alignment, 4);
    if (affine(node.in[0]) == nullptr) {
      if (load) gathered_areas_.push_back(mop.area);
      continue;
    }
    if (affine_.empty() || affine_.back().first_lane != id - lane) {
      affine_.push_back({affine(node.in[0]), mop.upper < 0 ? nullptr : affine(node.in[1]), id - lane, mop.area, alignment, 0, lane, load});
    }
    affine_.back().lanes = lane + 1;
  }
}

/// The stream of the first live lane. The others follow it word by word.
inline Stream Accesses::resolve(const Access& access, const Window& window, Word lines, Word count) {
  const Affine& address = *access.address;
  const Word low_bits = access.alignment - 1;
  const Word end = std::min<Word>(access.alignment, 4 * access.lanes);
  Word first = address.base;
  if (((first | address.inner | address.outer) & low_bits) != 0 &&
      (access.upper == nullptr || *access.upper != Affine{first + 8, address.inner, address.outer})) {
    if ((((count > 1 ? address.inner : 0) | (lines > 1 ? address.outer : 0)) & low_bits) != 0) return {};
    // Only OP_LDR heeds the low bits of an address.
    if (!access.load || access.alignment != 8) first &= ~low_bits;
    if ((first & low_bits) + end > access.alignment) return {};
  }
  const auto inner = static_cast<std::int32_t>(address.inner);
  const auto outer = static_cast<std::int32_t>(address.outer);
  const Word skipped = 4 * access.dead_lanes;
  const std::int64_t offset = window.offset(first + skipped);
  const std::int64_t along = std::int64_t{inner} * (count - 1);
  const std::int64_t across = std::int64_t{outer} * (lines - 1);
  const std::int64_t least = offset + std::min<std::int64_t>(along, 0) + std::min<std::int64_t>(across, 0);
  const std::int64_t most = offset + std::max<std::int64_t>(along, 0) + std::max<std::int64_t>(across, 0);
  if (least < 0 || most + (end - skipped) > window.size) return {};
  return {window.data + offset, inner, lines > 1 ? outer : 0};
}

const Footprint& Accesses::bind(const Launch& launch, const ChipMemory& memory) {
  const Window* const windows = memory.windows.data();
  const auto ranged = [&](int area) { return windows[area].mask == ~Word{0}; };
  const Word lines = launch.outer();
  const Word count = launch.inner();
  bool in_range = std::ranges::none_of(gathered_areas_, ranged);
  for (const Access& access : affine_) {
    Stream stream = resolve(access, windows[access.area], lines, count);
    if (stream.data == nullptr && access.load && ranged(access.area)) in_range = false;
    for (int lane = access.dead_lanes; lane < access.lanes; ++lane) {
      streams_[access.first_lane + lane] = stream;
      if (stream.data != nullptr) stream.data += 4;
    }
  }
  footprint_.loads_in_range = in_range;
  for (StoredArea& area : stored_) {
    area.independent = independent(area, launch);
    footprint_.covered[area.area] =
        area.independent && bytes_stored(area) * launch.iterations() == memory.windows[area.area].size;
  }
  return footprint_;
}

const Accesses::StoredArea* Accesses::stored_area(NodeId node) const {
  if (graph_[node].kind < Kind::kLoad) return nullptr;
  const auto found = std::ranges::find(stored_, program_.mop(graph_[node].statement).area, &StoredArea::area);
  return found == stored_.end() ? nullptr : &*found;
}

/// True if all lanes move together, and one loop's step clears everything that the other loop touches.
bool Accesses::independent(const StoredArea& area, const Launch& launch) const {
  const Stream& first = streams_[area.stores.front()];
  const std::byte* least = first.data;
  const std::byte* most = first.data;
  for (const auto* nodes : {&area.loads, &area.stores}) {
    for (const NodeId node : *nodes) {
      const Stream& stream = streams_[node];
      if (stream.data == nullptr || stream.inner != first.inner || stream.outer != first.outer) return false;
      least = std::min<const std::byte*>(least, stream.data);
      most = std::max<const std::byte*>(most, stream.data + bytes_[node]);
    }
  }
  const auto nests = [&](std::int64_t small, std::int64_t small_count, std::int64_t large, std::int64_t large_count) {
    return (small_count == 1 || std::abs(small) >= most - least) &&
           (large_count == 1 || std::abs(large) >= std::abs(small) * (small_count - 1) + (most - least));
  };
  return nests(first.inner, launch.inner(), first.outer, launch.outer()) ||
         nests(first.outer, launch.outer(), first.inner, launch.inner());
}

/// At least this many different bytes are written in every iteration.
std::uint64_t Accesses::bytes_stored(const StoredArea& area) const {
  std::uint64_t total = 0;
  for (auto store = area.stores.begin(); store != area.stores.end(); ++store) {
    const bool always = !program_.mop(graph_[*store].statement).condition;
    if (always && std::none_of(area.stores.begin(), store, [&](NodeId other) { return overlap(*store, other); })) {
      total += bytes_[*store];
    }
  }
  return total;
}

}  // namespace catena

#include "sim/engine/accesses.hpp"

#include <algorithm>
#include <cstdlib>

namespace catena {

using Kind = Node::Kind;
using Shape = Node::Shape;

Accesses::Accesses(const Program& program, const LaneGraph& graph, const AffineValues& values)
    : program_{program}, graph_{graph}, streams_(graph.size()) {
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
    if (affine(node.in[0]) != nullptr) {
      affine_.push_back({id, affine(node.in[0]), mop.upper < 0 ? nullptr : affine(node.in[1]), mop.area,
                         info(mop.op).bytes, 4 * static_cast<Word>(node.lane), mop.op == MemoryOp::kLdr, load});
    } else if (load) {
      gathered_areas_.push_back(mop.area);
    }
  }
}

Stream Accesses::resolve(const Access& access, const Window& window, Word lines, Word count) {
  const Affine& address = *access.address;
  const Word low_bits = access.alignment - 1;
  Word first = address.base;
  const bool proper_pair = access.upper != nullptr && access.upper->base == first + 8 &&
                           access.upper->inner == address.inner && access.upper->outer == address.outer;
  if (!proper_pair) {
    if ((((count > 1 ? address.inner : 0) | (lines > 1 ? address.outer : 0)) & low_bits) != 0) return {};
    if (!access.unaligned) first &= ~low_bits;
    if ((first & low_bits) + access.lane_offset > access.alignment - std::min<Word>(access.alignment, 4)) return {};
  }
  const auto inner = static_cast<std::int32_t>(address.inner);
  const auto outer = static_cast<std::int32_t>(address.outer);
  const std::int64_t offset = window.offset(first + access.lane_offset);
  const std::int64_t along = std::int64_t{inner} * (count - 1);
  const std::int64_t across = std::int64_t{outer} * (lines - 1);
  const std::int64_t least = offset + std::min<std::int64_t>(along, 0) + std::min<std::int64_t>(across, 0);
  const std::int64_t most = offset + std::max<std::int64_t>(along, 0) + std::max<std::int64_t>(across, 0);
  if (least < 0 || most + std::min<Word>(access.alignment, 4) > window.size) return {};
  return {window.data + offset, inner, lines > 1 ? outer : 0};
}

const Footprint& Accesses::bind(const Launch& launch, const ChipMemory& memory) {
  const auto ranged = [&](int area) { return memory.windows[area].mask == ~Word{0}; };
  bool in_range = std::ranges::none_of(gathered_areas_, ranged);
  for (const Access& access : affine_) {
    const Stream stream = resolve(access, memory.windows[access.area], launch.outer(), launch.inner());
    streams_[access.node] = stream;
    if (stream.data == nullptr && access.load && ranged(access.area)) in_range = false;
  }
  footprint_.loads_in_range = in_range;
  for (StoredArea& area : stored_) {
    area.independent = independent(area, launch);
    footprint_.covered[area.area] =
        area.independent && bytes_stored(area) * launch.iterations() == memory.windows[area.area].size;
  }
  return footprint_;
}

Word Accesses::bytes(NodeId node) const { return std::min<Word>(info(program_.mop(graph_[node].statement).op).bytes, 4); }

bool Accesses::overlap(NodeId a, NodeId b) const {
  return streams_[a].data < streams_[b].data + bytes(b) && streams_[b].data < streams_[a].data + bytes(a);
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
      most = std::max<const std::byte*>(most, stream.data + bytes(node));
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
      total += bytes(*store);
    }
  }
  return total;
}

}  // namespace catena

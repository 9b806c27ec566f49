#include "sim/engine/accesses.hpp"

#include <algorithm>
#include <cstdlib>

namespace catena {

using Kind = LaneNode::Kind;
using Shape = LaneNode::Shape;

Accesses::Accesses(const Program& program, const LaneGraph& graph, const AffineValues& values)
    : program_{program}, graph_{graph}, streams_(graph.size()), bytes_(graph.size()) {
  footprint_.covered.resize(program.areas.size());
  footprint_.unread.resize(program.areas.size());
  for (int area = 0; area < std::ssize(program.areas); ++area) {
    if (program.areas[area].stored) stored_.push_back({area});
  }
  int last_statement = -1;
  for (LaneId id = 0; id < std::ssize(graph); ++id) {
    const LaneNode& node = graph[id];
    if (node.shape == Shape::kUniform) {
      // Only ever read.
      streams_[id].data = reinterpret_cast<std::byte*>(const_cast<Word*>(&values[id].base));  // NOLINT(*-const-cast)
    }
    if (node.kind == Kind::kApply && node.primitive == Primitive::kFadIf && node.live()) add_gate(node, values);
    if (node.kind < Kind::kLoad || !node.live()) continue;
    const Mop& mop = program.mop(node.statement);
    const bool load = node.kind == Kind::kLoad;
    if (const auto area = std::ranges::find(stored_, mop.area, &StoredArea::area); area != stored_.end()) {
      (load ? area->loads : area->stores).push_back(id);
    }
    bytes_[id] = static_cast<std::uint8_t>(std::min<Word>(info(mop.op).bytes, 4));
    if (std::exchange(last_statement, node.statement) == node.statement) continue;
    if (graph[node.in[0]].shape != Shape::kStream) {
      add_access(id, values);
    } else if (load) {
      gathered_areas_.push_back(mop.area);
    }
  }
}

void Accesses::add_gate(const LaneNode& node, const AffineValues& values) {
  const LaneNode& product = graph_[node.in[1]];
  if (graph_[node.in[2]].shape != Shape::kUniform || product.kind != Kind::kApply || product.uses != 1) return;
  const LaneId load = product.in[0];
  for (StoredArea& area : stored_) {
    if (graph_[load].uses == 1 && std::ranges::contains(area.loads, load)) area.gates.push_back(&values[node.in[2]]);
  }
}

void Accesses::add_access(LaneId first_live, const AffineValues& values) {
  const LaneNode& node = graph_[first_live];
  const Mop& mop = program_.mop(node.statement);
  const MemoryOpInfo& op = info(mop.op);
  int lanes = op.lanes();
  while (!graph_[first_live - node.lane + lanes - 1].live()) --lanes;

  const auto uniform = [&](LaneId id) { return graph_[id].shape == Shape::kUniform; };
  const LaneNode& address = graph_[node.in[0]];
  LaneId steps = uniform(node.in[0]) ? kNoNode : node.in[0];
  if (steps != kNoNode && address.kind == Kind::kApply && address.primitive == Primitive::kAdd) {
    if (uniform(address.in[0])) steps = address.in[1];
    if (uniform(address.in[1])) steps = address.in[0];
  }
  const Family::Form form{steps, op.bytes, 4 * static_cast<Word>(node.lane), std::min<Word>(op.bytes, 4 * lanes),
                          !op.store};
  auto family = std::ranges::find(families_, form, &Family::form);
  if (family == families_.end()) family = families_.insert(family, {form});
  const bool paired = mop.upper >= 0 && graph_[node.in[1]].shape != Shape::kStream;
  family->members.push_back(
      {&values[node.in[0]], paired ? &values[node.in[1]] : nullptr, &streams_[first_live], mop.area, node.statement});
}

void Accesses::note_overreach(const Access& access, std::int64_t start, std::int64_t before, std::int64_t after,
                              const Window& window, bool regular) {
  if (start >= before && start + after <= window.size) return;
  // An irregular load may read any part of the double words that it touches.
  const std::int64_t margin = regular ? 0 : 16;
  footprint_.overreaches.push_back({access.statement, access.area, start - before - margin, start + after + margin});
}

bool Accesses::resolve(const Family& family, const Window* windows, Word lines, Word count) {
  const Family::Form form = family.form;
  const Affine steps = *family.members.front().address;
  const Word low_bits = form.alignment - 1;
  const bool aligned_steps = (((count > 1 ? steps.inner : 0) | (lines > 1 ? steps.outer : 0)) & low_bits) == 0;
  const auto inner = static_cast<std::int32_t>(steps.inner);
  const auto outer = lines > 1 ? static_cast<std::int32_t>(steps.outer) : 0;
  const std::int64_t along = std::int64_t{inner} * (count - 1);
  const std::int64_t across = std::int64_t{outer} * (lines - 1);
  const std::int64_t before = -std::min<std::int64_t>(along, 0) - std::min<std::int64_t>(across, 0);
  const std::int64_t after =
      std::max<std::int64_t>(along, 0) + std::max<std::int64_t>(across, 0) + (form.end - form.skipped);
  const Word lanes = (form.end - form.skipped + 3) / 4;

  bool in_range = true;
  for (const Access& access : family.members) {
    Word first = access.address->base;
    bool regular = aligned_steps && (first & low_bits) == 0;
    if (!regular && access.upper != nullptr && *access.upper == Affine{first + 8, steps.inner, steps.outer}) {
      regular = true;  // a proper pair of OP_LDRs reads the bytes at any address
    } else if (!regular) {
      // Only OP_LDR heeds the low bits of an address.
      if (!form.load || form.alignment != 8) first &= ~low_bits;
      regular = aligned_steps && (first & low_bits) + form.end <= form.alignment;
    }
    const Window& window = windows[access.area];
    const std::int64_t offset = window.offset(first + form.skipped);
    if (regular && offset >= before && offset + after <= window.size) [[likely]] {
      access.streams[0] = {window.data + offset, inner, outer};
      for (Word lane = 1; lane < lanes; ++lane)
        access.streams[lane] = {window.data + offset + std::size_t{4} * lane, inner, outer};
    } else {
      std::fill_n(access.streams, lanes, Stream{});
      if (!form.load || !window.ranged()) continue;
      in_range = false;
      note_overreach(access, static_cast<std::int32_t>(offset), before, after, window, regular);
    }
  }
  return in_range;
}

const Footprint& Accesses::bind(const Launch& launch, const ChipMemory& memory) {
  footprint_.overreaches.clear();
  bool in_range = std::ranges::none_of(gathered_areas_, [&](int area) { return memory.windows[area].ranged(); });
  for (const Family& family : families_)
    in_range &= resolve(family, memory.windows.data(), launch.outer(), launch.inner());
  footprint_.loads_in_range = in_range;
  for (StoredArea& area : stored_) {
    // A running total that is stored in each iteration, and loaded only to start it, touches memory once a line.
    const bool totals = streams_[area.stores.front()].inner == 0 &&
                        std::ranges::all_of(area.loads, [&](LaneId load) { return graph_[load].seed_only; });
    const Word count = totals ? 1 : launch.inner();
    area.independent = independent(area, launch.outer(), count);
    footprint_.unread[area.area] =
        !area.gates.empty() && area.gates.size() == area.loads.size() &&
        std::ranges::none_of(area.gates, [](const Affine* gate) { return (gate->base & 1) != 0; });
    footprint_.covered[area.area] =
        area.independent && bytes_stored(area) * launch.outer() * count == memory.windows[area.area].size;
  }
  return footprint_;
}

const Accesses::StoredArea* Accesses::stored_area(LaneId node) const {
  if (graph_[node].kind < Kind::kLoad) return nullptr;
  const auto found = std::ranges::find(stored_, program_.mop(graph_[node].statement).area, &StoredArea::area);
  return found == stored_.end() ? nullptr : &*found;
}

/// True if all lanes move together, and one loop's step clears everything that the other loop touches. Lanes whose
/// paths never meet are judged apart.
bool Accesses::independent(const StoredArea& area, Word lines, Word count) {
  const Stream& first = streams_[area.stores.front()];
  lanes_.clear();
  for (const auto* nodes : {&area.loads, &area.stores}) {
    for (const LaneId node : *nodes) {
      const Stream& stream = streams_[node];
      if (stream.data == nullptr || stream.inner != first.inner || stream.outer != first.outer) return false;
      lanes_.emplace_back(stream.data, stream.data + bytes_[node]);
    }
  }
  std::ranges::sort(lanes_);
  const std::int64_t path =
      std::abs(std::int64_t{first.inner}) * (count - 1) + std::abs(std::int64_t{first.outer}) * (lines - 1);
  std::int64_t width = 0;
  auto [least, most] = lanes_.front();
  for (const auto& [begin, end] : lanes_) {
    if (begin - most >= path) least = begin;
    most = std::max(most, end);
    width = std::max<std::int64_t>(width, most - least);
  }
  const auto nests = [&](std::int64_t small, std::int64_t small_count, std::int64_t large, std::int64_t large_count) {
    return (small_count == 1 || std::abs(small) >= width) &&
           (large_count == 1 || std::abs(large) >= std::abs(small) * (small_count - 1) + width);
  };
  return nests(first.inner, count, first.outer, lines) || nests(first.outer, lines, first.inner, count);
}

/// At least this many different bytes are written in every iteration.
std::uint64_t Accesses::bytes_stored(const StoredArea& area) const {
  std::uint64_t total = 0;
  for (auto store = area.stores.begin(); store != area.stores.end(); ++store) {
    const bool always = !program_.mop(graph_[*store].statement).condition;
    if (always && std::none_of(area.stores.begin(), store, [&](LaneId other) { return overlap(*store, other); })) {
      total += bytes_[*store];
    }
  }
  return total;
}

}  // namespace catena

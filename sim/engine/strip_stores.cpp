#include "sim/engine/strip_stores.hpp"

#include <algorithm>

namespace catena {
namespace {

using StoredArea = Accesses::StoredArea;

bool risky(const StoredArea& area) { return !area.independent && !area.loads.empty(); }

}  // namespace

StripStores::StripStores(const Program& program, const LaneGraph& graph, const Accesses& accesses)
    : program_{program},
      graph_{graph},
      accesses_{accesses},

      in_flight_(accesses.stored_areas().size()) {
  std::size_t most = 0;
  for (const StoredArea& area : accesses.stored_areas())
    most = std::max(most, area.stores.size() + 2 * area.loads.size());
  spare_.resize(most);
}

void StripStores::begin(ChipMemory& memory) { memory_ = &memory; }

bool StripStores::may_feed_loads() const { return std::ranges::any_of(accesses_.stored_areas(), risky); }

void StripStores::collect_stores(const StoredArea& area, const StripValues& values, const Strip& strip) {
  stores_.clear();
  for (const LaneId id : area.stores) {
    const LaneNode& node = graph_[id];
    stores_.push_back({&info(program_.mop(node.statement).op), node.statement, node.lane,
                       values.addresses(node.in[0], strip, spare_[stores_.size()]), values[node.in[1]],
                       node.in.size() > 2 ? values[node.in[2]] : nullptr});
  }
}

/// An unaligned load may read any lane at its own address and at its partner's.
void StripStores::collect_loads(const StoredArea& area, const StripValues& values, const Strip& strip) {
  loads_.clear();
  for (const LaneId id : area.loads) {
    const LaneNode& node = graph_[id];
    if (!loads_.empty() && loads_.back().statement == node.statement && !loads_.back().line_starts_only) continue;
    for (const LaneId address : node.in) {
      loads_.push_back({.op = &info(program_.mop(node.statement).op),
                        .statement = node.statement,
                        .addresses = values.addresses(address, strip, spare_[area.stores.size() + loads_.size()]),
                        .line_starts_only = node.seed_only});
    }
  }
}

Word StripStores::first_fed_load(int area, const std::vector<Write>& in_flight, const Strip& strip) {
  const Word words = memory_->windows[area].period / 4;
  if (++stamp_ == 0) stamps_.clear();
  if (stamps_.size() < words) stamps_.resize(words, stamp_ - 1);
  const std::uint32_t now = stamp_;
  const auto stamp = [words, stamps = stamps_.data()](Word address) -> std::uint32_t& {
    return stamps[address / 4 & (words - 1)];
  };
  for (const Write& write : in_flight) stamp(write.address) = now;
  for (Word i = 0, position = strip.first; i < strip.size(); ++i) {
    for (const Column& load : loads_) {
      if (load.line_starts_only && position != 0) continue;
      for (int lane = 0; lane < load.op->lanes(); ++lane) {
        if (stamp(lane_address(*load.op, load.addresses[i], lane)) == now) return i;
      }
    }
    for (const Column& store : stores_) {
      if (store.enabled == nullptr || store.enabled[i] != 0)
        stamp(lane_address(*store.op, store.addresses[i], store.lane)) = now;
    }
    if (++position == strip.first + strip.count) position = 0;
  }
  return strip.size();
}

void StripStores::note_overtaken(int area, const std::vector<Write>& in_flight, const Strip& strip) {
  const Word period = memory_->windows[area].period;
  for (const Column& load : loads_) {
    const auto overtaken = [&](const Write& write) {
      const Word size = std::max<Word>(load.op->bytes, write.byte ? 1 : 4);
      return ((write.address ^ load.addresses[0]) & (period - 1)) < size;
    };
    if ((!load.line_starts_only || strip.first == 0) && std::ranges::any_of(in_flight, overtaken)) {
      memory_->note(Oddity::kOvertakenStore, load.statement);
    }
  }
}

Word StripStores::clean_iterations(const StripValues& values, const Strip& strip) {
  Word clean = strip.size();
  const std::vector<StoredArea>& areas = accesses_.stored_areas();
  for (std::size_t index = 0; index < areas.size(); ++index) {
    const StoredArea& area = areas[index];
    if (!risky(area)) continue;
    collect_loads(area, values, strip);
    if (strip.size() == 1) {
      note_overtaken(area.area, in_flight_[index], strip);
      continue;
    }
    collect_stores(area, values, strip);
    clean = std::min(clean, first_fed_load(area.area, in_flight_[index], strip));
  }
  return std::max<Word>(clean, 1);
}

void StripStores::land(int area, std::vector<Write>& in_flight) {
  for (const Write& write : in_flight) memory_->write(area, write.statement, write.address, write.data, write.byte);
  in_flight.clear();
}

void StripStores::commit_in_order(int area, std::vector<Write>& in_flight, const Strip& strip) {
  land(area, in_flight);
  const Word landed = strip.size() - (program_.areas[area].folded ? 1 : 0);
  for (Word i = 0; i < strip.size(); ++i) {
    for (const Column& store : stores_) {
      if (store.enabled != nullptr && store.enabled[i] == 0) continue;
      const Write write{store.statement, lane_address(*store.op, store.addresses[i], store.lane), store.data[i],
                        store.op->bytes == 1};
      if (i < landed) {
        memory_->write(area, write.statement, write.address, write.data, write.byte);
      } else {
        in_flight.push_back(write);
      }
    }
  }
}

void StripStores::commit_stream(LaneId store, const StripValues& values, const Strip& strip) {
  static constexpr Buffer kOnes = [] {
    Buffer ones{};
    ones.fill(~Word{0});
    return ones;
  }();
  const LaneNode& node = graph_[store];
  const Mop& mop = program_.mop(node.statement);
  const Window& window = memory_->windows[mop.area];
  const Stream& stream = accesses_[store];
  const bool byte = mop.op == MemoryOp::kStbr;
  for_each_run(stream, strip, [&](Word offset, std::byte* target, Word count) {
    const Word* enabled = mop.condition ? values[node.in[2]] + offset : nullptr;
    simd_.store(target, stream.inner, values[node.in[1]] + offset, enabled, count, byte);
    if (window.written != nullptr)
      simd_.store(window.written + (target - window.data), stream.inner, kOnes.data(), enabled, count, byte);
  });
}

void StripStores::commit(const StripValues& values, const Strip& strip, const std::vector<bool>& done) {
  const std::vector<StoredArea>& areas = accesses_.stored_areas();
  for (std::size_t index = 0; index < areas.size(); ++index) {
    const StoredArea& area = areas[index];
    const bool lone_stream = area.loads.empty() && area.stores.size() == 1 && accesses_[area.stores[0]].data != nullptr;
    if (area.independent || lone_stream) {
      for (const LaneId store : area.stores) {
        if (!done[store]) commit_stream(store, values, strip);
      }
    } else {
      collect_stores(area, values, strip);
      commit_in_order(area.area, in_flight_[index], strip);
    }
  }
}

void StripStores::end() {
  for (std::size_t index = 0; index < in_flight_.size(); ++index)
    land(accesses_.stored_areas()[index].area, in_flight_[index]);
}

}  // namespace catena

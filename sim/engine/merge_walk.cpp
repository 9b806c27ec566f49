#include "sim/engine/merge_walk.hpp"

namespace catena {
namespace {

/// Reads the keys of a mex's two loads.
class KeyReader {
 public:
  KeyReader(const Program& program, const Mex& mex, ChipMemory& memory)
      : program_{program}, mex_{mex}, memory_{memory} {
    for (const int port : {0, 1}) {
      const Mop& load = program.mop(mex.load[port]);
      if (load.op == MemoryOp::kLdr) windows_[port] = memory.windows[load.area];
    }
  }

  std::array<Word, 2> operator()(std::array<Word, 2> addresses) const {
    const std::array offsets{windows_[0].offset(addresses[0] + 4), windows_[1].offset(addresses[1] + 4)};
    if ((addresses[0] | addresses[1]) % 8 != 0 || offsets[0] >= windows_[0].size || offsets[1] >= windows_[1].size)
        [[unlikely]] {
      return {unusual(0, addresses), unusual(1, addresses)};
    }
    std::array<Word, 2> keys{};
    for (const int port : {0, 1}) std::memcpy(&keys[port], windows_[port].data + offsets[port], sizeof(Word));
    return keys;
  }

 private:
  [[nodiscard, gnu::noinline]] Word unusual(int port, std::array<Word, 2> addresses) const {
    const Mop& load = program_.mop(mex_.load[port]);
    if (info(load.op).lanes() < 2) return 0;
    return load_lane(info(load.op), addresses[port], load.upper < 0 ? std::nullopt : std::optional{addresses[1]}, 1,
                     [&](Word address) { return memory_.read(load.area, mex_.load[port], address); });
  }

  const Program& program_;
  const Mex& mex_;
  ChipMemory& memory_;
  std::array<Window, 2> windows_;  ///< empty unless the load is an OP_LDR
};

}  // namespace

void walk_merge(const Program& program, const LaneNode& node, LaneId id, const StripValues& values, const Strip& strip,
                ChipMemory& memory, MergeState& state) {
  const Mex& mex = std::get<Mex>(program.statements[node.statement].action);
  const Merge rule = mex.merge;
  const KeyReader read_keys{program, mex, memory};
  const std::array starts{values[node.in[0]], values[node.in[1]]};
  const std::array offsets{values[node.in[2]], values[node.in[3]]};
  const std::array out{values.buffer(id), values.buffer(id + 1)};
  const auto visit = [&](Word i, std::array<Word, 2> pointers) {
    out[0][i] = pointers[0];
    out[1][i] = pointers[1];
    return MergeState{pointers, read_keys({pointers[0] + offsets[0][i], pointers[1] + offsets[1][i]})};
  };

  // Each step waits for the last one's keys. Lines do not depend on each other, so they take turns.
  const Word lines = strip.lines;
  const Word count = strip.count;
  std::array<MergeState, Strip::kLongest> walks;  // NOLINT(*-member-init): set just below
  for (Word line = 0, i = 0; line < lines; ++line, i += count) {
    walks[line] =
        visit(i, strip.first == 0 ? std::array{starts[0][i], starts[1][i]} : rule.next(state.pointers, state.keys));
  }
  for (Word position = 1; position < count; ++position) {
    for (Word line = 0, i = position; line < lines; ++line, i += count) {
      walks[line] = visit(i, rule.next(walks[line].pointers, walks[line].keys));
    }
  }
  state = walks[lines - 1];
}

}  // namespace catena

#include <algorithm>

#include "sim/engine/chains.hpp"

namespace catena {
namespace {

using Kind = LaneNode::Kind;

class Finder {
 public:
  Finder(const Program& program, const LaneGraph& graph)
      : program_{program}, graph_{graph}, user_(graph.size(), kNoNode), chain_ending_(graph.size(), -1) {
    for (LaneId id = 0; id < std::ssize(graph); ++id) {
      if (!graph[id].live()) continue;
      for (const LaneId in : graph[id].in) user_[in] = id;
      extend(id);
    }
  }

  std::vector<Chain> finish() {
    for (Chain& chain : chains_) find_store(chain);
    // A lone product gains nothing from fusion unless it goes straight to memory.
    std::erase_if(chains_, [](const Chain& chain) { return chain.terms.size() == 1 && chain.store == kNoNode; });
    return std::move(chains_);
  }

 private:
  [[nodiscard]] bool word_sized(const LaneNode& node) const { return info(program_.mop(node.statement).op).bytes >= 4; }
  [[nodiscard]] bool affine_access(const LaneNode& node) const {
    return graph_[node.in[0]].shape != LaneNode::Shape::kStream && word_sized(node);
  }
  [[nodiscard]] bool operand(LaneId id) const {
    const LaneNode& node = graph_[id];
    return node.shape == LaneNode::Shape::kUniform || (node.kind == Kind::kLoad && affine_access(node));
  }
  [[nodiscard]] bool applies(LaneId id, Primitive primitive) const {
    return graph_[id].kind == Kind::kApply && graph_[id].shape == LaneNode::Shape::kStream &&
           graph_[id].primitive == primitive;
  }
  [[nodiscard]] LaneId only_user(LaneId id) const { return graph_[id].uses == 1 ? user_[id] : kNoNode; }

  void extend(LaneId id) {
    const NodeList& in = graph_[id].in;
    if (applies(id, Primitive::kFml) && operand(in[0]) && operand(in[1])) {
      chain_ending_[id] = static_cast<int>(chains_.size());
      chains_.push_back({.result = id, .terms = {{in[0], in[1]}}});
    } else if (applies(id, Primitive::kFma) && operand(in[1]) && operand(in[2])) {
      if (operand(in[0])) {
        chain_ending_[id] = static_cast<int>(chains_.size());
        chains_.push_back({.seed = in[0]});
      } else if (graph_[in[0]].uses == 1 && chain_ending_[in[0]] >= 0) {
        chain_ending_[id] = chain_ending_[in[0]];
      } else {
        return;
      }
      Chain& chain = chains_[chain_ending_[id]];
      chain.result = id;
      chain.terms.push_back({in[1], in[2]});
    }
  }

  /// Whether `sum` adds an operand to the chain's result.
  bool find_addend(Chain& chain, LaneId sum) const {
    const NodeList& in = graph_[sum].in;
    const auto uniform = [&](LaneId id) { return graph_[id].shape == LaneNode::Shape::kUniform; };
    chain.sum = sum;
    if (applies(sum, Primitive::kFad)) {
      chain.addend = in[in[0] == chain.result ? 1 : 0];
    } else if (applies(sum, Primitive::kFadIf) && in[0] == chain.result && applies(in[1], Primitive::kFml) &&
               graph_[in[1]].uses == 1 && uniform(in[2]) && uniform(graph_[in[1]].in[1])) {
      chain.addend = graph_[in[1]].in[0];
      chain.scale = graph_[in[1]].in[1];
      chain.condition = in[2];
    }
    return chain.addend != kNoNode && operand(chain.addend);
  }

  void find_store(Chain& chain) const {
    Chain ended = chain;
    LaneId next = only_user(chain.result);
    const auto rectifies = [&] { return next != kNoNode && applies(next, Primitive::kRectify); };
    if (next != kNoNode && graph_[next].kind == Kind::kApply && !rectifies())
      next = find_addend(ended, next) ? only_user(next) : kNoNode;
    if (rectifies()) next = only_user(ended.rectified = next);
    if (next == kNoNode || graph_[next].kind != Kind::kStore || graph_[next].in.size() > 2 ||
        !affine_access(graph_[next]))
      return;
    chain = std::move(ended);
    chain.store = next;
  }

  const Program& program_;
  const LaneGraph& graph_;
  std::vector<LaneId> user_;
  std::vector<int> chain_ending_;
  std::vector<Chain> chains_;
};

}  // namespace

std::vector<Chain> find_chains(const Program& program, const LaneGraph& graph) {
  return Finder{program, graph}.finish();
}

}  // namespace catena

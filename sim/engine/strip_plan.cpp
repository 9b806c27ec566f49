#include "sim/engine/strip_plan.hpp"

#include <algorithm>

namespace catena {
namespace {

using Kind = LaneNode::Kind;
using Shape = LaneNode::Shape;
using Step = StripPlan::Step;

class Planner {
 public:
  Planner(const LaneGraph& graph, const Accesses& accesses, std::span<const Chain> chains)
      : graph_{graph}, end_{static_cast<LaneId>(graph.size())}, last_use_(graph.size(), kNoNode) {
    for (LaneId id = 0; id < end_; ++id) steps_.push_back({id});
    for (int index = 0; index < std::ssize(chains); ++index) {
      const Chain& chain = chains[index];
      steps_[chain.result].reads_chain = index;
      const bool own_addend = chain.addend != kNoNode && graph[chain.addend].uses == 1;
      for (const LaneId node :
           {chain.result, chain.sum, chain.rectified, chain.store, own_addend ? chain.addend : kNoNode}) {
        if (node != kNoNode) steps_[node].ends_chain = index;
      }
    }
    for (LaneId id = end_ - 1; id >= 0; --id) {
      // Loads are checked against stores at the end of the strip, whether or not a chain reads them.
      const bool checked = graph[id].live() && accesses.stored_area(id) != nullptr;
      if (!checked && last_use_[id] == kNoNode) continue;
      for (const LaneId in : buffered_inputs(id)) last_use_[in] = std::max(last_use_[in], checked ? end_ : id);
    }
  }

  StripPlan finish() {
    plan_.buffer.assign(graph_.size(), -1);
    for (LaneId id = 0; id < end_; ++id) {
      if (graph_[id].kind == Kind::kStore) {
        plan_.stores.push_back(steps_[id]);
      } else if (last_use_[id] != kNoNode && graph_[id].shape == Shape::kUniform) {
        plan_.buffer[id] = plan_.buffers++;
        plan_.uniforms.push_back(id);
      } else if (last_use_[id] != kNoNode && graph_[id].kind != Kind::kSecond) {
        add_step(id);
      }
    }
    return std::move(plan_);
  }

 private:
  /// Affine nodes and affine addresses are worked out from their formulas.
  [[nodiscard]] NodeList buffered_inputs(LaneId id) const {
    const LaneNode& node = graph_[id];
    if (node.shape != Shape::kStream || steps_[id].reads_chain >= 0) return {};
    NodeList inputs;
    for (std::size_t i = 0; i < node.in.size(); ++i) {
      const bool address = node.kind == Kind::kLoad || (node.kind == Kind::kStore && i == 0);
      if (!address || graph_[node.in[i]].shape == Shape::kStream) inputs.push_back(node.in[i]);
    }
    return inputs;
  }

  int take() {
    if (free_.empty()) return plan_.buffers++;
    const int buffer = free_.back();
    free_.pop_back();
    return buffer;
  }

  void add_step(LaneId id) {
    plan_.steps.push_back(steps_[id]);
    plan_.buffer[id] = take();
    const bool twin = graph_[id].kind == Kind::kRecurrence || graph_[id].kind == Kind::kMerge;
    if (twin) plan_.buffer[id + 1] = take();
    for (const LaneId in : buffered_inputs(id)) {
      if (last_use_[in] != id || graph_[in].shape == Shape::kUniform) continue;
      free_.push_back(plan_.buffer[in]);
      last_use_[in] = kNoNode;
    }
  }

  const LaneGraph& graph_;
  LaneId end_;
  std::vector<Step> steps_;  ///< by node
  std::vector<LaneId> last_use_;
  std::vector<int> free_;
  StripPlan plan_;
};

}  // namespace

StripPlan plan_strips(const LaneGraph& graph, const Accesses& accesses, std::span<const Chain> chains) {
  return Planner{graph, accesses, chains}.finish();
}

}  // namespace catena

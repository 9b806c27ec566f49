#include "sim/engine/totals.hpp"

#include <algorithm>

namespace catena {
namespace {

constexpr std::size_t kSideBySide = 4;
constexpr std::size_t kTotalsAtOnce = 256;

Word word_at(const std::byte* data) {
  Word word = 0;
  std::memcpy(&word, data, sizeof word);
  return word;
}

/// One total of one line.
struct Running {
  Word sum;
  const std::byte* b;
  const std::byte* c;
  std::byte* store;
};

void add_products(Running* totals, Word count, std::ptrdiff_t b_step, std::ptrdiff_t c_step) {
  std::array<float, kSideBySide> sums{};
  for (std::size_t i = 0; i < kSideBySide; ++i) sums[i] = lane::real(totals[i].sum);
  for (std::ptrdiff_t b = 0, c = 0; count-- > 0; b += b_step, c += c_step) {
    for (std::size_t i = 0; i < kSideBySide; ++i) {
      sums[i] = lane::real(
          lane::evaluate(Primitive::kFma, lane::bits(sums[i]), word_at(totals[i].b + b), word_at(totals[i].c + c)));
    }
  }
  for (std::size_t i = 0; i < kSideBySide; ++i) totals[i].sum = lane::bits(sums[i]);
}

}  // namespace

Totals::Totals(const Program& program, const LaneGraph& graph, const Accesses& accesses) : accesses_{accesses} {
  const auto plain = [&](LaneId id) {
    const LaneNode& node = graph[id];
    return node.shape == LaneNode::Shape::kUniform ||
           (node.kind >= LaneNode::Kind::kLoad && info(program.mop(node.statement).op).bytes >= sizeof(Word));
  };
  const auto fixed = [&](LaneId id) { return plain(id) && accesses.stored_area(id) == nullptr; };
  for (LaneId id = 0; id < std::ssize(graph); ++id) {
    if (graph[id].kind != LaneNode::Kind::kStore) continue;
    const LaneNode& sum = graph[graph[id].in[1]];
    if (!plain(id) || graph[id].in.size() > 2 || sum.kind != LaneNode::Kind::kScan ||
        sum.primitive != Primitive::kFma || sum.feedback != Feedback::kLine || !plain(sum.in[0]) || !fixed(sum.in[1]) ||
        !fixed(sum.in[2])) {
      totals_.clear();
      return;
    }
    totals_.push_back({&accesses[sum.in[0]], &accesses[sum.in[1]], &accesses[sum.in[2]], &accesses[id]});
  }
}

bool Totals::run(const Launch& launch, const ChipMemory& memory) const {
  const auto undisturbed = [&](const Accesses::StoredArea& area) {
    return area.independent && memory.windows[area.area].written == nullptr;
  };
  const auto regular = [&](const Total& total) {
    return total.seed->data != nullptr && total.b->data != nullptr && total.c->data != nullptr &&
           total.store->inner == 0 && total.b->inner == totals_[0].b->inner && total.c->inner == totals_[0].c->inner;
  };
  if (totals_.empty() || !std::ranges::all_of(accesses_.stored_areas(), undisturbed) ||
      !std::ranges::all_of(totals_, regular)) {
    return false;
  }
  std::vector<Running> running;
  for (Word line = 0; line < launch.outer(); running.clear()) {
    for (; line < launch.outer() && running.size() < kTotalsAtOnce; ++line) {
      for (const auto& [seed, b, c, store] : totals_)
        running.push_back({word_at(seed->at(line)), b->at(line), c->at(line), store->at(line)});
    }
    while (running.size() % kSideBySide != 0) running.push_back(running.back());
    for (std::size_t first = 0; first < running.size(); first += kSideBySide)
      add_products(&running[first], launch.inner(), totals_[0].b->inner, totals_[0].c->inner);
    for (const Running& total : running) ChipMemory::put(total.store, total.sum, false);
  }
  return true;
}

}  // namespace catena

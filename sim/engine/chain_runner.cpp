#include <algorithm>
#include <numeric>

#include "sim/engine/chains.hpp"

namespace catena {
namespace {

constexpr int kWordBytes = sizeof(Word);
/// A line's sources may interleave as many lanes as a row has.
constexpr int kLongestStep = 2 * kColumns * kWordBytes;
/// Results that are not stored at once wait in a scratch of about this many iterations.
constexpr Word kScratchIterations = 4096;
constexpr Word kRowsAtOnce = 24;
/// Short lines are gathered up to this many iterations, which still fit the first-level cache.
constexpr Word kGatheredIterations = 128;
constexpr std::size_t kStreams = 8;
constexpr std::size_t kFewRows = 8;
constexpr std::size_t kLongLine = 256;

/// Adding a product to -0 gives exactly the product, even a zero.
const Stream& no_seed() {
  static float negative_zero = -0.0F;
  static const Stream stream{reinterpret_cast<std::byte*>(&negative_zero)};
  return stream;
}

/// Whether `b` is `a` at `offset` bytes further along the line.
bool follows(const Stream& a, const Stream& b, int offset) {
  if (a.inner != b.inner || a.outer != b.outer) return false;
  if (a.inner != 0) return b.data - a.data == offset;
  return a.data == b.data || (a.outer == 0 && std::memcmp(a.data, b.data, kWordBytes) == 0);
}

bool fits(const Stream& stream, int step) {
  return stream.data != nullptr && (stream.inner == 0 || stream.inner == step);
}

}  // namespace

ChainRunner::ChainRunner(const LaneGraph& graph, const Accesses& accesses, std::vector<Chain> chains)
    : graph_{graph}, accesses_{accesses}, chains_{std::move(chains)}, order_(chains_.size()) {
  std::ranges::iota(order_, 0);
  for (const Chain& chain : chains_) {
    Bound& bound = bound_.emplace_back();
    const auto operand = [&](LaneId node) {
      if (const auto* area = accesses.stored_area(node)) bound.reads.push_back(area);
      return &accesses[node];
    };
    bound.seed = chain.seed == kNoNode ? &no_seed() : operand(chain.seed);
    for (const auto [a, b] : chain.terms) bound.terms.push_back({operand(a), operand(b)});
  }
}

Word ChainRunner::uniform(LaneId node) const {
  Word word = 0;
  std::memcpy(&word, accesses_[node].data, sizeof word);
  return word;
}

LaneId ChainRunner::addend(const Chain& chain) const {
  return chain.condition == kNoNode || (uniform(chain.condition) & 1) != 0 ? chain.addend : kNoNode;
}

/// Decides which operand of each term is the source.
bool ChainRunner::orient(Bound& chain) const {
  const int step = chain.terms[0].source->inner | chain.terms[0].coefficient->inner;
  const auto oriented = [step](const Term& term) {
    return term.source->inner == step && term.coefficient->inner == 0 && term.coefficient->data != nullptr;
  };
  // Nearly always, the last launch's choice still holds.
  if (!std::ranges::all_of(chain.terms, oriented)) {
    for (Term& term : chain.terms) {
      if (term.source->inner == 0) std::swap(term.source, term.coefficient);
    }
    if (!std::ranges::all_of(chain.terms, oriented)) return false;
  }
  chain.group = -1;
  return step > 0 && step <= kLongestStep && step % kWordBytes == 0 && fits(*chain.seed, step) &&
         std::ranges::all_of(chain.reads, &Accesses::StoredArea::independent);
}

bool ChainRunner::same_sources(const Bound& a, const Bound& b, int offset) const {
  return std::ranges::equal(a.terms, b.terms,
                            [&](const Term& x, const Term& y) { return follows(*x.source, *y.source, offset); });
}

bool ChainRunner::interleaves(const Bound& first, const Bound& other, int offset) const {
  return first.terms[0].source->inner == other.terms[0].source->inner && follows(*first.seed, *other.seed, offset) &&
         std::ranges::equal(first.terms, other.terms, [&](const Term& x, const Term& y) {
           return y.source->data - x.source->data == offset && x.source->outer == y.source->outer &&
                  (x.coefficient == y.coefficient || follows(*x.coefficient, *y.coefficient, 0));
         });
}

/// A chain may store ahead of the rest of the program if nothing else touches those bytes.
bool ChainRunner::can_store(int index, const Group& group, int offset, const ChipMemory& memory) const {
  const Chain& chain = chains_[index];
  const Chain& leader = chains_[group.first];
  if ((chain.rectified == kNoNode) != (leader.rectified == kNoNode)) return false;
  if (chain.store == kNoNode || (addend(chain) == kNoNode) != (addend(leader) == kNoNode)) return false;
  const int step = group.step;
  const Accesses::StoredArea& area = *accesses_.stored_area(chain.store);
  if (!area.independent || memory.windows[area.area].written != nullptr || accesses_[chain.store].inner != step ||
      !follows(accesses_[leader.store], accesses_[chain.store], offset)) {
    return false;
  }
  if (addend(chain) != kNoNode) {
    if (chain.scale != kNoNode && lane::real(uniform(chain.scale)) != 1) return false;
    const Accesses::StoredArea* source = accesses_.stored_area(chain.addend);
    if (!fits(accesses_[chain.addend], step) || !follows(accesses_[leader.addend], accesses_[chain.addend], offset) ||
        (source != nullptr && !source->independent)) {
      return false;
    }
  }
  const auto disturbed = [&](LaneId node) {
    const bool own = node == chain.store || ((node == chain.addend || node == chain.seed) && graph_[node].uses == 1);
    return !own && accesses_.overlap(node, chain.store);
  };
  return std::ranges::none_of(area.loads, disturbed) && std::ranges::none_of(area.stores, disturbed);
}

/// Lanes that no chain fills are computed all the same, and dropped.
void ChainRunner::add_group(int first, const ChipMemory& memory) {
  const int index = static_cast<int>(groups_.size());
  const Bound& leader = bound_[first];
  Group group{.first = first, .step = leader.terms[0].source->inner, .panel = index, .stores = true};
  group.gathers =
      group.step > kWordBytes && leader.seed->inner == 0 && std::ranges::none_of(bound_, [&](const Bound& other) {
        return other.group < 0 && interleaves(leader, other, kWordBytes);
      });
  if (group.gathers) group.step = kWordBytes;
  for (int offset = 0; offset < group.step; offset += kWordBytes) {
    const auto member = std::ranges::find_if(order_, [&](int other) {
      return bound_[other].group < 0 && (offset == 0 ? other == first : interleaves(leader, bound_[other], offset));
    });
    group.stores = group.stores && member != order_.end() && can_store(*member, group, offset, memory);
    if (member == order_.end()) continue;
    bound_[*member].group = index;
    bound_[*member].offset = offset;
  }
  const auto sibling = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.gathers == group.gathers && same_sources(bound_[other.first], leader, 0);
  });
  if (sibling != groups_.end()) group.panel = sibling->panel;
  groups_.push_back(group);
}

bool ChainRunner::bind(const Launch& launch, const ChipMemory& memory) {
  if (chains_.empty() || !std::ranges::all_of(bound_, [&](Bound& chain) { return orient(chain); })) return false;
  std::ranges::sort(order_, {}, [&](int chain) { return std::pair{bound_[chain].terms[0].source->data, chain}; });
  groups_.clear();
  for (const int chain : order_) {
    if (bound_[chain].group < 0) add_group(chain, memory);
  }
  count_ = launch.inner();
  lines_at_once_ =
      all_store() ? launch.outer() : std::min(launch.outer(), std::max<Word>(6, kScratchIterations / count_));
  std::size_t bytes = 0;
  for (Group& group : groups_) {
    group.scratch = bytes;
    if (!group.stores) bytes += std::size_t{lines_at_once_} * count_ * group.step;
  }
  if (scratch_.size() < bytes) scratch_.resize(bytes);
  return true;
}

bool ChainRunner::all_store() const { return std::ranges::all_of(groups_, &Group::stores); }

Stream ChainRunner::result(int chain) {
  const Group& group = groups_[bound_[chain].group];
  return {scratch_.data() + group.scratch + bound_[chain].offset, group.step,
          static_cast<std::int32_t>(count_ * group.step)};
}

/// Whether each term's coefficients already lie side by side, by line and then member.
bool ChainRunner::coefficients_adjoin() const {
  const std::vector<Term>& first = bound_[members_[0]->first].terms;
  const auto line = static_cast<std::int32_t>(members_.size() * kWordBytes);
  for (std::size_t member = 0; member < members_.size(); ++member) {
    const auto beside = [&](const Term& a, const Term& b) {
      return b.coefficient->outer == line && b.coefficient->data == a.coefficient->data + member * kWordBytes;
    };
    if (!std::ranges::equal(first, bound_[members_[member]->first].terms, beside)) return false;
  }
  return true;
}

void ChainRunner::pack(Word line, Word lines, bool adjoining) {
  const std::size_t members = members_.size();
  const std::size_t rows = members * lines;
  coefficients_.resize(rows * sources_.size());
  for (std::size_t member = 0; member < (adjoining ? 1 : members); ++member) {
    Word* out = coefficients_.data() + member;
    for (const Term& term : bound_[members_[member]->first].terms) {
      const Stream from = *term.coefficient;
      if (adjoining) {
        std::memcpy(out, from.at(line), rows * kWordBytes);
      } else {
        for (Word i = 0; i < lines; ++i) std::memcpy(out + i * members, from.at(line + i), kWordBytes);
      }
      out += rows;
    }
  }
}

void ChainRunner::add_rows(Word line, Word lines, Word first_line) {
  rows_.resize(members_.size() * lines);
  for (std::size_t member = 0; member < members_.size(); ++member) {
    const Group& group = *members_[member];
    const Chain& chain = chains_[group.first];
    const Stream seed = *bound_[group.first].seed;
    const Stream added = group.stores && addend(chain) != kNoNode ? accesses_[chain.addend] : Stream{};
    const Stream out = group.stores ? accesses_[chain.store] : result(group.first);
    for (Word at = line; at < line + lines; ++at) {
      ChainRow& row = rows_[(at - line) * members_.size() + member];
      row.seed.data = seed.at(at);
      row.seed.moves = seed.inner != 0;
      row.addend.data = added.at(at);
      row.addend.moves = added.inner != 0;
      row.out = out.at(group.stores ? at : at - first_line);
      row.rectify = group.stores && chain.rectified != kNoNode;
    }
  }
}

/// Whether all but the sources go on from the end of one line into the next.
bool ChainRunner::lines_adjoin(const Group& group) const {
  const auto adjoin = [&](const Stream& stream) { return std::int64_t{stream.inner} * count_ == stream.outer; };
  const Chain& chain = chains_[group.first];
  if (!adjoin(*bound_[group.first].seed)) return false;
  return !group.stores ||
         (adjoin(accesses_[chain.store]) && (addend(chain) == kNoNode || adjoin(accesses_[chain.addend])));
}

void ChainRunner::find_sources(const Group& group, Word line, Word lines) {
  const std::vector<Term>& terms = bound_[group.first].terms;
  sources_.resize(terms.size());
  if (!group.gathers) {
    std::ranges::transform(terms, sources_.begin(), [&](const Term& term) { return term.source->at(line); });
    return;
  }
  const std::size_t pitch = (std::size_t{count_} * lines / kApplyStep + 2) * kApplyStep;
  if (gathered_.size() < pitch * terms.size()) gathered_.resize(pitch * terms.size());
  for (std::size_t term = 0; term < terms.size(); ++term) {
    const Stream& source = *terms[term].source;
    simd_.load_lines(&gathered_[term * pitch], source.at(line), source.inner, count_, source.outer, lines);
    sources_[term] = reinterpret_cast<const std::byte*>(&gathered_[term * pitch]);
  }
}

/// Few rows over many separate sources wait for memory, whose prefetcher follows only a few streams. So they take the
/// sources a few at a time, in the same order.
void ChainRunner::multiply(std::size_t length) {
  const std::size_t rows = rows_.size();
  const auto bytes = static_cast<std::ptrdiff_t>(length * kWordBytes);
  const auto near = [&](const std::byte* a, const std::byte* b) { return std::abs(b - a) < bytes; };
  std::span<const std::byte* const> sources = sources_;
  const Word* coefficients = coefficients_.data();
  if (sources.size() > 2 * kStreams && rows <= kFewRows && length >= kLongLine &&
      std::ranges::adjacent_find(sources, near) == sources.end()) {
    const std::size_t pitch = length + kApplyStep;
    partial_sums_.resize(std::max(partial_sums_.size(), rows * pitch));
    std::array<ChainRow, kFewRows> partial;
    for (; sources.size() > kStreams; sources = sources.subspan(kStreams), coefficients += kStreams * rows) {
      for (std::size_t row = 0; row < rows; ++row) {
        auto* const sums = reinterpret_cast<std::byte*>(&partial_sums_[row * pitch]);
        partial[row] = {.seed = std::exchange(rows_[row].seed, {sums, true}), .out = sums};
      }
      simd_.multiply_add({sources.first(kStreams), std::span{partial}.first(rows), coefficients, length});
    }
  }
  simd_.multiply_add({sources, rows_, coefficients, length});
}

void ChainRunner::run_panel(int panel, Word first_line, Word lines) {
  members_.clear();
  bool coefficients_move = false;
  for (const Group& group : groups_) {
    if (group.panel != panel) continue;
    members_.push_back(&group);
    coefficients_move = coefficients_move || std::ranges::any_of(bound_[group.first].terms, [](const Term& term) {
                          return term.coefficient->outer != 0;
                        });
  }
  const Group& leader = groups_[panel];
  const bool sources_move =
      std::ranges::any_of(bound_[leader.first].terms, [](const Term& term) { return term.source->outer != 0; });
  // Lines that read the same sources are more rows of one panel. Gathered ones may make one longer line.
  const bool joined = sources_move && leader.gathers && !coefficients_move &&
                      std::ranges::all_of(members_, [&](const Group* group) { return lines_adjoin(*group); });
  const Word together = std::max<Word>(1, joined         ? kGatheredIterations / count_
                                          : sources_move ? 1
                                                         : kRowsAtOnce / members_.size());
  const bool adjoining = coefficients_move && coefficients_adjoin();
  for (Word line = first_line; line < first_line + lines; line += together) {
    const Word count = std::min(together, first_line + lines - line);
    const Word long_lines = joined ? count : 1;
    const Word rows = joined ? 1 : count;
    if (line == first_line || sources_move) find_sources(leader, line, long_lines);
    if (line == first_line || coefficients_move || count < together) pack(line, rows, adjoining);
    add_rows(line, rows, first_line);
    multiply(std::size_t{count_} * long_lines * leader.step / kWordBytes);
  }
}

void ChainRunner::run(Word first_line, Word lines) {
  for (int group = 0; group < std::ssize(groups_); ++group) {
    if (groups_[group].panel == group) run_panel(group, first_line, lines);
  }
}

}  // namespace catena

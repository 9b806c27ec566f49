#pragma once
// Fusion: multiply-adds that pass a sum down the rows run as one loop, with the sums in registers. It is a pattern
// in the dataflow and the addresses of any program.

#include "sim/engine/accesses.hpp"
#include "sim/engine/simd.hpp"

namespace catena {

/// seed + a₀×b₀ + a₁×b₁ + …, where each operand is uniform or an affine load.
struct Chain {
  LaneId result = kNoNode;
  LaneId seed = kNoNode;  ///< none if the chain begins with a product
  std::vector<std::array<LaneId, 2>> terms;
  /// Set if nothing needs the result but this store, directly or through `sum` = result + `addend`.
  LaneId store = kNoNode;
  LaneId sum = kNoNode;
  LaneId addend = kNoNode;
  LaneId rectified = kNoNode;  ///< set if negative values become 0 on their way to the store
  /// Set if `sum` is an OP_CFMA: it adds `scale` × `addend` if `condition` holds. Both are uniform.
  LaneId condition = kNoNode;
  LaneId scale = kNoNode;
};

std::vector<Chain> find_chains(const Program& program, const LaneGraph& graph);

/// Runs a program's chains. In each term one operand must move along the line (the source) and one must not.
/// Chains whose sources interleave, such as the two lanes of a register, form a *group*: one chain on a longer line.
/// Groups with the same sources form a *panel*, which loads each source once.
class ChainRunner {
 public:
  ChainRunner(const LaneGraph& graph, const Accesses& accesses, std::vector<Chain> chains);

  [[nodiscard]] const std::vector<Chain>& chains() const { return chains_; }

  /// Returns false if this launch's addresses do not fit the pattern.
  bool bind(const Launch& launch, const ChipMemory& memory);
  /// Whether a chain does its own store in this launch.
  [[nodiscard]] bool stores(int chain) const { return groups_[bound_[chain].group].stores; }
  [[nodiscard]] bool all_store() const;
  /// How many lines one `run` may be given.
  [[nodiscard]] Word lines_at_once() const { return lines_at_once_; }

  void run(Word first_line, Word lines);
  /// Where the last `run` left the result of a chain that does not store. Its lines count from `first_line`.
  [[nodiscard]] Stream result(int chain);

 private:
  struct Term {
    const Stream* source;
    const Stream* coefficient;
  };
  struct Bound {
    std::vector<Term> terms;
    const Stream* seed;
    std::vector<const Accesses::StoredArea*> reads;  ///< areas with stores that its operands lie in
    int group = -1;
    int offset = 0;  ///< in bytes, from the group's first chain
  };
  struct Group {
    int first = 0;
    int step = 0;          ///< between the results of one chain
    bool gathers = false;  ///< it is one chain whose sources have gaps, so they are first copied side by side
    int panel = 0;         ///< the first group with the same sources
    bool stores = false;
    std::size_t scratch = 0;
  };

  [[nodiscard]] Word uniform(LaneId node) const;
  /// What is added to a chain's result in this launch, if anything.
  [[nodiscard]] LaneId addend(const Chain& chain) const;
  bool orient(Bound& chain) const;
  [[nodiscard]] bool same_sources(const Bound& a, const Bound& b, int offset) const;
  [[nodiscard]] bool interleaves(const Bound& first, const Bound& other, int offset) const;
  [[nodiscard]] bool can_store(int index, const Group& group, int offset, const ChipMemory& memory) const;
  void add_group(int first, const ChipMemory& memory);
  void multiply(std::size_t length);
  void run_panel(int panel, Word first_line, Word lines);
  [[nodiscard]] bool lines_adjoin(const Group& group) const;
  void find_sources(const Group& group, Word line, Word lines);
  [[nodiscard]] bool coefficients_adjoin() const;
  void pack(Word line, Word lines, bool adjoining);
  void add_rows(Word line, Word lines, Word first_line);

  const LaneGraph& graph_;
  const Accesses& accesses_;
  const Simd& simd_ = simd();
  std::vector<Chain> chains_;
  std::vector<Bound> bound_;
  std::vector<int> order_;
  std::vector<Group> groups_;
  Word count_ = 0;
  Word lines_at_once_ = 0;
  std::vector<std::byte> scratch_;

  std::vector<const Group*> members_;  ///< of the panel being run
  std::vector<const std::byte*> sources_;
  std::vector<ChainRow> rows_;
  std::vector<Word> coefficients_;
  std::vector<Word> gathered_;
  std::vector<Word> partial_sums_;
};

}  // namespace catena

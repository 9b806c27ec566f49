#pragma once
// A program as a dataflow graph on 32-bit lanes. Splitting the lanes lets unused halves drop out, and shows which
// values are affine in the loop counters.

#include <cstdint>
#include <vector>

#include "sim/program/launch.hpp"

namespace catena {

using LaneId = int;
inline constexpr LaneId kNoNode = -1;

/// A node's inputs. A program has thousands of nodes, so these do not go to the heap.
class NodeList {
 public:
  NodeList() = default;
  NodeList(std::initializer_list<LaneId> nodes) {
    for (const LaneId node : nodes) push_back(node);
  }

  void push_back(LaneId node) { nodes_.at(size_++) = node; }
  LaneId operator[](std::size_t index) const { return nodes_[index]; }
  [[nodiscard]] LaneId back() const { return nodes_[size_ - 1]; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const LaneId* begin() const { return nodes_.data(); }
  [[nodiscard]] const LaneId* end() const { return nodes_.data() + size_; }

 private:
  std::array<LaneId, 2 * std::tuple_size_v<Inputs<LaneId>>> nodes_{};
  std::uint32_t size_ = 0;
};

struct LaneNode {
  enum class Kind : std::uint8_t {
    kLiteral,
    kArgument,
    kApply,       ///< primitive(a, b, c)
    kFirstOnly,   ///< its input in the first iteration of a line, else 0
    kCounter,     ///< an accumulator of (seed, step) with a uniform step
    kScan,        ///< an accumulator of (seed, b, c) that is one primitive
    kRecurrence,  ///< any other accumulator: the exe's ten input lanes give its low lane
    kMerge,       ///< a mex: (start 0, start 1, offset 0, offset 1) give port 0's pointer
    kSecond,      ///< the other result of the node before it
    kPrevious,    ///< stands for an accumulator's last result while its exe is analysed
    kLoad,        ///< one lane, from (address) or (address, upper address)
    kStore,       ///< one lane, of (address, data) or (address, data, condition)
  };
  enum class Shape : std::uint8_t {
    kUniform,  ///< the same in every iteration
    kAffine,   ///< base + inner step × position in the line + outer step × line
    kStream,
  };

  Kind kind = Kind::kLiteral;
  Shape shape = Shape::kStream;
  NodeList in;
  Primitive primitive = Primitive::kCopy;
  Feedback feedback = Feedback::kNone;
  bool per_line = false;   ///< a counter that steps once a line
  bool seed_only = false;  ///< it only starts an accumulator, so it counts only at the start of a line
  Word literal = 0;
  Value argument;
  int lane = 0;
  int statement = -1;
  int uses = 0;  ///< by nodes that reach a store

  [[nodiscard]] bool live() const { return uses > 0 || kind == Kind::kStore; }
};

/// Each node comes after its inputs.
using LaneGraph = std::vector<LaneNode>;

/// Whether the program can be a LaneGraph. OP_SFMA's generator and accesses to the host tie all iterations together.
bool has_lane_graph(const Program& program);
LaneGraph lower(const Program& program);

/// A uniform or affine value in one launch, modulo 2^32.
struct Affine {
  Word base = 0;
  Word inner = 0;
  Word outer = 0;
  bool operator==(const Affine&) const = default;
};

/// Works out the live uniform and affine nodes of a graph for one launch and chip.
class AffineValues {
 public:
  explicit AffineValues(const LaneGraph& graph);

  void evaluate(const Launch& launch, int chip);
  /// The reference stays valid across launches.
  const Affine& operator[](LaneId node) const { return values_[node]; }

 private:
  struct Argument {
    LaneId node;
    int slot;
    int chip_step;
    int shift;
  };
  struct Formula {
    LaneId node;
    std::array<LaneId, 3> in;
    Primitive primitive;
    bool sum;  ///< the usual case, a + b
  };

  [[nodiscard]] Affine compute(const Formula& formula, Word inner_count) const;

  const LaneGraph& graph_;
  std::vector<Argument> arguments_;
  std::vector<Formula> formulas_;
  std::vector<Affine> values_;
};

}  // namespace catena

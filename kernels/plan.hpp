#pragma once

#include <memory>
#include <string>

#include "kernels/packing.hpp"
#include "sim/engine/engine_pool.hpp"
#include "sim/memory/host_memory.hpp"
#include "sim/program/launch.hpp"

namespace catena {

using Addresses = PerBuffer<Address>;

/// One of the host's loops around the launch.
struct Loop {
  std::string name;
  Index count = 1;
  bool ragged = false;  ///< its last two steps may cost more or less than the others
};

/// All of a plan that is plain data.
struct Outline {
  std::string summary;
  std::vector<std::string> details;  ///< the plan in words
  ProgramPtr program;
  PerBuffer<Index> floats;
  Index overrun = 0;   ///< floats past the end of a buffer that a range may cover
  Index underrun = 0;  ///< and before its start
  std::vector<Packing> packings;
  std::vector<Loop> loops;  ///< outermost first
  /// The steps of this many outer loops are *parts*. They write different outputs and read none of each other's, so
  /// lanes and threads may share them out.
  int part_loops = 0;
  int lanes = 1;
  bool drains_every_launch = false;  ///< because a launch loads what the one before stored
};

/// One way to run a kernel of one shape on one machine. It holds no data, and can be run any number of times.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  /// Sets the loop counts and arguments for one step of the loops. The arguments start as 0, and the Sequencer sets
  /// those that name a prefetch or a post-drain.
  virtual void set_launch(std::span<const Index> at, const Addresses& addresses, Launch& launch) const = 0;

  /// Adds a plan that finishes this one's work, such as a ReLU over its output.
  void append(std::unique_ptr<Plan> stage);
  /// This plan, and then those appended. Each runs whole on the same operands, with a program of its own. All that
  /// follows here is about the first alone.
  [[nodiscard]] std::vector<const Plan*> stages() const;

  [[nodiscard]] const Outline& outline() const { return outline_; }
  /// The mapping in a line.
  [[nodiscard]] const std::string& describe() const { return outline_.summary; }
  [[nodiscard]] const Program& program() const { return *outline_.program; }
  [[nodiscard]] EnginePool& engines() const { return engines_; }
  [[nodiscard]] Index parts() const { return steps(outline_.part_loops); }
  [[nodiscard]] Index launches() const { return steps(outline_.loops.size()); }
  /// Packing that every run repeats, and packing of weights, which a deployed model does once.
  [[nodiscard]] HostWork host_work() const { return work(false); }
  [[nodiscard]] HostWork setup_work() const { return work(true); }

 protected:
  void set_tensors(const TensorSizes& sizes);
  void add(Packing packing);

  Outline outline_;

 private:
  [[nodiscard]] Index steps(std::size_t loops) const;
  [[nodiscard]] HostWork work(bool once) const;

  std::vector<std::unique_ptr<Plan>> later_;
  mutable EnginePool engines_;
};

/// Gives each of a plan's buffers its address. Those without contents read as zeros.
Addresses place(const Plan& plan, AddressSpace& space, const PerBuffer<std::span<const float>>& contents = {},
                const PerBuffer<std::span<float>>& results = {});
/// Addresses for a later stage that shares the `operands` of the first.
Addresses place_copies(const Plan& stage, AddressSpace& space, const Addresses& operands);

}  // namespace catena

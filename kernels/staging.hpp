#pragma once
// The host's copies of a plan's tensors.

#include <map>

#include "kernels/plan.hpp"
#include "sim/memory/local_memory.hpp"

namespace catena {

/// The result of a plan's one-time packings. It never changes, so threads may share it. The plan must outlive it.
class PackedWeights {
 private:
  friend class Staging;
  friend PackedWeights pack_weights(const Plan& plan, const Operands& operands);

  std::map<const Plan*, PerBuffer<Block>> copies_;  ///< by stage
};

/// Reads only `operands.second` and `operands.bias`. A run still needs both, since a plan may read them where they lie.
PackedWeights pack_weights(const Plan& plan, const Operands& operands);

/// Room for the copies of one run at a time.
using Scratch = PerBuffer<Block>;

/// A plan's tensors where the array can reach them, with the copies that the host had to pack.
class Staging {
 public:
  /// Without `operands` it only chooses addresses.
  Staging(const Plan& plan, const Operands* operands, const PackedWeights* weights, int threads,
          Scratch* scratch = nullptr);

  void unpack() const { copy_all(true); }

  AddressSpace space;
  Addresses addresses;

 private:
  void allocate(Buffer buffer);
  void copy_all(bool unpack) const;

  const Plan& plan_;
  const PackedWeights* weights_;
  int threads_;
  Scratch own_;
  Scratch& copies_;
  PerBuffer<std::span<const float>> contents_;
  PerBuffer<std::span<float>> writable_;
};

}  // namespace catena

#include "kernels/staging.hpp"

#include <algorithm>

#include "kernels/copier.hpp"
#include "sim/error.hpp"

namespace catena {

PackedWeights pack_weights(const Plan& plan, const Operands& operands) {
  const PerBuffer<Index>& floats = plan.outline().floats;
  validate(TensorSizes{.second = floats[Buffer::kSecond], .bias = floats[Buffer::kBias]},
           {.second = operands.second, .bias = operands.bias});
  PackedWeights weights;
  for (const Plan* stage : plan.stages()) {
    PerBuffer<Block>& copies = weights.copies_[stage];
    for (const Packing& packing : stage->outline().packings) {
      if (!packing.once) continue;
      const Block& packed = copies[packing.packed] =
          Block{static_cast<std::size_t>(packing.packed_floats() * kFloatBytes)};
      copy(packing, (packing.tensor == Buffer::kBias ? operands.bias : operands.second).data(), packed.floats().data(),
           1);
    }
  }
  return weights;
}

Staging::Staging(const Plan& plan, const Operands* operands, const PackedWeights* weights, int threads,
                 Scratch* scratch)
    : plan_{plan}, weights_{weights}, threads_{threads}, copies_{scratch != nullptr ? *scratch : own_} {
  if (operands != nullptr) {
    const PerBuffer<Index>& floats = plan.outline().floats;
    validate(
        TensorSizes{floats[Buffer::kFirst], floats[Buffer::kSecond], floats[Buffer::kBias], floats[Buffer::kOutput]},
        *operands);
    if (weights != nullptr && !weights->copies_.contains(&plan)) fail("the weights were packed for another plan");
    contents_ = {{operands->first, operands->second, operands->bias, operands->output}};
    writable_[Buffer::kOutput] = operands->output;
    for (const Packing& packing : plan.outline().packings) {
      if (packing.once && weights != nullptr) {
        contents_[packing.packed] = weights->copies_.at(&plan)[packing.packed].floats();
      } else {
        allocate(packing.packed);
      }
    }
    copy_all(false);
  }
  PerBuffer<std::span<float>> results;
  for (const Buffer buffer : {Buffer::kOutput, Buffer::kPackedOutput}) results[buffer] = writable_[buffer];
  addresses = place(plan, space, contents_, results);
}

void Staging::allocate(Buffer buffer) {
  if (!writable_[buffer].empty()) return;
  const Index floats = plan_.outline().floats[buffer];
  if (std::ssize(copies_[buffer].floats()) < floats)
    copies_[buffer] = Block{static_cast<std::size_t>(floats * kFloatBytes)};
  contents_[buffer] = writable_[buffer] = copies_[buffer].floats().first(floats);
  // Only a plan that loads its own output can see what the buffer held.
  if (plan_.outline().drains_every_launch) std::ranges::fill(writable_[buffer], 0);
}

void Staging::copy_all(bool unpack) const {
  for (const Packing& packing : plan_.outline().packings) {
    if (packing.unpacks() != unpack || (packing.once && weights_ != nullptr)) continue;
    copy(packing, contents_[unpack ? packing.packed : packing.tensor].data(),
         writable_[unpack ? packing.tensor : packing.packed].data(), threads_);
  }
}

}  // namespace catena

#include "kernels/plan.hpp"

#include <algorithm>

namespace catena {

void Plan::append(std::unique_ptr<Plan> stage) {
  outline_.details.push_back("then " + stage->describe());
  later_.push_back(std::move(stage));
}

std::vector<const Plan*> Plan::stages() const {
  std::vector<const Plan*> all{this};
  for (const auto& stage : later_) all.push_back(stage.get());
  return all;
}

void Plan::set_tensors(const TensorSizes& sizes) {
  outline_.floats = {{sizes.first, sizes.second, sizes.bias, sizes.output}};
}

void Plan::add(Packing packing) {
  outline_.floats[packing.packed] = packing.packed_floats();
  outline_.packings.push_back(std::move(packing));
}

Index Plan::steps(std::size_t loops) const {
  Index count = 1;
  for (const Loop& loop : std::span{outline_.loops}.first(loops)) count *= loop.count;
  return count;
}

HostWork Plan::work(bool once) const {
  HostWork sum;
  for (const Packing& packing : outline_.packings) {
    if (packing.once != once) continue;
    const HostWork work = packing_work(packing.kind, outline_.floats[packing.tensor], packing.packed_floats());
    sum = {sum.bytes + work.bytes, sum.operations + work.operations};
  }
  return sum;
}

Addresses place(const Plan& plan, AddressSpace& space, const PerBuffer<std::span<const float>>& contents,
                const PerBuffer<std::span<float>>& results) {
  Index overrun = 0;
  for (const Plan* stage : plan.stages()) overrun = std::max(overrun, stage->outline().overrun);
  Addresses addresses;
  for (const Buffer buffer : kBuffers) {
    const Index floats = plan.outline().floats[buffer];
    if (floats == 0) continue;
    if (plan.outline().underrun > 0) space.reserve(plan.outline().underrun * kFloatBytes);
    if (!results[buffer].empty()) {
      addresses[buffer] = space.map_result(std::as_writable_bytes(results[buffer]));
    } else if (!contents[buffer].empty()) {
      addresses[buffer] = space.map_input(std::as_bytes(contents[buffer]));
    } else {
      addresses[buffer] = space.reserve(floats * kFloatBytes);
    }
    space.reserve(overrun * kFloatBytes);
  }
  return addresses;
}

Addresses place_copies(const Plan& stage, AddressSpace& space, const Addresses& operands) {
  Addresses addresses = operands;
  for (const Buffer buffer : std::span{kBuffers}.subspan(kOperandBuffers))
    addresses[buffer] = space.reserve((stage.outline().floats[buffer] + stage.outline().overrun) * kFloatBytes);
  return addresses;
}

}  // namespace catena

#include "kernels/layout.hpp"

#include <algorithm>

namespace catena {
namespace {

/// The tensor's element that a packed float copies; none for padding.
std::optional<Index> origin(const Packing& packing, Index packed) {
  const bool signs = packing.kind == Packing::Kind::kSigns;
  Index element = 0;
  for (int index = 0; index < std::ssize(packing.coordinates); ++index) {
    const Packing::Coordinate& coordinate = packing.coordinates[index];
    Index at = coordinate.start;
    Index rest = packed;
    for (auto axis = packing.axes.rbegin() + (signs ? 1 : 0); axis != packing.axes.rend(); ++axis) {
      if (axis->coordinate == index) at += rest % axis->count * axis->step;
      rest /= axis->count;
    }
    if (at < 0 || at >= coordinate.size) return {};
    element += at * coordinate.stride;
  }
  return element;
}

TensorElement::Kind kind_of(Buffer tensor) { return static_cast<TensorElement::Kind>(tensor); }

TensorElement element_at(const Outline& outline, const Addresses& addresses, Address address) {
  for (const Buffer buffer : kBuffers) {
    const Index index = static_cast<Index>(address - addresses[buffer]) / kFloatBytes;
    if (address < addresses[buffer] || index >= outline.floats[buffer]) continue;
    if (buffer <= Buffer::kOutput) return {kind_of(buffer), index};
    for (const Packing& packing : outline.packings) {
      const auto element = packing.packed == buffer ? origin(packing, index) : std::nullopt;
      if (element) return {kind_of(packing.tensor), *element, packing.kind == Packing::Kind::kSigns};
    }
  }
  return {};
}

std::optional<Address> output_address(const Outline& outline, const Addresses& addresses, Index element) {
  const auto unpacking = std::ranges::find_if(outline.packings, &Packing::unpacks);
  if (unpacking == outline.packings.end()) return addresses[Buffer::kOutput] + element * kFloatBytes;
  // Where tiles overlap, the last copy counts.
  for (Index index = unpacking->packed_floats(); index-- > 0;) {
    if (origin(*unpacking, index) == element) return addresses[unpacking->packed] + index * kFloatBytes;
  }
  return {};
}

}  // namespace

KernelLayout layout_of(const Plan& plan, const Addresses& addresses) {
  const Outline& outline = plan.outline();
  return {plan.describe(), [&outline, addresses](Address address) { return element_at(outline, addresses, address); },
          [&outline, addresses](Index element) { return output_address(outline, addresses, element); },
          std::ranges::contains(outline.packings, Packing::Kind::kUnpackRelu, &Packing::kind)};
}

}  // namespace catena

#include "kernels/packing.hpp"

#include <algorithm>

namespace catena {

Index Packing::packed_floats() const {
  Index floats = 1;
  for (const Axis& axis : axes) floats *= axis.count;
  return kind == Packing::Kind::kSigns ? floats / kSignsPerWord : floats;
}

HostWork packing_work(Packing::Kind kind, Index tensor_floats, Index packed_floats) {
  const auto work = [](Index floats, Index operations) {
    return HostWork{static_cast<std::uint64_t>(floats * kFloatBytes), static_cast<std::uint64_t>(operations)};
  };
  const Index common = std::min(tensor_floats, packed_floats);
  switch (kind) {
    case Packing::Kind::kPack: return work(common + packed_floats, 0);
    case Packing::Kind::kFill: return work(packed_floats, 0);
    case Packing::Kind::kSigns: return work(tensor_floats + packed_floats, tensor_floats);
    case Packing::Kind::kUnpack: return work(2 * common, 0);
    case Packing::Kind::kUnpackRelu: return work(2 * common, common);
  }
  return {};
}

}  // namespace catena

#pragma once

#include "kernels/packing.hpp"

namespace catena {

/// Carries out a packing. `from` is the tensor and `to` the packed array, or the reverse if it unpacks.
void copy(const Packing& packing, const float* from, float* to, int threads);

}  // namespace catena

#pragma once
// Walking over tensors in an order other than their own.

#include "host/formats/tensor.hpp"

namespace catena {

/// The step along each axis of a dense tensor; 0 along an axis of size 1, so that it broadcasts.
inline Dimensions strides_of(const Dimensions& shape) {
  Dimensions strides(shape.size());
  Index step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) strides[axis] = shape[axis] == 1 ? 0 : step;
  return strides;
}

/// A run of elements in each of `kTensors` tensors.
template <std::size_t kTensors>
struct Line {
  Index count = 1;
  std::array<Index, kTensors> start{};
  std::array<Index, kTensors> step{};
};

/// Goes through `shape` in row-major order, in lines as long as the strides allow.
template <std::size_t kTensors, class Visit>
void walk(const Dimensions& shape, const std::array<Dimensions, kTensors>& strides, Visit visit) {
  Line<kTensors> line;
  std::size_t outer = shape.size();
  for (; outer > 0; --outer) {
    bool continues = true;
    for (std::size_t t = 0; t < kTensors; ++t) {
      if (line.count == 1) line.step[t] = strides[t][outer - 1];
      continues = continues && strides[t][outer - 1] == line.step[t] * line.count;
    }
    if (!continues && shape[outer - 1] > 1) break;
    line.count *= shape[outer - 1];
  }
  Dimensions at(outer);
  for (std::size_t axis = 1; axis > 0;) {
    visit(line);
    for (axis = outer; axis > 0; --axis) {
      const bool wraps = ++at[axis - 1] == shape[axis - 1];
      if (wraps) at[axis - 1] = 0;
      for (std::size_t t = 0; t < kTensors; ++t)
        line.start[t] += strides[t][axis - 1] * (wraps ? 1 - shape[axis - 1] : 1);
      if (!wraps) break;
    }
  }
}

}  // namespace catena

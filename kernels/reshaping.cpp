#include "kernels/reshaping.hpp"

#include <algorithm>

namespace catena {
namespace {

/// Each pair is a program of its own.
constexpr Index kMostPairs = 2;

}  // namespace

Problem with_longest_lines(Problem problem) {
  ConvShape& shape = problem.shape;
  if (!problem.readable()) return problem;
  const bool same_weights = problem.channelwise() && problem.tensors.second == 0;
  if (same_weights && problem.output.height * shape.stride.height == shape.image.height) {
    shape.image.height *= shape.channels;
    problem.output.height *= shape.channels;
    shape.channels = shape.filters = 1;
  }
  if (shape.kernel == Size2{} && shape.stride == Size2{} && !problem.skips_padding)
    problem.output = shape.image = {1, shape.image.area()};
  return problem;
}

std::vector<Problem> borders_of(const Problem& problem) {
  const ConvShape& shape = problem.shape;
  std::vector<Problem> borders;
  for (const auto axis : {&Size2::height, &Size2::width}) {
    const Index size = problem.output.*axis;
    const Index stride = shape.stride.*axis;
    const Index last_start = shape.pad.*axis + shape.image.*axis - shape.reach().*axis;
    const Index before = divide_up(shape.pad.*axis, stride);
    const Index after = size - std::min(size, last_start < 0 ? 0 : last_start / stride + 1);
    const Index pairs = std::max(before, after);
    // A pair must be so far apart that a third step leaves the plane.
    if (pairs > kMostPairs || (pairs > 0 && size <= 3 * pairs)) return {};
    for (Index pair = 0; pair < pairs; ++pair) {
      const bool both = pair < std::min(before, after);
      const Index first = pair < before ? pair : size - 1 - pair;
      const Index step = both ? size - 1 - 2 * pair : size;
      Problem& border = borders.emplace_back(problem);
      Problem::Part& part = border.part.emplace(Problem::Part{problem.output});
      part.first.*axis = first;
      part.step.*axis = step;
      border.output.*axis = both ? 2 : 1;
      border.shape.stride.*axis *= step;
      border.shape.pad.*axis -= first * stride;
    }
  }
  return borders;
}

}  // namespace catena

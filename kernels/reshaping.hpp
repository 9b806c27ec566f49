#pragma once
// Other problems that give a problem's outputs, or some of them.

#include "kernels/tiling.hpp"

namespace catena {

/// The same problem, with its lines or its planes joined where nothing tells them apart.
Problem with_longest_lines(Problem problem);

/// The outputs whose windows reach into the padding, as pairs of lines and of columns. Each pair is the same
/// convolution with a very long stride. Empty if there are none, or too many to be worth computing twice.
std::vector<Problem> borders_of(const Problem& problem);

}  // namespace catena

#pragma once

#include <memory>

#include "sim/engine/engine.hpp"

namespace catena {

/// The fast engine. A launch is a feed-forward graph over many iterations, so it turns the loops inside out:
/// multiply-add chains run fused, and everything else runs one operation at a time over strips of iterations.
/// A program that has no lane graph gets the step engine.
std::unique_ptr<Engine> make_vector_engine(const Program& program);

}  // namespace catena

#pragma once

#include "host/models/keras/config.hpp"

namespace catena::keras {

/// Gives each layer that has weights its own, as Keras would load them. Throws an Error if any are left over.
void bind_weights(Layer& model, const WeightFile& file);

}  // namespace catena::keras

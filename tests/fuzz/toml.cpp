#include "host/models/toml/architecture.hpp"
#include "tests/fuzz/target.hpp"

void catena::parse(std::string_view bytes) {
  static const WeightFile kWeights = small_weights();
  read_architecture(bytes, "arch.toml", kWeights, {});
}

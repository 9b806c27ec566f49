#include "host/models/toml/architecture.hpp"
#include "host/models/weights/sources.hpp"
#include "tests/fuzz/target.hpp"

void catena::parse(std::string_view bytes) { draft_architecture(read_paddle_weights(bytes), {}); }

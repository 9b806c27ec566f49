#pragma once
// Lists of layers in SCALE-Sim's two CSV forms. docs/sweeps.md describes them.

#include "host/models/model.hpp"

namespace catena {

/// Whether the file is named as a table, or begins with the heading of a list.
bool is_layer_list(const std::filesystem::path& path);

/// Each layer gets an Input of its own, and seeded random weights. Errors name the line, but not the file.
Graph read_layer_list(const std::filesystem::path& path, const ModelOptions& options = {});

}  // namespace catena

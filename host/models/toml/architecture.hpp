#pragma once
// Catena's own architecture files, in TOML. docs/models.md describes them.

#include "host/models/model.hpp"
#include "host/models/weights/weight_file.hpp"

namespace catena {

/// The architecture file that a folder of weights may hold.
inline constexpr std::string_view kOwnArchitecture = "architecture.toml";

/// Errors begin with `name`, the file that `text` came from, and with the line.
Graph read_architecture(std::string_view text, const std::string& name, const WeightFile& weights,
                        const Conventions& conventions);

/// A starting point for a person to edit: every layer that has weights, with the rest guessed and marked so.
std::string draft_architecture(const WeightFile& weights, const Conventions& conventions);

/// Writes a new folder, whole or not at all, with a .npy file for each tensor and kOwnArchitecture.
/// `graph` is as a reader returned it. Returns the number of tensors.
std::size_t export_model(const Graph& graph, const std::filesystem::path& folder);

}  // namespace catena

#pragma once

#include "host/network/feed.hpp"
#include "host/network/results.hpp"
#include "host/trace/journal.hpp"

namespace catena {

/// For people. `title` names the model, and `feed` is null where the input was random.
std::string network_text(std::string_view title, const NetworkResult& result, const Feed* feed);
/// For programs. docs/networks.md lists the keys.
std::string network_json(const NetworkResult& result, const Feed* feed);
/// A layer's plan as `explanation_text` gives it, for the first batch.
std::string explanation_text(const NetworkResult& result, const LayerResult& layer);
/// For Recording::finish.
RunVerdict verdict_of(const std::filesystem::path& model, const NetworkResult& result);
/// What to look at if the accuracy is near chance; otherwise empty.
std::string accuracy_advice(const NetworkResult& result, const Feed& feed);

}  // namespace catena

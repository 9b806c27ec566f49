#pragma once

#include "host/models/model.hpp"

namespace catena {

/// Whether a file that begins so could be an ONNX model. The format has no signature, so ask this last.
bool looks_like_onnx(std::string_view first_bytes);

/// Errors leave out the file's name.
Graph read_onnx(const std::filesystem::path& path, const ModelOptions& options);

}  // namespace catena

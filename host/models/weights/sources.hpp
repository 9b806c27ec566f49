#pragma once
// The files that hold weights. Errors leave out the file's name.

#include "host/formats/zip.hpp"
#include "host/models/weights/weight_file.hpp"

namespace catena {

/// Chainer's serializers.save_npz, of a model or of a whole trainer, or numpy.savez.
WeightFile read_npz_weights(const ZipArchive& archive, std::uint64_t file_bytes);

/// A file for each tensor, in the folder or below it.
WeightFile read_npy_folder(const std::filesystem::path& folder);

/// paddle.save of a state_dict, or of a checkpoint that holds one.
WeightFile read_paddle_weights(std::string_view bytes);

/// HDF5 as any Keras writes it: a whole model, or its weights.
WeightFile read_keras_weights(std::string_view bytes);

}  // namespace catena

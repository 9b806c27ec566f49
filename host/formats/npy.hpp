#pragma once
// NumPy's .npy format, versions 1.0 to 3.0.

#include <filesystem>
#include <ostream>

#include "host/formats/tensor.hpp"

namespace catena {

/// Reads booleans, integers and floats of either byte order and either axis order, as float32.
/// Without `values` it checks the whole file's size but reads only the shape.
Tensor read_npy(const std::filesystem::path& path, bool values = true);

void write_npy(std::ostream& out, const Tensor& tensor);

}  // namespace catena

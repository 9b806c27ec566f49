#pragma once
// The part of HDF5 that Keras uses: groups, attributes of text, and arrays of numbers.

#include <filesystem>
#include <functional>
#include <map>

#include "host/formats/tensor.hpp"

namespace catena {

inline constexpr std::string_view kHdf5Magic = "\x89HDF\r\n\x1a\n";

struct Hdf5Object {
  std::map<std::string, std::vector<std::string>> attributes;  ///< those that hold text
  std::optional<Tensor> tensor;                                ///< of a dataset
};

/// By path, without a leading slash. The root is "".
using Hdf5Tree = std::map<std::string, Hdf5Object>;

/// Reads the objects whose paths are `wanted` from a file's bytes. It opens no other file and loads no plug-in:
/// external links, external storage and virtual datasets are refused.
Hdf5Tree read_hdf5(std::string_view bytes, const std::function<bool(std::string_view path)>& wanted);

}  // namespace catena

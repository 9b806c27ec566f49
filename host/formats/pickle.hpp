#pragma once
// Python's pickle, protocols 2 to 5, read as data. Nothing that a file names is ever looked up or called.

#include "host/formats/tensor.hpp"

namespace catena {

struct PickledArray {
  std::string name;  ///< the keys that lead to it, joined with dots
  std::string type;  ///< such as "<f4"
  Tensor tensor;
};

bool looks_like_pickle(std::string_view first_bytes);

/// The NumPy arrays in a dictionary, which may be nested, in its order. Numbers and text are passed over.
/// Throws an Error if the pickle asks for any other kind of object.
std::vector<PickledArray> read_pickled_arrays(std::string_view bytes);

}  // namespace catena

#pragma once

#include "host/formats/tensor.hpp"

namespace catena {

struct NpyHeader {
  std::string type;  ///< such as "<f4"
  bool fortran_order = false;
  Dimensions shape;
};

/// Parses the Python dictionary that describes an array, or throws an Error.
NpyHeader parse_npy_header(std::string_view text);

}  // namespace catena

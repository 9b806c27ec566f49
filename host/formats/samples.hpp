#pragma once
// Data sets, read from the front in pieces, so that memory does not grow with them.

#include <filesystem>
#include <functional>

#include "host/formats/tensor.hpp"

namespace catena {

struct Samples {
  std::string name;                            ///< for messages
  std::string type;                            ///< of its elements, as NumPy names it
  Dimensions shape;                            ///< of the whole set
  bool pictures = false;                       ///< so the axes are picture, height, width, channel
  std::function<void(std::span<float>)> read;  ///< the next elements. An Error names the file.

  [[nodiscard]] bool eight_bit() const { return type.ends_with("u1"); }
};

/// An IDX or .npy file, plain or gzip, told by its content.
Samples open_array(const std::filesystem::path& path);
/// Whether open_array is the reader for a file that begins so.
bool looks_like_array(std::string_view first_bytes);

/// Whole numbers: an array of them, rows with one 1 each, or text.
Samples open_labels(const std::filesystem::path& path);

/// The values stay the caller's.
Samples view_samples(std::string name, Dimensions shape, std::span<const float> values);
/// The values of random_tensor().
Samples random_samples(Dimensions shape, std::uint32_t seed);

}  // namespace catena

#pragma once

#include "host/formats/samples.hpp"

namespace catena {

inline constexpr Index kMostPixels = Index{1} << 27;

struct PictureOptions {
  Dimensions resize;  ///< the shorter side, or height and width
  Dimensions crop;    ///< the size of the centre to keep
  int channels = 0;   ///< 1 for grey, 3 for colour, or 0 for what the first picture has. Transparency is dropped.
};

bool looks_like_picture(std::string_view first_bytes);

/// PNG and JPEG files, as 8-bit values. A folder stands for the pictures in it, in the order of their names.
Samples open_pictures(const std::vector<std::filesystem::path>& paths, PictureOptions options = {});

}  // namespace catena

#include "host/formats/pictures.hpp"

#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>

#include <algorithm>
#include <cmath>

#include "host/formats/input_file.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSignatureBytes = 8;

struct Picture {
  int height = 0;
  int width = 0;
  int channels = 0;
  std::vector<unsigned char> pixels;
};

void check_size(Index height, Index width) {
  if (height < 1 || width < 1 || height > kMostPixels / width)
    fail("a picture has from 1 to {} pixels, and this would be {}×{}", grouped(kMostPixels), height, width);
}

Picture decode(const fs::path& path, int channels) {
  if (!looks_like_picture(read_bytes(path, kSignatureBytes))) fail("it is not a PNG or JPEG picture");
  Picture picture;
  if (stbi_info(path.c_str(), &picture.width, &picture.height, &picture.channels) == 0)
    fail("it is cut off or damaged");
  check_size(picture.height, picture.width);
  if (channels == 0) channels = picture.channels < 3 ? 1 : 3;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels{
      stbi_load(path.c_str(), &picture.width, &picture.height, &picture.channels, channels), stbi_image_free};
  if (!pixels) fail("it is cut off or damaged ({})", stbi_failure_reason());
  picture.channels = channels;
  picture.pixels.assign(pixels.get(), pixels.get() + Index{picture.height} * picture.width * channels);
  return picture;
}

/// Bilinear, over all the pixels that a new one covers, as Pillow and torchvision do.
Picture resized(const Picture& from, const Dimensions& size) {
  for (const Index side : size) check_size(side, 1);
  const Index shorter = std::min(from.height, from.width);
  const Size2 wanted = size.size() == 2 ? Size2{size[0], size[1]}
                                        : Size2{size[0] * from.height / shorter, size[0] * from.width / shorter};
  check_size(wanted.height, wanted.width);
  Picture to{static_cast<int>(wanted.height), static_cast<int>(wanted.width), from.channels,
             std::vector<unsigned char>(wanted.area() * from.channels)};
  if (stbir_resize_uint8_generic(from.pixels.data(), from.width, from.height, 0, to.pixels.data(), to.width, to.height,
                                 0, to.channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE,
                                 STBIR_COLORSPACE_LINEAR, nullptr) == 0)
    throw std::bad_alloc{};
  return to;
}

Tensor load(const fs::path& path, const PictureOptions& options) {
  return about(path.string(), [&] {
    Picture picture = decode(path, options.channels);
    if (!options.resize.empty()) picture = resized(picture, options.resize);
    const Size2 size =
        options.crop.empty() ? Size2{picture.height, picture.width} : Size2{options.crop.front(), options.crop.back()};
    if (size.height < 1 || size.width < 1 || size.height > picture.height || size.width > picture.width)
      fail("--crop cannot take {}×{} from {}×{}", size.height, size.width, picture.height, picture.width);
    // Half a pixel goes to the even side, as in torchvision.
    const auto margin = [](Index spare) { return std::lrint(static_cast<double>(spare) / 2); };
    Tensor tensor{{size.height, size.width, picture.channels}};
    for (Index y = 0; y < size.height; ++y) {
      const Index first =
          (y + margin(picture.height - size.height)) * picture.width + margin(picture.width - size.width);
      std::copy_n(&picture.pixels[first * picture.channels], size.width * picture.channels,
                  std::back_inserter(tensor.data));
    }
    return tensor;
  });
}

std::vector<fs::path> list_pictures(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    const auto first = std::ssize(files);
    for (const fs::directory_entry& entry : fs::directory_iterator{path}) {
      const auto read = [&] { return read_bytes(entry, kSignatureBytes); };
      if (entry.is_regular_file() && looks_like_picture(about(entry.path().string(), read))) files.push_back(entry);
    }
    if (std::ssize(files) == first) fail("{}: there is no PNG or JPEG picture in this folder", path.string());
    // As people count: 2.png comes before 10.png.
    std::sort(files.begin() + first, files.end(),
              [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  }
  return files;
}

}  // namespace

bool looks_like_picture(std::string_view first_bytes) {
  return first_bytes.starts_with("\x89PNG") || first_bytes.starts_with("\xff\xd8\xff");
}

Samples open_pictures(const std::vector<fs::path>& paths, PictureOptions options) {
  const std::vector<fs::path> files = list_pictures(paths);
  Tensor picture = load(files.at(0), options);
  options.channels = static_cast<int>(picture.shape[2]);
  Samples samples{
      paths[0].string(), "u1", {std::ssize(files), picture.shape[0], picture.shape[1], picture.shape[2]}, true};
  samples.read = [=, next = std::size_t{1}, used = std::size_t{0}](std::span<float> out) mutable {
    for (float& value : out) {
      if (used == picture.data.size()) {
        const Dimensions first = std::exchange(picture, load(files.at(next), options)).shape;
        if (picture.shape != first) {
          fail("{} is {}, but {} is {}\n  --resize and --crop give them one size", files[next].string(),
               describe(picture.shape), files[0].string(), describe(first));
        }
        ++next;
        used = 0;
      }
      value = picture.data[used++];
    }
  };
  return samples;
}

}  // namespace catena

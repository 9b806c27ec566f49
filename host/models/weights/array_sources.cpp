// The formats that are a plain list of named NumPy arrays.

#include <algorithm>
#include <bit>
#include <sstream>

#include "host/formats/allowance.hpp"
#include "host/formats/input_file.hpp"
#include "host/formats/npy.hpp"
#include "host/formats/pickle.hpp"
#include "host/models/weights/sources.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNpy = ".npy";
constexpr int kDeepestFolder = 8;
constexpr std::size_t kMostFiles = 20'000;

/// Where the model lies in a snapshot of a Chainer trainer; elsewhere it is "".
std::string_view model_prefix(const std::vector<std::string>& names) {
  for (const std::string_view prefix : {"updater/model:main/", "updater/model:", "model:main/"}) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return name.starts_with(prefix); })) return prefix;
  }
  return "";
}

}  // namespace

WeightFile read_npz_weights(const ZipArchive& archive, std::uint64_t file_bytes) {
  const std::vector<std::string>& names = archive.names();
  const std::string_view prefix = model_prefix(names);
  if (prefix.empty() && std::ranges::count(names, "t.npy") + std::ranges::count(names, "epoch.npy") == 2)
    fail("it is the state of a Chainer optimizer, and has no weights\n  give the file that the model was saved to");
  Allowance allowance{file_bytes};
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (const std::string& name : names) {
    if (!name.starts_with(prefix) || !name.ends_with(kNpy) || name.starts_with("__MACOSX/")) continue;
    std::istringstream in{archive.read(name)};
    const std::string key = name.substr(0, name.size() - kNpy.size());
    tensors.emplace_back(key, about(fmt::format("tensor '{}'", key), [&] {
                           allowance.take_floats(read_npy_header(in).shape);
                           return read_npy(in.seekg(0), in.view().size());
                         }));
  }
  WeightFile file = group_by_name(std::move(tensors));
  file.format = file.framework != Framework::kChainer ? "NumPy arrays"
                : prefix.empty()                      ? "Chainer weights"
                                                      : "Chainer snapshot";
  return file;
}

WeightFile read_npy_folder(const fs::path& folder) {
  std::vector<std::pair<std::string, Tensor>> tensors;
  std::size_t files = 0;
  for (fs::recursive_directory_iterator entry{folder}; entry != end(entry); ++entry) {
    if (++files > kMostFiles) fail("it has more than {} files", grouped(kMostFiles));
    if (entry.depth() > kDeepestFolder) fail("its folders are nested more than {} deep", kDeepestFolder);
    fs::path name = entry->path().lexically_relative(folder);
    if (name.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (name.extension() == kNpy || name.extension() == ".NPY") {
      Tensor tensor = about(name.string(), [&] {
        const fs::path path = inside(folder, name);
        std::ifstream in = open_input(path);
        return read_npy(in, fs::file_size(path));
      });
      tensors.emplace_back(name.replace_extension().string(), std::move(tensor));
    }
  }
  WeightFile file = group_by_name(std::move(tensors));
  file.format = "a folder of NumPy arrays";
  return file;
}

WeightFile read_paddle_weights(std::string_view bytes) {
  std::vector<PickledArray> arrays = read_pickled_arrays(bytes);
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (PickledArray& array : arrays) {
    if (array.name.starts_with("opt.") || array.name.starts_with("optimizer")) continue;
    // NumPy has no bfloat16, so Paddle writes its bits as uint16.
    if (array.type.ends_with("u2")) {
      for (float& value : array.tensor.data) value = std::bit_cast<float>(static_cast<std::uint32_t>(value) << 16);
    }
    tensors.emplace_back(std::move(array.name), std::move(array.tensor));
  }
  WeightFile file = group_by_name(std::move(tensors), true);
  file.format = "pickled NumPy arrays";
  if (file.framework == Framework::kPaddle || file.framework == Framework::kPyTorch) {
    file.format = "Paddle weights";
    file.framework = Framework::kPaddle;
    file.axes = {Axes::kPaddle};
  }
  return file;
}

}  // namespace catena

#include "host/models/model_file.hpp"

#include <algorithm>

#include "host/formats/hdf5.hpp"
#include "host/formats/input_file.hpp"
#include "host/formats/pickle.hpp"
#include "host/models/foreign.hpp"
#include "host/models/keras/keras.hpp"
#include "host/models/layer_list.hpp"
#include "host/models/onnx/onnx.hpp"
#include "host/models/toml/architecture.hpp"
#include "host/models/weights/sources.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSniffed = 256;
constexpr std::size_t kLongestArchitecture = 16 << 20;
constexpr const char* kKerasConfig = "config.json";
constexpr const char* kKerasWeights = "model.weights.h5";

/// A .keras archive, packed or not.
WeightFile read_keras_parts(const std::function<std::string(const char*)>& read) {
  const std::string bytes = read(kKerasWeights);
  WeightFile file = about(kKerasWeights, [&] { return read_keras_weights(bytes); });
  file.keras_config = read(kKerasConfig);
  file.format = "Keras model";
  return file;
}

std::string read_architecture_text(const fs::path& path) {
  std::string text = read_bytes(path, kLongestArchitecture + 1);
  if (text.size() > kLongestArchitecture) fail("it is longer than {} bytes", grouped(kLongestArchitecture));
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) fail("it is UTF-16 text\n  save it as UTF-8");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.contains('\0')) fail("it is not text\n  --arch takes TOML or Keras JSON, in UTF-8");
  if (text.starts_with("backend:") || text.starts_with("class_name:"))
    fail("it is YAML\n  save the architecture with model.to_json()");
  return text;
}

bool is_json(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.starts_with('{') || text.starts_with("\"{");
}

}  // namespace

ModelFile::ModelFile(fs::path path, ModelOptions options) : path_{std::move(path)}, options_{std::move(options)} {
  about(path_.string(), [&] {
    std::error_code ignored;
    fs::is_directory(path_, ignored) ? open_folder() : open_file();
    const Conventions& given = options_.conventions;
    if (!weights_ && (!options_.arch.empty() || !given.axes.empty() || !given.flatten.empty() || given.theano))
      fail("it describes its own layers, so --arch, --axes, --flatten and --theano do not apply");
    if ((weights_ || layer_list_) && (!options_.result.empty() || !options_.constants.empty()))
      fail("--result and --constant apply only to ONNX models");
    if (weights_ && weights_->layers.size() > kMostStoredLayers)
      fail("it has the weights of more than {} layers", grouped(kMostStoredLayers));
  });
}

void ModelFile::open_file() {
  const std::string start = read_bytes(path_, kSniffed);
  refuse_known_foreign_file(start);
  if (start.starts_with(kZipMagic)) {
    open_zip();
  } else if (start.starts_with(kHdf5Magic.substr(0, 4))) {
    weights_ = read_keras_weights(read_bytes(path_));
  } else if (looks_like_pickle(start)) {
    weights_ = read_paddle_weights(read_bytes(path_));
    if (weights_->layers.empty()) refuse_unknown("it is a pickle without any array");
  } else if (!looks_like_onnx(start)) {
    layer_list_ = is_layer_list(path_);
    if (!layer_list_) refuse_unknown("it is not a model in any format that Catena knows");
  }
}

void ModelFile::open_zip() {
  const ZipArchive archive{path_};
  const auto holds = [&](std::string_view end) {
    return std::ranges::any_of(archive.names(), [&](const std::string& name) { return name.ends_with(end); });
  };
  if (holds("/data.pkl") || holds("/archive_format")) refuse_pytorch("a PyTorch file");
  if (holds(kKerasConfig) || holds(kKerasWeights)) {
    weights_ = read_keras_parts([&](const char* name) { return archive.read(name); });
  } else {
    weights_ = read_npz_weights(archive, fs::file_size(path_));
    if (weights_->layers.empty()) refuse_unknown("it is a ZIP archive that holds neither arrays nor a Keras model");
  }
}

void ModelFile::open_folder() {
  const auto place = [&](std::string_view name) { return about(name, [&] { return inside(path_, name); }); };
  if (fs::exists(path_ / "saved_model.pb"))
    refuse_unknown("it is a TensorFlow SavedModel; save it as .keras or .h5, or convert it with tf2onnx");
  if (fs::exists(path_ / kKerasWeights) && fs::exists(path_ / kKerasConfig)) {
    weights_ = read_keras_parts([&](const char* name) { return read_bytes(place(name)); });
    return;
  }
  weights_ = read_npy_folder(path_);
  const bool described = fs::exists(path_ / kOwnArchitecture);
  if (weights_->layers.empty() && !described) refuse_unknown("it is a folder without any .npy file");
  if (described && options_.arch.empty()) {
    place(kOwnArchitecture);
    options_.arch = path_ / kOwnArchitecture;
  }
}

std::string ModelFile::format() const {
  return weights_ ? weights_->format : layer_list_ ? "a list of layers" : "ONNX";
}

const WeightFile* ModelFile::unconnected_weights() const {
  return weights_ && weights_->keras_config.empty() && options_.arch.empty() ? &*weights_ : nullptr;
}

Graph ModelFile::graph() const {
  return about(path_.string(), [&] {
    if (weights_) return connect();
    return layer_list_ ? read_layer_list(path_, options_) : read_onnx(path_, options_);
  });
}

Graph ModelFile::connect() const {
  if (unconnected_weights() != nullptr) {
    fail(
        "it holds only weights, which do not say how their layers connect:{}\n"
        "  give --arch the model's Keras JSON, or a TOML file; `catena inspect {} > arch.toml` drafts one",
        weights_->describe(), path_.string());
  }
  if (options_.arch.empty()) return read_keras_model(weights_->keras_config, *weights_, options_);
  const std::string name = options_.arch.string();
  const std::string text = about(name, [&] { return read_architecture_text(options_.arch); });
  if (is_json(text)) return about(name, [&] { return read_keras_model(text, *weights_, options_); });
  return read_architecture(text, name, *weights_, options_.conventions);
}

Graph read_model(const fs::path& path, const ModelOptions& options) { return ModelFile{path, options}.graph(); }

}  // namespace catena

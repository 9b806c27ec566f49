#pragma once
// The two steps of read_model, for those who want to stop after the first.

#include "host/models/model.hpp"
#include "host/models/weights/weight_file.hpp"

namespace catena {

class ModelFile {
 public:
  /// Tells the format by the content. Errors, here and below, name the file.
  ModelFile(std::filesystem::path path, ModelOptions options);

  /// Such as "Keras 2.2.4 model".
  [[nodiscard]] std::string format() const;
  /// The tensors, if neither the file nor the options say how their layers connect.
  [[nodiscard]] const WeightFile* unconnected_weights() const;
  [[nodiscard]] Graph graph() const;

 private:
  void open_file();
  void open_folder();
  void open_zip();
  [[nodiscard]] Graph connect() const;

  std::filesystem::path path_;
  ModelOptions options_;
  std::optional<WeightFile> weights_;
  bool layer_list_ = false;  ///< without weights or this, it is ONNX
};

}  // namespace catena

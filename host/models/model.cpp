#include "host/models/model.hpp"

#include "host/formats/input_file.hpp"
#include "host/models/onnx/onnx.hpp"

namespace catena {

Graph read_model(const std::filesystem::path& path, const ModelOptions& options) {
  return about(path.string(), [&] {
    if (!looks_like_onnx(read_bytes(path, 256))) fail("it is not a model in a format that Catena reads");
    return read_onnx(path, options);
  });
}

}  // namespace catena

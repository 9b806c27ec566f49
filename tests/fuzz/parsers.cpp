// The libFuzzer target, for the parser that $CATENA_PARSER names. Anything but a result or an Error is a finding.

#include <sys/mman.h>
#include <unistd.h>

#include "host/cc/driver/convert.hpp"
#include "host/formats/samples.hpp"
#include "host/graph/simplify.hpp"
#include "host/models/keras/keras.hpp"
#include "host/models/layer_list.hpp"
#include "host/models/model_file.hpp"
#include "host/models/onnx/onnx.hpp"
#include "host/models/toml/architecture.hpp"
#include "host/models/weights/sources.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

/// The path of a file in memory that holds `bytes` until the next call.
std::filesystem::path as_file(std::string_view bytes) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
  return fmt::format("/proc/self/fd/{}", kFile);
}

/// Those of the network in tests/commands/model_files.py, under names that leave the order of their axes open.
const WeightFile& small_weights() {
  static const WeightFile kWeights = [] {
    std::vector<std::pair<std::string, Tensor>> tensors{{"conv_W", random_tensor({3, 3, 2, 5}, 1)},
                                                        {"fc_W", random_tensor({20, 4}, 2)},
                                                        {"fc_b", random_tensor({4}, 3)}};
    for (const char* name : {"conv_b", "norm_gamma", "norm_beta", "norm_mean", "norm_variance"})
      tensors.emplace_back(name, random_tensor({5}, 4));
    return group_by_name(std::move(tensors));
  }();
  return kWeights;
}

void read_some(const Samples& samples) {
  std::vector<float> values(std::min<Index>(count_elements(samples.shape, "the array"), 1 << 16));
  samples.read(values);
}

void parse(std::string_view parser, std::string_view bytes) {
  if (parser == "array") {  // IDX and .npy, plain or gzip
    read_some(open_array(as_file(bytes)));
  } else if (parser == "pickle") {
    draft_architecture(read_paddle_weights(bytes), {});
  } else if (parser == "onnx") {
    simplify(read_onnx(as_file(bytes), {}));
  } else if (parser == "keras") {  // a model has to use all of its weights
    const bool weighted = bytes.contains("Dense");
    simplify(read_keras_model(bytes, weighted ? small_weights() : WeightFile{.axes = {Axes::kKeras}}, {}));
  } else if (parser == "arch") {
    simplify(read_architecture(bytes, "arch.toml", small_weights(), {}));
  } else if (parser == "container") {  // ZIP and HDF5, and telling the formats apart
    const ModelFile model{as_file(bytes), {.values = false}};
    if (const WeightFile* weights = model.unconnected_weights()) draft_architecture(*weights, {});
    simplify(model.graph());
  } else if (parser == "region") {
    cc::Warnings warnings;
    cc::convert(bytes, {}, warnings);
  } else if (parser == "table") {
    const std::filesystem::path file = as_file(bytes);
    switch (bytes.size() % 3) {
      case 0: read_layer_list(file, {.values = false}); break;
      case 1: read_some(open_labels(file)); break;
      default: load_machine(file.string());
    }
  } else {
    std::abort();
  }
}

}  // namespace
}  // namespace catena

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const char* const kParser = std::getenv("CATENA_PARSER");  // NOLINT(concurrency-mt-unsafe)
  try {
    catena::parse(kParser != nullptr ? kParser : "", {data, size});
  } catch (const catena::Error&) {
    return 0;
  }
  return 0;
}

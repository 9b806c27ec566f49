#include "host/models/foreign.hpp"

#include "host/formats/npy.hpp"
#include "sim/error.hpp"

namespace catena {

using namespace std::string_view_literals;

void refuse_pytorch(std::string_view what) {
  fail("it is {}, whose layers connect only in Python code; load it there, and export it to ONNX:\n  {}", what,
       R"(torch.onnx.export(model.eval(), torch.zeros(1, 3, 224, 224), "model.onnx")  # with your input's shape)");
}

void refuse_unknown(std::string_view cause) {
  fail(
      "{}\n  Catena reads ONNX, Keras (.keras, .h5), Chainer (.npz), Paddle (.pdparams), a folder of .npy files, "
      "and SCALE-Sim's CSV",
      cause);
}

void refuse_known_foreign_file(std::string_view first_bytes) {
  const auto has = [&](std::size_t place, std::string_view mark) {
    return first_bytes.size() > place && first_bytes.substr(place).starts_with(mark);
  };
  if (first_bytes.empty()) refuse_unknown("it is empty");
  if (has(4, "\0\0\0\0{"sv)) refuse_pytorch("a safetensors file");
  // torch.save began a file with this number, pickled, until version 1.6.
  if (has(2, "\x8a\x0a\x6c\xfc\x9c\x46")) refuse_pytorch("a PyTorch file");
  if (has(4, "TFL3")) refuse_unknown("it is a TensorFlow Lite model, which tf2onnx converts");
  if (has(0, kNpyMagic))
    refuse_unknown("it is one NumPy array, and not a model; for a folder of them, give the folder");
  if (has(0, "\x1f\x8b")) refuse_unknown("it is packed with gzip; unpack it first");
  if (has(0, "version https://git-lfs")) fail("it is a Git LFS pointer, and not the model\n  run `git lfs pull`");
  if (first_bytes.contains("<html") || first_bytes.contains("<!DOCTYPE html"))
    fail("it is a web page, and not the model\n  download the raw file");
  if (first_bytes.contains("class_name") && has(0, "{"))
    fail("it is a Keras architecture, and has no weights\n  give the weights' file, and this one with --arch");
}

}  // namespace catena

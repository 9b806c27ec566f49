#include "host/backends/cpu.hpp"

#include <Eigen/Core>

#include "host/backends/backend.hpp"

namespace catena {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Map<Matrix>;
using ConstView = Eigen::Map<const Matrix>;

/// The patch matrix is made in pieces of about this many floats, so that it stays in the cache.
constexpr Index kPatchFloats = 1 << 16;
constexpr Index kFewestPixels = 32;

/// Fills `patches` with a line for each term and a column for each output pixel from `first`.
void gather_patches(const ConvShape& shape, const float* image, Index first, View patches) {
  const Index width = shape.output().width;
  for (Index term = 0; term < patches.rows(); ++term) {
    const float* const plane = image + term / shape.kernel.area() * shape.image.area();
    const Index down = term % shape.kernel.area() / shape.kernel.width * shape.dilation.height - shape.pad.height;
    const Index right = term % shape.kernel.width * shape.dilation.width - shape.pad.width;
    for (Index done = 0; done < patches.cols();) {
      const Index y = (first + done) / width * shape.stride.height + down;
      const Index begin = (first + done) % width;
      const Index count = std::min(width - begin, patches.cols() - done);
      for (Index i = 0; i < count; ++i) {
        const Index x = (begin + i) * shape.stride.width + right;
        const bool inside = y >= 0 && y < shape.image.height && x >= 0 && x < shape.image.width;
        patches(term, done + i) = inside ? plane[y * shape.image.width + x] : 0;
      }
      done += count;
    }
  }
}

class Cpu final : public Backend {
 public:
  Measurement compute(const Workload& workload, const Operands& operands, int repeats) override {
    std::visit([&](const auto& shape) { validate(shape, operands); }, workload);
    const auto once = [&] { std::visit([&](const auto& shape) { bare_product(shape, operands); }, workload); };
    return {.device = device(), .seconds = median_of(repeats, [&] { return seconds_of(once); })};
  }
  double compute(const Layer& layer) override {
    return seconds_of([&] { evaluate(layer); });
  }
  [[nodiscard]] std::string device() const override { return "Eigen, one thread"; }
};

}  // namespace

void bare_product(const ConvShape& shape, const Operands& operands) {
  const Index filters = shape.filters / shape.groups;
  const Index pixels = shape.output().area();
  const Index piece = std::min(pixels, std::max(kFewestPixels, kPatchFloats / shape.terms()));
  std::vector<float> buffer(shape.terms() * piece);
  for (Index slice = 0; slice < shape.batch * shape.groups; ++slice) {
    const Index first_filter = slice % shape.groups * filters;
    const float* const image = &operands.first[slice * (shape.channels / shape.groups) * shape.image.area()];
    const ConstView weights{&operands.second[first_filter * shape.terms()], filters, shape.terms()};
    View output{&operands.output[slice * filters * pixels], filters, pixels};
    for (Index first = 0; first < pixels; first += piece) {
      const View patches{buffer.data(), shape.terms(), std::min(piece, pixels - first)};
      gather_patches(shape, image, first, patches);
      output.middleCols(first, patches.cols()).noalias() = weights * patches;
    }
    if (shape.bias) output.colwise() += Eigen::Map<const Eigen::VectorXf>{&operands.bias[first_filter], filters};
  }
}

void bare_product(const MatmulShape& shape, const Operands& operands) {
  View output{operands.output.data(), shape.rows, shape.columns};
  output.noalias() = ConstView{operands.first.data(), shape.rows, shape.depth} *
                     ConstView{operands.second.data(), shape.depth, shape.columns};
  if (shape.bias) output.rowwise() += Eigen::Map<const Eigen::RowVectorXf>{operands.bias.data(), shape.columns};
}

std::unique_ptr<Backend> open_cpu() { return std::make_unique<Cpu>(); }

}  // namespace catena

#include "host/options/kernel_job.hpp"

#include "host/formats/input_file.hpp"
#include "host/formats/npy.hpp"

namespace catena {
namespace {

/// Leading axes of size 1 may be left out.
Dimensions four_axes(const NamedShape& tensor, std::string_view axes) {
  if (tensor.shape.size() < 2 || tensor.shape.size() > 4) fail("{}: expected the axes {}", tensor.name, axes);
  Dimensions shape(4 - tensor.shape.size(), 1);
  shape.insert(shape.end(), tensor.shape.begin(), tensor.shape.end());
  return shape;
}

}  // namespace

TensorSource::TensorSource(std::string_view option, std::string text) : text_{std::move(text)} {
  if (text_.empty()) return;
  std::error_code ignored;
  if (std::filesystem::exists(text_, ignored)) {
    shape = read_npy(text_, false).shape;
    name = fmt::format("{} {} ({})", option, text_, describe(shape));
  } else if (const auto sizes = parse_dimensions(text_)) {
    shape = *sizes;
    name = fmt::format("{} {}", option, text_);
    random_ = true;
  } else {
    fail("{} {}: there is no such file, and it is not a shape such as 1x18x242x242", option, text_);
  }
}

std::vector<float> TensorSource::values(std::uint32_t seed) const {
  if (text_.empty()) return {};
  return (random_ ? random_tensor(shape, seed) : read_npy(text_)).data;
}

Size2 parse_size2(std::string_view option, const std::string& text) {
  const auto sizes = parse_dimensions(text);
  if (!sizes || sizes->size() > 2) fail("{} takes a whole number or HEIGHT,WIDTH, not '{}'", option, text);
  return {sizes->front(), sizes->back()};
}

KernelJob conv_job(const NamedShape& input, const NamedShape& weights, const NamedShape& bias, ConvShape shape) {
  const Dimensions x = four_axes(input, "batch, channels, height, width");
  const Dimensions w = four_axes(weights, "filters, channels, height, width");
  shape.batch = x[0];
  shape.channels = x[1];
  shape.image = {x[2], x[3]};
  shape.filters = w[0];
  shape.kernel = {w[2], w[3]};
  shape.bias = !bias.name.empty();
  if (shape.groups > 0 && shape.channels % shape.groups == 0 && w[1] != shape.channels / shape.groups) {
    fail(
        "{} has {} channels{}, but {} expects {}\n  the input's axes are batch, channels, height, width, and the "
        "weights' are filters, channels, height, width",
        input.name, shape.channels / shape.groups, shape.groups > 1 ? " in each group" : "", weights.name, w[1]);
  }
  about(fmt::format("{} with {}", input.name, weights.name), [&] { validate(shape); });
  if (shape.bias && (count_elements(bias.shape, "the bias") != shape.filters ||
                     (shape.filters > 1 && std::ranges::count(bias.shape, shape.filters) != 1))) {
    fail("{}: expected one value for each of the {} filters", bias.name, shape.filters);
  }
  const Dimensions y{shape.batch, shape.filters, shape.output().height, shape.output().width};
  return {shape, fmt::format("conv {} * {} → {}", describe(x), describe(w), describe(y)), y};
}

KernelJob matmul_job(const NamedShape& a, const NamedShape& b, bool binary) {
  for (const NamedShape* matrix : {&a, &b}) {
    if (matrix->shape.empty() || matrix->shape.size() > 2) fail("{}: expected a matrix or a vector", matrix->name);
  }
  if (a.shape.back() != b.shape.front()) {
    fail("{} has {} columns, but {} has {} rows", a.name, a.shape.back(), b.name, b.shape.front());
  }
  // As in NumPy, a vector's missing axis is missing from the product too.
  const MatmulShape shape{a.shape.size() == 2 ? a.shape[0] : 1, a.shape.back(), b.shape.size() == 2 ? b.shape[1] : 1,
                          binary};
  about(fmt::format("{} with {}", a.name, b.name), [&] { validate(shape); });
  Dimensions c{a.shape.begin(), a.shape.end() - 1};
  c.insert(c.end(), b.shape.begin() + 1, b.shape.end());
  return {
      shape,
      fmt::format("{}matmul {} * {} → {}", binary ? "binary " : "", describe(a.shape), describe(b.shape), describe(c)),
      c};
}

}  // namespace catena

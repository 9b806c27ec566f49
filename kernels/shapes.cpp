#include "kernels/shapes.hpp"

#include <cmath>
#include <utility>

#include "sim/error.hpp"

namespace catena {
namespace {

/// Keeps every product of two sizes within an Index.
constexpr Index kLargestSize = (Index{1} << 31) - 1;

void check_size(Index size, const char* what, Index least = 1) {
  if (size < least || size > kLargestSize)
    fail("the {} must be from {} to {}, not {}", what, least, grouped(kLargestSize), size);
}

void check_size(Size2 size, const char* what, Index least = 1) {
  check_size(size.height, what, least);
  check_size(size.width, what, least);
}

void check_span(std::size_t size, Index expected, const char* what) {
  if (std::cmp_not_equal(size, expected))
    fail("the {} has {} elements, but its shape needs {}", what, grouped(size), grouped(expected));
}

}  // namespace

Index count_elements(std::span<const Index> sizes, const char* what) {
  Index count = 1;
  for (const Index size : sizes) {
    if (__builtin_mul_overflow(count, size, &count) || count > kMostElements) {
      fail("{} would be {} elements, but the limit is {}", what, fmt::join(sizes, " × "), grouped(kMostElements));
    }
  }
  return count;
}

void validate(const ConvShape& shape) {
  check_size(shape.batch, "batch size");
  check_size(shape.channels, "number of channels");
  check_size(shape.filters, "number of filters");
  check_size(shape.groups, "number of groups");
  check_size(shape.image, "image's height and width");
  check_size(shape.kernel, "filter's height and width");
  check_size(shape.stride, "stride");
  check_size(shape.dilation, "dilation");
  check_size(shape.pad, "padding", 0);
  for (const auto axis : {&Size2::height, &Size2::width})
    check_size(shape.extra_pad.*axis, "extra padding at the bottom and right", -(shape.pad.*axis));
  if (shape.channels % shape.groups != 0 || shape.filters % shape.groups != 0) {
    fail("{} groups do not divide both {} channels and {} filters", shape.groups, shape.channels, shape.filters);
  }
  const Size2 padded = shape.padded();
  if (shape.reach().height > padded.height || shape.reach().width > padded.width) {
    fail("the filter spans {}×{}, but the image with its padding is only {}×{}", shape.reach().height,
         shape.reach().width, padded.height, padded.width);
  }
  count_elements(std::array{shape.batch, shape.channels, padded.height, padded.width}, "the padded input");
  count_elements(std::array{shape.filters, shape.channels / shape.groups, shape.kernel.area()}, "the weights");
  count_elements(std::array{shape.batch, shape.filters, shape.output().area()}, "the output");
}

void validate(const MatmulShape& shape) {
  for (const Index size : {shape.rows, shape.depth, shape.columns}) check_size(size, "size of a matrix");
  count_elements(std::array{shape.rows, shape.depth}, "A");
  count_elements(std::array{shape.depth, shape.columns}, "B");
  count_elements(std::array{shape.rows, shape.columns}, "the product");
}

void validate(const PoolShape& shape) {
  validate(shape.as_conv());
  for (const Size2 pad : {shape.pad, shape.as_conv().pad_after()}) {
    if (pad.height < shape.window.height && pad.width < shape.window.width) continue;
    fail("a {}×{} window could hold nothing but its {}×{} of padding", shape.window.height, shape.window.width,
         pad.height, pad.width);
  }
}

void validate(const ElementwiseShape& shape) {
  if (shape.size < 1 || shape.size > kMostElements)
    fail("a tensor has from 1 to {} elements, not {}", grouped(kMostElements), shape.size);
  if (shape.clips() && (!shape.rectifies() || std::isnan(shape.ceiling) || shape.ceiling <= 0))
    fail("a ceiling belongs to a ReLU and must be above 0, but is {}", shape.ceiling);
}

void validate(const TensorSizes& sizes, const Operands& operands) {
  check_span(operands.first.size(), sizes.first, "first operand");
  check_span(operands.second.size(), sizes.second, "second operand");
  check_span(operands.bias.size(), sizes.bias, "bias");
  check_span(operands.output.size(), sizes.output, "output");
}

Size2 PoolShape::output() const {
  Size2 size = as_conv().output();
  for (const auto axis : {&Size2::height, &Size2::width}) {
    const Index covered = (size.*axis - 1) * stride.*axis + window.*axis;
    if (ceil && covered < as_conv().padded().*axis && size.*axis * stride.*axis < image.*axis + pad.*axis)
      ++(size.*axis);
  }
  return size;
}

TensorSizes tensor_sizes(const ConvShape& shape) {
  return {shape.input_size(), shape.filters * shape.terms(), shape.bias ? shape.filters : 0, shape.output_size()};
}

TensorSizes tensor_sizes(const MatmulShape& shape) {
  return {shape.rows * shape.depth, shape.depth * shape.columns, shape.bias ? shape.columns : 0,
          shape.rows * shape.columns};
}

TensorSizes tensor_sizes(const PoolShape& shape) {
  return {.first = shape.planes * shape.image.area(), .output = shape.planes * shape.output().area()};
}

TensorSizes tensor_sizes(const ElementwiseShape& shape) {
  return {shape.size, shape.kind == ElementwiseShape::Kind::kAdd ? shape.size : 0, 0, shape.size};
}

}  // namespace catena

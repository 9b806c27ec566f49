#include "support/reference.hpp"

#include <cmath>
#include <limits>

#include "host/formats/tensor.hpp"

namespace catena::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

std::vector<float> random(Index count, std::uint32_t seed) { return random_tensor({count}, seed).data; }

double one_output(const ConvShape& s, const Operands& operands, Index image, Index filter, Index y, Index x) {
  const Index channels = s.channels / s.groups;
  const Index first_channel = filter / (s.filters / s.groups) * channels;
  double sum = s.bias ? operands.bias[filter] : 0;
  for (Index c = 0; c < channels; ++c) {
    for (Index i = 0; i < s.kernel.height; ++i) {
      for (Index j = 0; j < s.kernel.width; ++j) {
        const Index row = y * s.stride.height + i * s.dilation.height - s.pad.height;
        const Index column = x * s.stride.width + j * s.dilation.width - s.pad.width;
        if (row < 0 || row >= s.image.height || column < 0 || column >= s.image.width) continue;
        sum += double{operands.first[((image * s.channels + first_channel + c) * s.image.height + row) * s.image.width +
                                     column]} *
               operands.second[((filter * channels + c) * s.kernel.height + i) * s.kernel.width + j];
      }
    }
  }
  return sum;
}

}  // namespace

std::vector<double> reference(const ConvShape& shape, const Operands& operands) {
  std::vector<double> output;
  for (Index plane = 0; plane < shape.batch * shape.filters; ++plane) {
    for (Index y = 0; y < shape.output().height; ++y) {
      for (Index x = 0; x < shape.output().width; ++x) {
        output.push_back(one_output(shape, operands, plane / shape.filters, plane % shape.filters, y, x));
      }
    }
  }
  return output;
}

std::vector<double> reference(const MatmulShape& shape, const Operands& operands) {
  std::vector<double> output(shape.rows * shape.columns);
  for (std::size_t at = 0; at < output.size() && shape.bias; ++at) output[at] = operands.bias[at % shape.columns];
  for (Index i = 0; i < shape.rows; ++i) {
    for (Index k = 0; k < shape.depth; ++k) {
      for (Index j = 0; j < shape.columns; ++j) {
        output[i * shape.columns + j] +=
            double{operands.first[i * shape.depth + k]} * operands.second[k * shape.columns + j];
      }
    }
  }
  return output;
}

double relative_error(std::span<const float> values, std::span<const double> expected) {
  double difference = 0;
  double magnitude = std::numeric_limits<float>::min();
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(values[i])) return std::numeric_limits<double>::infinity();
    difference = std::max(difference, std::abs(values[i] - expected[i]));
    magnitude = std::max(magnitude, std::abs(expected[i]));
  }
  return difference / magnitude;
}

Tensors::Tensors(const ConvShape& shape)
    : first{random(shape.input_size(), 1)},
      second{random(shape.filters * shape.terms(), 2)},
      bias{random(shape.bias ? shape.filters : 0, 3)},
      output(shape.output_size(), kNan) {}

Tensors::Tensors(const MatmulShape& shape)
    : first{random(shape.rows * shape.depth, 1)},
      second{random(shape.depth * shape.columns, 2)},
      bias{random(tensor_sizes(shape).bias, 3)},
      output(shape.rows * shape.columns, kNan) {}

}  // namespace catena::test

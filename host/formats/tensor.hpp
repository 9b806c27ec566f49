#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/shapes.hpp"
#include "sim/memory/huge_pages.hpp"

namespace catena {

using Dimensions = std::vector<Index>;

/// float32, dense and row-major. In a run without values, `data` stays empty.
struct Tensor {
  Dimensions shape;
  std::vector<float> data;
};

/// "1×18×242×242"
std::string describe(const Dimensions& shape);

/// Reads "1x18x242x242", also with X, ×, *, commas or brackets. Nothing if `text` is not such a list.
std::optional<Dimensions> parse_dimensions(std::string_view text);

/// Entry i of the result is entry axes[i] of `shape`.
Dimensions permuted(const Dimensions& shape, const Dimensions& axes);

/// Axis i of the result is axis axes[i] of `tensor`.
Tensor transposed(const Tensor& tensor, const Dimensions& axes);
void transpose(const float* from, const Dimensions& shape, const Dimensions& axes, float* to);

/// Fills span after span with values that are uniform in [-1, 1), and the same on every platform.
std::function<void(std::span<float>)> random_values(std::uint32_t seed);
Tensor random_tensor(Dimensions shape, std::uint32_t seed);

}  // namespace catena

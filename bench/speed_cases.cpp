#include "speed_cases.hpp"

#include <fmt/format.h>

#include <random>

namespace catena {
namespace {

using Pooling = PoolShape::Kind;

SpeedCase conv(Index batch, Index channels, Index side, Index filters, Index kernel, Index stride, Index pad,
               bool relu = false) {
  return {
      fmt::format("conv {}×{}×{}² * {}×{}², stride {}, pad {}{}", batch, channels, side, filters, kernel, stride, pad,
                  relu ? ", ReLU" : ""),
      ConvShape{
          batch, channels, {side, side}, filters, {kernel, kernel}, {stride, stride}, {pad, pad}, {}, 1, relu, relu}};
}

SpeedCase depthwise(Index batch, Index channels, Index side, Index stride) {
  return {fmt::format("depthwise {}×{}×{}² * 3², stride {}, pad 1", batch, channels, side, stride),
          ConvShape{batch, channels, {side, side}, channels, {3, 3}, {stride, stride}, {1, 1}, {}, channels}};
}

SpeedCase matmul(Index rows, Index depth, Index columns, bool binary = false) {
  return {fmt::format("{} {}×{}×{}", binary ? "binary" : "matmul", rows, depth, columns),
          MatmulShape{rows, depth, columns, binary}};
}

SpeedCase linear(Index batch, Index inputs, Index outputs) {
  return {fmt::format("linear {}×{}×{}, ReLU", batch, inputs, outputs),
          MatmulShape{batch, inputs, outputs, false, true, true, true}};
}

SpeedCase pool(Pooling kind, Index planes, Index side, Index window, Index stride, Index pad) {
  return {fmt::format("{} pool {}×{}², {}², stride {}, pad {}", kind == Pooling::kMax ? "max" : "mean", planes, side,
                      window, stride, pad),
          PoolShape{kind, planes, {side, side}, {window, window}, {stride, stride}, {pad, pad}}};
}

SpeedCase relu(Index size, bool add) {
  using Kind = ElementwiseShape::Kind;
  return {fmt::format("{}ReLU {}", add ? "add and " : "", size),
          ElementwiseShape{add ? Kind::kAdd : Kind::kRelu, size, add}};
}

}  // namespace

std::vector<SpeedCase> fixed_cases() {
  return {conv(1, 18, 242, 16, 3, 1, 0),
          conv(1, 64, 56, 64, 3, 1, 1),
          conv(4, 128, 14, 128, 3, 1, 1),
          conv(8, 64, 56, 128, 3, 2, 1, true),
          conv(1, 3, 224, 64, 7, 2, 3),
          conv(1, 64, 56, 128, 1, 1, 0),
          conv(100, 16, 14, 16, 3, 1, 1, true),
          depthwise(8, 128, 56, 1),
          depthwise(8, 64, 112, 2),
          matmul(480, 480, 480),
          matmul(1001, 333, 517),
          matmul(64, 64, 64),
          matmul(4096, 4096, 1),
          matmul(1, 4096, 4096),
          matmul(128, 2048, 2048, true),
          linear(100, 784, 256),
          pool(Pooling::kMax, 512, 112, 3, 2, 1),
          pool(Pooling::kAverage, 4096, 7, 7, 1, 0),
          relu(1605632, true)};
}

std::vector<SpeedCase> drawn_cases(std::uint32_t seed) {
  std::mt19937 random{seed};
  std::vector<SpeedCase> cases;
  for (const Index scale : {1, 3}) {
    // Braces draw in order, which arguments would not.
    const auto draw = [&](Index least) { return least + static_cast<Index>(random() % least); };
    const std::array size{draw(16) * scale,  draw(16) * scale,  draw(12) * scale,
                          draw(100) * scale, draw(100) * scale, draw(100) * scale};
    const auto [channels, filters, side, rows, depth, columns] = size;
    const std::array choice{draw(2), draw(2) - 1, draw(2) - 1, draw(3) - 3};
    const auto [batch, stride, half, pad] = choice;
    const Index kernel = 2 * half + 1;
    cases.insert(
        cases.end(),
        {conv(batch, channels, side, filters, kernel, stride, std::min(pad, half), pad == 1),
         conv(batch, channels, side, 2 * filters, 1, 1, 0), depthwise(batch, 2 * channels, 2 * side, stride),
         matmul(rows, depth, columns), matmul(5 * rows, 5 * depth, 1), matmul(rows, 3 * depth, columns, true),
         linear(channels, 2 * depth, columns), pool(Pooling::kMax, 4 * channels, 2 * side, half + 1, 2, half - 1),
         pool(Pooling::kAverage, 4 * channels, 2 * side, 2, stride, 0), relu(4 * rows * depth, stride == 1)});
  }
  return cases;
}

}  // namespace catena

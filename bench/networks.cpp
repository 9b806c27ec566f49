#include "networks.hpp"

#include <fmt/format.h>

namespace catena {
namespace {

/// Follows an image down a network.
class Stack {
 public:
  Stack(std::string name, Index batch, Index channels, Index side)
      : network{std::move(name)}, batch_{batch}, channels_{channels}, side_{side} {}

  /// A padding of -1 keeps the image's size.
  Stack& conv(Index filters, Index kernel, Index stride = 1, int count = 1, Index pad = -1, Index groups = 1) {
    pad = pad < 0 ? kernel / 2 : pad;
    const ConvShape shape{batch_,     channels_, {side_, side_}, filters, {kernel, kernel}, {stride, stride},
                          {pad, pad}, {},        groups};
    const std::string what = groups > 1 ? "depthwise" : fmt::format("→ {}", filters);
    network.layers.push_back(
        {fmt::format("{0}×{1}² {2}, {3}×{3}/{4}", channels_, side_, what, kernel, stride), shape, count});
    channels_ = filters;
    side_ = shape.output().width;
    return *this;
  }
  Stack& depthwise(Index stride, int count = 1) { return conv(channels_, 3, stride, count, 1, channels_); }
  /// A ResNet's projection, beside the main path.
  Stack& shortcut(Index filters) {
    Stack branch = *this;
    network = branch.conv(filters, 1, 2).network;
    return *this;
  }
  Stack& pool(Index window, Index stride, Index pad = 0) {
    const PoolShape shape{PoolShape::Kind::kMax, batch_ * channels_, {side_, side_},
                          {window, window},      {stride, stride},   {pad, pad}};
    network.layers.push_back({fmt::format("{0}×{1}² max pool, {2}×{2}/{3}", channels_, side_, window, stride), shape});
    side_ = shape.output().width;
    return *this;
  }
  Stack& resize(Index side) {
    side_ = side;
    return *this;
  }
  Stack& linear(Index outputs, int count = 1, bool binary = false) {
    const Index inputs = channels_ * side_ * side_;
    network.layers.push_back({fmt::format("{} → {}, {}", inputs, outputs, binary ? "binary" : "linear"),
                              MatmulShape{batch_, inputs, outputs, binary}, count});
    channels_ = outputs;
    side_ = 1;
    return *this;
  }

  ListedNetwork network;

 private:
  Index batch_;
  Index channels_;
  Index side_;
};

ListedNetwork resnet18(Index batch) {
  Stack stack{"resnet18", batch, 3, 224};
  stack.conv(64, 7, 2).resize(56).conv(64, 3, 1, 4);
  for (const Index filters : {128, 256, 512}) stack.shortcut(filters).conv(filters, 3, 2).conv(filters, 3, 1, 3);
  return stack.network;
}

ListedNetwork mobilenet(Index batch) {
  Stack stack{"mobilenet", batch, 3, 224};
  stack.conv(32, 3, 2).depthwise(1).conv(64, 1);
  for (const Index filters : {128, 256, 512}) {
    const int count = filters == 512 ? 5 : 1;
    stack.depthwise(2).conv(filters, 1).depthwise(1, count).conv(filters, 1, 1, count);
  }
  return stack.depthwise(2).conv(1024, 1).depthwise(1).conv(1024, 1).network;
}

ListedNetwork alexnet(Index batch) {
  Stack stack{"alexnet", batch, 3, 224};
  return stack.conv(96, 11, 4, 1, 2).resize(27).conv(256, 5).resize(13).conv(384, 3).conv(384, 3).conv(256, 3).network;
}

ListedNetwork tiny_yolo(Index batch) {
  Stack stack{"tiny-yolo", batch, 3, 416};
  for (Index filters = 16, side = 208; filters <= 256; filters *= 2, side /= 2) stack.conv(filters, 3).resize(side);
  return stack.conv(512, 3).conv(1024, 3).conv(1024, 3).conv(125, 1).network;
}

}  // namespace

std::vector<ListedNetwork> networks(Index batch) {
  return {resnet18(batch),
          mobilenet(batch),
          alexnet(batch),
          tiny_yolo(batch),
          Stack{"mnist-cnn", batch, 1, 28}.conv(16, 3).pool(2, 2).conv(16, 3).pool(2, 2).linear(256).linear(10).network,
          Stack{"mnist-binary", batch, 1, 28}.linear(2048).linear(2048, 2, true).linear(10, 1, true).network};
}

}  // namespace catena

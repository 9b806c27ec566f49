// The planner's cycles against the published mappings, with the host's work included.

#include "kernel_checks.hpp"

#include "kernels/classic.hpp"

namespace catena::test::planned {
namespace {

constexpr ConvShape kPublishedConv{.channels = 18, .image = {242, 242}, .filters = 16, .kernel = {3, 3}};
constexpr MatmulShape kPublishedProduct{480, 480, 480};

double planned(const Kernel& kernel, const Machine& machine = load_machine()) {
  return cycles(*Planner{machine}.plan(kernel), machine);
}

constexpr ConvShape layer(Index batch, Index channels, Index side, Index filters, Index kernel, Index stride) {
  return {batch, channels, {side, side}, filters, {kernel, kernel}, {stride, stride}, {kernel / 2, kernel / 2}};
}

TEST(Targets, HalvesTheCyclesOfTheAuthorsSimulator) {
  const Machine four = imax2({"chips=4"});
  EXPECT_LE(planned(kPublishedConv), 2'230'000);
  EXPECT_LE(planned(kPublishedConv, four), 680'000);
  EXPECT_LE(planned(kPublishedProduct, four), 840'000);
}

TEST(Targets, HalvesTheBestTimesOfTheBoard) {
  const Machine board = load_machine("imax2-vu440");
  EXPECT_LE(board.seconds(1) * planned(kPublishedConv, board), 49.153e-3 / 2);
  EXPECT_LE(board.seconds(1) * planned(kPublishedProduct, board), 37.862e-3 / 2);
}

TEST(Targets, HalvesClassicOnOther3x3Layers) {
  const Machine older = imax2({"driver=2023"});
  for (const ConvShape& shape : {layer(1, 64, 56, 64, 3, 1), layer(1, 128, 28, 128, 3, 1), layer(1, 256, 14, 256, 3, 1),
                                 layer(1, 512, 7, 512, 3, 1), layer(1, 16, 208, 32, 3, 1), layer(1, 32, 104, 64, 3, 1),
                                 layer(2, 64, 56, 128, 3, 2), layer(1, 3, 256, 64, 3, 1)}) {
    EXPECT_LE(2 * planned(shape), cycles(*classic_plan(shape, older), older)) << shape.channels << " channels";
  }
}

TEST(Targets, ResNet18IsNearItsRoofline) {
  std::vector<std::pair<ConvShape, int>> layers{{layer(8, 3, 224, 64, 7, 2), 1}, {layer(8, 64, 56, 64, 3, 1), 4}};
  for (Index channels = 64, side = 56; channels < 512; channels *= 2, side /= 2) {
    layers.insert(layers.end(), {{layer(8, channels, side, 2 * channels, 1, 2), 1},
                                 {layer(8, channels, side, 2 * channels, 3, 2), 1},
                                 {layer(8, 2 * channels, side / 2, 2 * channels, 3, 1), 3}});
  }
  double total = 0;
  double least = 0;
  for (const auto& [shape, count] : layers) {
    total += count * planned(shape);
    least += count * roofline(shape, load_machine()).cycles();
  }
  EXPECT_LE(total, 1.6 * least);
}

TEST(Targets, ABinaryLayerTakesAQuarterOfAFloatOne) {
  EXPECT_LE(4 * planned(MatmulShape{512, 2048, 2048, true}), planned(MatmulShape{512, 2048, 2048}));
}

TEST(Roofline, IsTheLargerOfComputeAndTransfer) {
  // 128 multiply-adds a cycle; 32 bytes a cycle, and 3 and 13 cycles for a load and a drain to start.
  const Roofline bounds = roofline(kPublishedProduct, load_machine());
  EXPECT_EQ(bounds.compute, 480 * 480 * 480 / 128);
  EXPECT_EQ(bounds.transfer, 3 * 480 * 480 * 4 / 32 + 3 + 13);
  EXPECT_EQ(bounds.cycles(), bounds.compute);
}

}  // namespace
}  // namespace catena::test::planned

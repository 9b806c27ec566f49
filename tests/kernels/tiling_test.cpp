// The planner picks few of the possible tilings for small tensors. These tests run the others too.

#include "kernel_checks.hpp"
#include "kernels/estimate.hpp"

namespace catena::test::planned {
namespace {

using Operation = Problem::Operation;

Tiling draw_pieces(const Problem& problem, const Machine& machine) {
  const ConvShape& shape = problem.shape;
  const bool direct = problem.readable() && flip("direct");
  Tiling tiling{.layout = static_cast<InputLayout>(direct ? 0 : draw("layout", 1, 3)),
                .piece = problem.output,
                .filters = flip("one filter") ? 1 : draw("filters", 1, 3),
                .filter_chips = static_cast<int>(draw("filter chips", 1, machine.chips))};
  tiling.pixel_chips = machine.chips / tiling.filter_chips;
  if (problem.operation != Operation::kBinary && flip("several ways")) tiling.ways = flip("four ways") ? kColumns : 2;
  if (flip("split lines")) {
    tiling.piece = {1, draw("piece width", 1, problem.output.width)};
  } else {
    if (flip("split image")) tiling.piece.height = draw("piece height", 1, problem.output.height);
    if (direct && tiling.filters > 1 && !problem.lines_adjoin()) tiling.piece.height = 1;
    if (!direct && flip("side by side")) tiling.images = shape.batch;
  }
  return tiling;
}

Tiling draw_tiling(const Problem& problem, const Machine& machine) {
  Tiling tiling = draw_pieces(problem, machine);
  const bool direct = tiling.layout == InputLayout::kDirect;
  const auto divisor = [&](Index total) {
    Index size = draw("run", 1, std::min<Index>(total, 12));
    while (total % size != 0) --size;
    return size;
  };
  if (problem.operation == Operation::kBinary) {
    tiling.run = flip("short runs") ? 2 : kBlockWords;
    tiling.runs = draw("blocks", 1, 3) * kBlockWords / tiling.run;
  } else {
    tiling.run = direct || problem.channelwise() ? divisor(problem.terms()) : draw("run", 1, 12);
    tiling.runs = problem.channelwise() ? 1 : draw("runs", 1, 4);
  }
  const bool one_pass = tiling.depth() >= problem.terms();
  tiling.keep_input =
      !problem.channelwise() && (!direct || problem.terms() % tiling.depth() == 0) && flip("keep input");
  if (one_pass || problem.weighted()) tiling.row_sums = static_cast<int>(draw("sums in a row", 2, 4));
  if (tiling.row_sums == 3 && problem.sums() == kColumns) tiling.row_sums = kColumns;
  tiling.post_drain = (tiling.row_sums == 2 || (one_pass && tiling.row_sums == 4)) && flip("post-drain");
  tiling.prefetch = problem.operation == Operation::kProduct && tiling.ways < kColumns && flip("prefetch");
  tiling.filters_outside = flip("filters outside");
  return tiling;
}

Tiling draw_sliding(const Problem& problem, const Machine& machine) {
  const Index run = problem.shape.kernel.width;
  return {.piece = {1, problem.output.width},
          .filters = draw("filters", 1, 3),
          .filter_chips = machine.chips,
          .run = run,
          .runs = problem.terms() / run,
          .row_sums = static_cast<int>(draw("sums in a row", 2, 4)),
          .slides = true};
}

template <class Shape>
void check_tiling(const Shape& shape, const Problem& problem, decltype(draw_tiling) tiling = draw_tiling) {
  Machine machine = draw_machine();
  machine.units = 64;
  machine.chips = std::min(machine.chips, 4);
  const Geometry geometry{problem, tiling(problem, machine), machine};
  RC_PRE(Estimator{machine}.cycles(geometry).has_value());
  RC_ASSERT(fault(*tiled_plan(geometry, machine), shape, machine,
                  {.threads = static_cast<int>(draw("threads", 1, 2))}) == "");
}

RC_GTEST_PROP(Tiling, EveryTilingOfAConvolutionComputesIt, ()) {
  const ConvShape shape = draw_conv(draw("channels", 1, 4), draw("filters", 1, 36), draw("groups", 1, 2));
  check_tiling(shape, {Operation::kProduct, shape, shape.output(), tensor_sizes(shape)});
}

RC_GTEST_PROP(Tiling, AProgramThatSlidesDownTheRingComputesTheConvolution, ()) {
  const Index step = draw("stride and dilation", 1, 2);
  const ConvShape shape{.batch = draw("batch", 1, 2),
                        .channels = 2 * draw("channels", 1, 3),
                        .image = {draw("height", 5, 40), draw("width", 3, 30)},
                        .filters = 2 * draw("filters", 1, 20),
                        .kernel = {draw("filter height", 2, 3), draw("filter width", 1, 3)},
                        .stride = {step, draw("stride", 1, 2)},
                        .pad = {0, 0},
                        .dilation = {step, 1},
                        .groups = draw("groups", 1, 2),
                        .bias = flip("bias"),
                        .relu = flip("relu")};
  check_tiling(shape, {Operation::kProduct, shape, shape.output(), tensor_sizes(shape)}, draw_sliding);
}

TEST(Tiling, AWideImageInSmallMemoriesCrossesASlowLinkAboutOnce) {
  const Machine machine = load_machine("imax2-vu440", std::array<std::string, 2>{"chips=1", "lmm_kib=32"});
  const ConvShape shape{.channels = 6, .image = {200, 1920}, .filters = 8, .kernel = {3, 3}};
  const auto plan = Planner{machine}.plan(shape);
  EXPECT_EQ(plan->program().mapdist, 3);
  EXPECT_LT(run(*plan, machine, {}, {.values = false}).counters.bytes_loaded, 1.1 * shape.input_size() * kFloatBytes);
}

RC_GTEST_PROP(Tiling, EveryTilingOfADepthwiseConvolutionComputesIt, ()) {
  const ConvShape shape = draw_conv(1, 1, draw("groups", 1, 20));
  Problem problem{Operation::kChannelSum, shape, shape.output(), tensor_sizes(shape)};
  problem.shape.groups = 1;
  check_tiling(shape, problem);
}

RC_GTEST_PROP(Tiling, EveryTilingOfAPoolingComputesIt, ()) {
  const PoolShape shape = draw_pool();
  Problem problem{shape.kind == PoolShape::Kind::kMax ? Operation::kChannelMax : Operation::kChannelSum,
                  shape.as_conv(), shape.output(), tensor_sizes(shape)};
  problem.shape.groups = 1;
  check_tiling(shape, problem);
}

RC_GTEST_PROP(Tiling, EveryTilingOfABinaryProductComputesIt, ()) {
  const MatmulShape shape{draw("rows", 1, 30), draw("depth", 1, 700), draw("columns", 1, 30), true,
                          flip("bias"),        flip("relu")};
  const ConvShape conv{.channels = divide_up(shape.depth, kSignsPerWord),
                       .image = {1, shape.columns},
                       .filters = shape.rows,
                       .bias = shape.bias,
                       .relu = shape.relu};
  check_tiling(shape, {Operation::kBinary, conv, conv.image, tensor_sizes(shape), true, shape.depth});
}

RC_GTEST_PROP(Cut, CoversEveryPositionOnce, ()) {
  const Index total = draw("total", 1, 200);
  const Index ways = draw("ways", 1, 8);
  const Cut cut{total, draw("size", 1, 30), ways, false};
  Index next = 0;
  for (Index index = 0; index < cut.rounds(); ++index) {
    const Cut::Round round = cut.round(index);
    RC_ASSERT(round.start == next && round.pieces >= 1 && round.pieces <= ways && round.size <= cut.size());
    next += round.pieces * round.size;
  }
  RC_ASSERT(next == total);
}

}  // namespace
}  // namespace catena::test::planned

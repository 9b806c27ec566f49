#include <gmock/gmock.h>

#include "kernel_checks.hpp"
#include "kernels/classic.hpp"
#include "kernels/matrix_vector.hpp"
#include "kernels/prediction.hpp"

namespace catena::test::planned {
namespace {

template <class Shape>
void check_plan(const Shape& shape, const Machine& machine) {
  const auto plan = Planner{machine}.plan(shape);
  RC_ASSERT(fault(*plan, shape, machine) == "");
  RC_ASSERT(std::abs(predict(*plan, machine).total / cycles(*plan, machine) - 1) < 0.05);
  RC_ASSERT(cycles(*plan, machine) >= roofline(shape, machine).cycles());
}

template <class Shape>
Data computed(const Shape& shape, Data data, const Machine& machine = load_machine()) {
  EXPECT_TRUE(run(*Planner{machine}.plan(shape), machine, data.operands()).hazards.entries().empty());
  return data;
}

RC_GTEST_PROP(Planner, MapsAnyConvolution, ()) {
  check_plan(draw_conv(draw("channels", 1, 13), draw("filters", 1, 37), draw("groups", 1, 2)), draw_machine());
}

RC_GTEST_PROP(Planner, MapsDepthwiseConvolutions, ()) {
  check_plan(draw_conv(1, 1, draw("groups", 1, 67)), draw_machine());
}

RC_GTEST_PROP(Planner, MapsScaleAndShift, ()) {
  check_plan(scale_and_shift(draw("batch", 1, 3), draw("channels", 1, 70),
                             {draw("height", 1, 20), draw("width", 1, 20)}, flip("relu")),
             draw_machine());
}

RC_GTEST_PROP(Planner, MapsAnyProduct, ()) {
  const auto size = [](const char* name, Index most) { return draw("size of 1", 0, 4) == 0 ? 1 : draw(name, 1, most); };
  check_plan(MatmulShape{size("rows", 90), size("depth", 300), size("columns", 150)}, draw_machine());
}

RC_GTEST_PROP(Planner, MapsLinearLayers, ()) {
  const MatmulShape shape{draw("rows", 1, 40), draw("depth", 1, 200), draw("columns", 1, flip("wide") ? 3000 : 30),
                          flip("binary"),      flip("bias"),          flip("relu"),
                          flip("weights")};
  const Machine machine = draw_machine();
  check_plan(shape, machine);
  if (!shape.binary) RC_ASSERT(fault(*classic_plan(shape, machine), shape, machine) == "");
}

TEST(Planner, WeightsPackedOnceServeEveryRunOfTheirPlan) {
  const ConvShape shape{.channels = 3, .image = {9, 9}, .filters = 5, .kernel = {3, 3}, .bias = true};
  const Machine machine = load_machine();
  const auto plan = Planner{machine}.plan(shape);
  Data data{shape};
  const PackedWeights weights = pack_weights(*plan, {.second = data.second, .bias = data.bias});
  std::ranges::fill(data.second, 0);
  run(*plan, machine, data.operands(), {.weights = &weights});
  EXPECT_EQ(data.output, computed(shape, Data{shape}).output);
  EXPECT_THROW(run(*classic_plan(shape, machine), machine, data.operands(), {.weights = &weights}), Error);
}

RC_GTEST_PROP(Planner, TheBinaryProductIsExactForAnyDepth, ()) {
  const MatmulShape shape{draw("rows", 1, 30), draw("depth", 1, 2500), draw("columns", 1, 30), true};
  const Data data = computed(shape, Data{shape}, draw_machine());
  RC_ASSERT(std::ranges::equal(data.output, expected(shape, data)));
}

RC_GTEST_PROP(Planner, MapsAnyPooling, ()) { check_plan(draw_pool(), draw_machine()); }

RC_GTEST_PROP(Planner, MapsReluAndAdd, ()) {
  ElementwiseShape shape{flip("add") ? ElementwiseShape::Kind::kAdd : ElementwiseShape::Kind::kRelu,
                         draw("size", 1, flip("long") ? 300'000 : 20), flip("relu")};
  if (shape.rectifies() && flip("clipped")) shape.ceiling = 0.5;
  check_plan(shape, draw_machine());
}

/// Programs start for nothing here and the host is slow, so even small layers are worth several stages.
Machine draw_staging_machine() {
  Machine machine = draw_machine();
  machine.host.cold = machine.host.warm = {};
  machine.host.bytes_per_cycle = 0.01;
  machine.host.operation = 1000;
  return machine;
}

RC_GTEST_PROP(Planner, TheArrayMayRedoBordersAndApplyRelu, ()) {
  const bool depthwise = flip("depthwise");
  ConvShape shape = depthwise ? draw_conv(1, 1, draw("groups", 1, 9))
                              : draw_conv(draw("channels", 1, 9), draw("filters", 1, 13), draw("groups", 1, 2));
  shape.image = {shape.image.height + draw("taller", 10, 30), shape.image.width + draw("wider", 10, 30)};
  const Machine machine = draw_staging_machine();
  RC_PRE(Planner{machine}.plan(shape)->stages().size() > 1U);
  check_plan(shape, machine);
}

RC_GTEST_PROP(Planner, TheArrayMayRedoTheBordersOfAPooling, ()) {
  PoolShape shape = draw_pool();
  shape.image = {shape.stride.height * draw("height", 12, 24), shape.image.width + draw("wider", 10, 30)};
  const Machine machine = draw_staging_machine();
  RC_PRE(Planner{machine}.plan(shape)->stages().size() > 1U);
  check_plan(shape, machine);
}

RC_GTEST_PROP(Planner, MapsMatrixTimesVector, ()) {
  const bool deep = flip("deep");
  const MatmulShape shape{
      draw("rows", 1, deep ? 20 : 900), draw("depth", 1, deep ? 20'000 : 300), 1, false, flip("bias"), flip("relu")};
  const Machine machine = draw_machine();
  check_plan(shape, machine);
  for (const auto& plan : matrix_vector_plans(shape, machine))
    RC_ASSERT(fault(*plan, shape, machine, {.threads = 2}) == "");
}

RC_GTEST_PROP(Planner, NeverLosesToClassicAndPredictsLargeLayers, ()) {
  const Machine machine = draw_machine();
  ConvShape shape = draw_conv(draw("channels", 1, 70), draw("filters", 1, 70), 1);
  shape.image = {shape.image.height + draw("taller", 0, 60), shape.image.width + draw("wider", 0, 60)};
  shape.relu = false;
  const auto plan = Planner{machine}.plan(shape);
  const double planned = cycles(*plan, machine);
  RC_ASSERT(planned <= cycles(*classic_plan(shape, machine), machine));
  RC_ASSERT(std::abs(predict(*plan, machine).total / planned - 1) < 0.05);
}

TEST(Planner, MapsPrimesAndTensorsFarLargerThanLocalMemory) {
  const Machine machine = imax2({"units=16", "lmm_kib=32", "chips=3"});
  Planner planner{machine};
  const auto check = [&](const auto& shape) { EXPECT_EQ(fault(*planner.plan(shape), shape, machine), ""); };
  check(ConvShape{.channels = 2, .image = {3, 40'009}, .filters = 3, .kernel = {3, 3}, .pad = {1, 1}});
  check(ConvShape{.channels = 1, .image = {211, 223}, .filters = 2, .kernel = {2, 2}, .dilation = {199, 197}});
  check(ConvShape{.channels = 1, .image = {101, 103}, .filters = 1, .kernel = {101, 101}});
  check(ConvShape{.channels = 10'007, .image = {1, 1}, .filters = 5});
  check(MatmulShape{1, 1, 100'003});
  check(MatmulShape{100'003, 1, 1});
  check(MatmulShape{1, 100'003, 1});
  check(MatmulShape{2, 100'003, 3, true});
  check(PoolShape{PoolShape::Kind::kMax, 3, {2, 50'021}, {2, 2}, {2, 2}});
  check(PoolShape{PoolShape::Kind::kMax, 5, {13, 13}, {13, 13}});
  check(PoolShape{PoolShape::Kind::kMax, 2, {113, 127}, {113, 127}});
  check(PoolShape{PoolShape::Kind::kAverage, 2, {113, 127}, {113, 127}});
}

TEST(Planner, AnInfinityReachesOnlyTheOutputsThatReadIt) {
  // Seven channels leave rows of the last pass over, and later tiles find the infinity's sums in local memory.
  for (const Index pad : {0, 1}) {
    const ConvShape shape{
        .batch = 3, .channels = 7, .image = {40, 40}, .filters = 9, .kernel = {3, 3}, .pad = {pad, pad}};
    Data data{shape};
    data.first[6 * 1600] = INFINITY;
    const std::vector<float> output = computed(shape, data).output;
    EXPECT_EQ(std::ranges::count_if(output, [](float value) { return std::isinf(value); }), pad == 0 ? 9 : 9 * 4);
    EXPECT_TRUE(std::ranges::none_of(output, [](float value) { return std::isnan(value); }));
  }
}

TEST(Planner, TheMaximumOrdersSignsAndInfinities) {
  const PoolShape shape{PoolShape::Kind::kMax, 1, {1, 12}, {1, 2}, {1, 2}};
  Data data{shape};
  data.first = {-1, -2, -2, -1, -3, 0.5, 1e-40F, -1e-40F, -INFINITY, -7, 3, INFINITY};
  EXPECT_THAT(computed(shape, data).output, testing::ElementsAre(-1, -1, 0.5, 1e-40F, -7, INFINITY));
}

TEST(Planner, CeilAddsOnlyAWindowThatBeginsInsideTheImage) {
  EXPECT_EQ((PoolShape{.image = {7, 8}, .window = {2, 2}, .stride = {2, 2}, .ceil = true}.output()), (Size2{4, 4}));
  EXPECT_EQ((PoolShape{.image = {5, 6}, .window = {1, 1}, .stride = {3, 3}, .ceil = true}.output()), (Size2{2, 2}));
}

TEST(Planner, BothZerosCountAsPlusOne) {
  const MatmulShape shape{1, 3, 1, true};
  Data data{shape};
  data.first = {0.0F, -0.0F, -1e-40F};
  data.second = {5, 5, -5};
  EXPECT_THAT(computed(shape, data).output, testing::ElementsAre(3));
}

TEST(Planner, ThreadsTheStepEngineAndTimingOnlyChangeNoBitAndNoCycle) {
  const ConvShape shape{
      .batch = 5, .channels = 8, .image = {40, 21}, .filters = 11, .kernel = {3, 3}, .stride = {1, 2}, .bias = true};
  const Machine machine = imax2({"lmm_kib=32", "lanes=2"});
  const auto plan = Planner{machine}.plan(shape);
  Data plain{shape};
  const Outcome first = run(*plan, machine, plain.operands());
  for (const RunOptions& options :
       {RunOptions{.threads = 2}, RunOptions{.threads = 5}, RunOptions{.engine = EngineKind::kStep}}) {
    Data other{shape};
    EXPECT_EQ(run(*plan, machine, other.operands(), options).counters, first.counters);
    EXPECT_EQ(other.output, plain.output);
  }
  EXPECT_EQ(run(*plan, machine, {}, {.values = false}).counters, first.counters);
}

void expect_the_engines_to_agree(const Kernel& kernel, auto vector) {
  const Machine machine = load_machine();
  const auto plan = Planner{machine}.plan(kernel);
  auto step = vector;
  run(*plan, machine, vector.operands());
  run(*plan, machine, step.operands(), {.engine = EngineKind::kStep});
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(std::span{vector.output}), std::as_bytes(std::span{step.output})));
}

TEST(Planner, TheEnginesAgreeOnMaximaAndReluOfSpecialValues) {
  const auto check = [&](const auto& shape) {
    Data vector{shape};
    constexpr std::array kSpecial{0.0F, -0.0F, INFINITY, -INFINITY, NAN, -NAN, 1e-40F, -1e-40F, 7.0F};
    for (std::size_t at = 0; at < vector.first.size(); ++at) {
      if (vector.first[at] > 0) vector.first[at] = kSpecial[at % kSpecial.size()];
    }
    expect_the_engines_to_agree(shape, vector);
  };
  check(PoolShape{PoolShape::Kind::kMax, 3, {21, 22}, {2, 2}, {1, 2}});
  check(ElementwiseShape{.size = 1000, .ceiling = 6});
}

TEST(Planner, TheEnginesAgreeOnFewLinesTimesAWideMatrix) {
  for (const Index lines : {1, 3, 8}) {
    for (const Index depth : {21, 150}) {
      const MatmulShape shape{.rows = lines, .depth = depth, .columns = 2100, .bias = true, .relu = true};
      expect_the_engines_to_agree(shape, Data{shape});
    }
  }
}

TEST(Planner, RemembersAPlanByItsShape) {
  Planner planner{load_machine()};
  const auto plan = planner.plan(MatmulShape{8, 8, 8});
  EXPECT_EQ(planner.plan(MatmulShape{8, 8, 8}), plan);
  EXPECT_NE(planner.plan(MatmulShape{8, 8, 8, true}), plan);
}

TEST(Planner, ASlowLinkGetsAnotherPlan) {
  const ConvShape shape{.channels = 64, .image = {58, 58}, .filters = 64, .kernel = {3, 3}};
  const Machine fast = load_machine();
  Machine slow = fast;
  slow.link.load_beat = slow.link.drain_beat = 30;
  EXPECT_LT(cycles(*Planner{slow}.plan(shape), slow), cycles(*Planner{fast}.plan(shape), slow));
}

TEST(Planner, LanesShareTheWork) {
  const ConvShape shape{.batch = 4, .channels = 18, .image = {122, 122}, .filters = 16, .kernel = {3, 3}};
  const Machine one = load_machine();
  const Machine four = imax2({"lanes=4"});
  EXPECT_LT(cycles(*Planner{four}.plan(shape), four), 0.3 * cycles(*Planner{one}.plan(shape), one));
}

TEST(Planner, SaysWhenTheMachineIsTooSmall) {
  Planner planner{imax2({"units=8"})};
  EXPECT_THAT([&] { planner.plan(MatmulShape{4, 4, 4, true}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("8 units")));
}

}  // namespace
}  // namespace catena::test::planned

#include "kernels/classic.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "sim/machine/machine_file.hpp"
#include "support/reference.hpp"

namespace catena::test {
namespace {

Index draw(const char* name, Index least, Index most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)).as(name);
}

Machine draw_machine() {
  Machine machine = load_machine();
  machine.chips = static_cast<int>(draw("chips", 1, 8));
  machine.units = 8 << draw("log units", 0, 3);
  machine.lmm_kib = 4 << draw("log KiB", 0, 5);
  machine.driver = static_cast<int>(draw("driver", 2023, 2024));
  return machine;
}

template <class Shape>
void check_values(const Shape& shape, const Machine& machine) {
  Tensors tensors{shape};
  const Outcome outcome = run(*classic_plan(shape, machine), machine, tensors.operands());
  RC_ASSERT(outcome.hazards.entries().empty());
  RC_ASSERT(relative_error(tensors.output, reference(shape, tensors.operands())) < 2e-5);
}

RC_GTEST_PROP(ClassicConv, MatchesTheDefinitionFor3x3Filters, ()) {
  check_values(ConvShape{.batch = draw("batch", 1, 3),
                         .channels = draw("channels", 1, 20),
                         .image = {draw("height", 3, 40), draw("width", 3, 40)},
                         .filters = draw("filters", 1, 37),
                         .kernel = {3, 3},
                         .pad = {draw("pad height", 0, 2), draw("pad width", 0, 2)},
                         .bias = draw("bias", 0, 1) == 1},
               draw_machine());
}

RC_GTEST_PROP(ClassicConv, MatchesTheDefinitionForAnyFilterStrideDilationAndGroups, ()) {
  const Index groups = draw("groups", 1, 3);
  ConvShape shape{.channels = groups * draw("channels", 1, 4),
                  .filters = groups * draw("filters", 1, 6),
                  .kernel = {draw("filter height", 1, 11), draw("filter width", 1, 11)},
                  .stride = {draw("stride height", 1, 3), draw("stride width", 1, 4)},
                  .pad = {draw("pad", 0, 1), 0},
                  .dilation = {draw("dilation height", 1, 2), draw("dilation width", 1, 3)},
                  .groups = groups};
  shape.image = {shape.reach().height + draw("more height", 0, 9), shape.reach().width + draw("more width", 0, 60)};
  check_values(shape, draw_machine());
}

RC_GTEST_PROP(ClassicConv, TilesLinesThatDoNotFitLocalMemory, ()) {
  Machine machine = draw_machine();
  machine.lmm_kib = 4;
  check_values(ConvShape{.channels = draw("channels", 1, 3),
                         .image = {draw("height", 3, 5), draw("width", 150, 1200)},
                         .filters = draw("filters", 1, 5),
                         .kernel = {3, 3},
                         .stride = {1, draw("stride", 1, 2)}},
               machine);
}

RC_GTEST_PROP(ClassicMatmul, MatchesTheDefinition, ()) {
  check_values(MatmulShape{draw("rows", 1, 70), draw("depth", 1, 200), draw("columns", 1, 90)}, draw_machine());
}

RC_GTEST_PROP(ClassicMatmul, TilesMatricesWhoseLinesDoNotFitLocalMemory, ()) {
  Machine machine = draw_machine();
  machine.lmm_kib = 4;
  const bool deep = draw("deep", 0, 1) == 1;
  const Index large = draw("large", 500, 1500);
  const Index small = draw("small", 1, 12);
  check_values(MatmulShape{draw("rows", 1, 20), deep ? large : small, deep ? small : large}, machine);
}

TEST(ClassicConv, AnInfinityReachesOnlyTheOutputsThatReadIt) {
  // Seven channels leave a row group of the second pass over, and its zero weights must not meet the infinity.
  const ConvShape shape{.channels = 7, .image = {3, 6}, .kernel = {3, 3}};
  const Machine machine = load_machine();
  Tensors tensors{shape};
  tensors.first[6 * 18] = INFINITY;
  run(*classic_plan(shape, machine), machine, tensors.operands());
  EXPECT_TRUE(std::isinf(tensors.output[0]));
  for (int x = 1; x < 4; ++x) EXPECT_TRUE(std::isfinite(tensors.output[x]));
}

TEST(Plan, ThreadsTheStepEngineAndTimingOnlyChangeNoBitAndNoCycle) {
  const ConvShape shape{.batch = 3, .channels = 8, .image = {40, 21}, .filters = 6, .kernel = {3, 3}, .pad = {1, 1}};
  const Machine machine = load_machine();
  const auto plan = classic_plan(shape, machine);
  Tensors plain{shape};
  const Outcome expected = run(*plan, machine, plain.operands());
  for (const RunOptions& options :
       {RunOptions{.threads = 2}, RunOptions{.threads = 5}, RunOptions{.engine = EngineKind::kStep}}) {
    Tensors other{shape};
    EXPECT_EQ(run(*plan, machine, other.operands(), options).counters, expected.counters);
    EXPECT_EQ(other.output, plain.output);
  }
  EXPECT_EQ(run(*plan, machine, {}, {.values = false}).counters, expected.counters);
}

}  // namespace
}  // namespace catena::test

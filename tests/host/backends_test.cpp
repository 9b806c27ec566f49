#include <gtest/gtest.h>

#include <cmath>

#include "host/backends/comparison.hpp"
#include "sim/error.hpp"
#include "support/reference.hpp"

namespace catena::test {
namespace {

class Backends : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    try {
      backend_ = GetParam() == "cpu" ? open_cpu() : open_cudnn();
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }

  template <class Shape>
  void check(const Shape& shape) {
    Tensors tensors{shape};
    const Measurement measured = backend_->compute(shape, tensors.operands(), 1);
    EXPECT_LT(relative_error(tensors.output, reference(shape, tensors.operands())), 2e-5);
    EXPECT_FALSE(measured.device.empty());
    EXPECT_EQ(measured.tf32_seconds.has_value(), GetParam() == "cudnn");
  }

 private:
  std::unique_ptr<Backend> backend_;
};

TEST_P(Backends, ConvolutionMatchesTheDefinition) {
  check(ConvShape{.channels = 18, .image = {30, 34}, .filters = 16, .kernel = {3, 3}});
  check(ConvShape{2, 6, {17, 23}, 4, {2, 5}, {2, 3}, {1, 4}, {3, 2}, 2, true});
}

TEST_P(Backends, ProductMatchesTheDefinition) {
  check(MatmulShape{37, 101, 53});
  check(MatmulShape{1, 1, 1});
}

INSTANTIATE_TEST_SUITE_P(Each, Backends, testing::Values("cpu", "cudnn"), [](const auto& test) { return test.param; });

double error_between(const std::vector<float>& values, const std::vector<float>& expected) {
  return max_error(values, expected);
}

TEST(MaxError, IsTheLargestDifferenceOverTheLargestMagnitude) {
  EXPECT_EQ(error_between({1, -7, 2.5F}, {1, -8, 2}), 0.125);
  EXPECT_EQ(error_between({0}, {0}), 0);
}

TEST(MaxError, ANanOrAnInfinityHidesNothing) {
  EXPECT_EQ(error_between({NAN, 1}, {1, 1}), INFINITY);
  EXPECT_EQ(error_between({1, 1}, {NAN, 1}), INFINITY);
  EXPECT_EQ(error_between({-INFINITY}, {INFINITY}), INFINITY);
  EXPECT_EQ(error_between({NAN, INFINITY, 3}, {NAN, INFINITY, 2}), 0.5);
}

}  // namespace
}  // namespace catena::test

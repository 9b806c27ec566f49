#pragma once
// What the tests of planned kernels share: random shapes and machines, and each kernel's definition in float64.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "host/formats/tensor.hpp"
#include "kernels/planner.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"
#include "support/reference.hpp"

namespace catena::test::planned {

inline Machine imax2(const std::vector<std::string>& settings) { return load_machine("imax2", settings); }

inline Index draw(const char* name, Index least, Index most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1)).as(name);
}

inline bool flip(const char* name) { return draw(name, 0, 1) == 1; }

inline Machine draw_machine() {
  Machine machine = load_machine();
  machine.chips = static_cast<int>(draw("chips", 1, 8));
  machine.units = 16 << draw("log units", 0, 2);
  machine.lmm_kib = 32 << draw("log KiB", 0, 4);
  machine.driver = static_cast<int>(draw("driver", 2023, 2024));
  machine.lanes = flip("several lanes") ? static_cast<int>(draw("lanes", 1, 4)) : 1;
  machine.link.load_beat = machine.link.drain_beat = flip("slow link") ? 10 : 1;
  return machine;
}

inline ConvShape draw_conv(Index channels, Index filters, Index groups) {
  const bool plain = flip("plain");
  const Index most = plain ? 1 : 3;
  ConvShape shape{.batch = draw("batch", 1, 4),
                  .channels = groups * channels,
                  .filters = groups * filters,
                  .kernel = {draw("filter height", 1, 5), draw("filter width", 1, 5)},
                  .stride = {draw("stride height", 1, most), draw("stride width", 1, most + 1)},
                  .pad = flip("padded") ? Size2{draw("pad height", 0, 3), draw("pad width", 0, 3)} : Size2{0, 0},
                  .dilation = {draw("dilation height", 1, most), draw("dilation width", 1, most)},
                  .groups = groups,
                  .bias = flip("bias"),
                  .relu = flip("relu")};
  if (flip("uneven"))
    shape.extra_pad = {draw("extra height", -shape.pad.height, 2), draw("extra width", -shape.pad.width, 2)};
  shape.image = {
      std::max<Index>(shape.reach().height - shape.pad.height - shape.pad_after().height, 1) +
          draw("more height", 0, 12),
      std::max<Index>(shape.reach().width - shape.pad.width - shape.pad_after().width, 1) + draw("more width", 0, 20)};
  return shape;
}

inline PoolShape draw_pool() {
  PoolShape shape{.kind = flip("mean") ? PoolShape::Kind::kAverage : PoolShape::Kind::kMax,
                  .planes = draw("planes", 1, 40),
                  .window = {draw("window height", 1, 7), draw("window width", 1, 7)},
                  .stride = {draw("stride height", 1, 3), draw("stride width", 1, 3)},
                  .ceil = flip("ceil")};
  if (flip("padded"))
    shape.pad = {draw("pad height", 0, shape.window.height / 2), draw("pad width", 0, shape.window.width / 2)};
  if (flip("uneven")) {
    shape.extra_pad = {draw("bottom", 0, shape.window.height - 1) - shape.pad.height,
                       draw("right", 0, shape.window.width - 1) - shape.pad.width};
  }
  shape.image = {shape.window.height + draw("more height", 0, 12), shape.window.width + draw("more width", 0, 20)};
  return shape;
}

/// Seeded random operands. The output starts as NaNs, so that an element left unwritten shows.
struct Data {
  template <class Shape>
  explicit Data(const Shape& shape)
      : first{random_tensor({tensor_sizes(shape).first}, 1).data},
        second{random_tensor({tensor_sizes(shape).second}, 2).data},
        bias{random_tensor({tensor_sizes(shape).bias}, 3).data},
        output(tensor_sizes(shape).output, NAN) {}

  Operands operands() { return {first, second, bias, output}; }

  std::vector<float> first, second, bias, output;
};

inline std::vector<double> expected(const ConvShape& shape, Data data) {
  std::vector<double> values = reference(shape, data.operands());
  for (double& value : values) value = shape.relu ? std::max(value, 0.0) : value;
  return values;
}

inline std::vector<double> expected(const MatmulShape& shape, Data data) {
  for (std::vector<float>* matrix : {&data.first, &data.second}) {
    for (float& value : *matrix) value = !shape.binary ? value : value < 0 ? -1.0F : 1.0F;
  }
  std::vector<double> values = reference(shape, data.operands());
  for (double& value : values) value = shape.relu ? std::max(value, 0.0) : value;
  return values;
}

inline double pool_window(const PoolShape& shape, std::span<const float> plane, Index top, Index left) {
  double most = -INFINITY;
  double sum = 0;
  for (Index y = std::max<Index>(top, 0); y < std::min(top + shape.window.height, shape.image.height); ++y) {
    for (Index x = std::max<Index>(left, 0); x < std::min(left + shape.window.width, shape.image.width); ++x) {
      most = std::max<double>(most, plane[y * shape.image.width + x]);
      sum += plane[y * shape.image.width + x];
    }
  }
  return shape.kind == PoolShape::Kind::kMax ? most : sum / static_cast<double>(shape.window.area());
}

inline std::vector<double> expected(const PoolShape& shape, const Data& data) {
  std::vector<double> values;
  const Size2 output = shape.output();
  values.reserve(shape.planes * output.area());
  for (Index at = 0; at < shape.planes * output.area(); ++at) {
    values.push_back(pool_window(shape, std::span{data.first}.subspan(at / output.area() * shape.image.area()),
                                 at % output.area() / output.width * shape.stride.height - shape.pad.height,
                                 at % output.width * shape.stride.width - shape.pad.width));
  }
  return values;
}

inline std::vector<double> expected(const ElementwiseShape& shape, const Data& data) {
  std::vector<double> values{data.first.begin(), data.first.end()};
  for (Index at = 0; at < shape.size; ++at) {
    if (shape.kind == ElementwiseShape::Kind::kAdd) values[at] += data.second[at];
    if (shape.rectifies()) values[at] = std::clamp<double>(values[at], 0, shape.ceiling);
  }
  return values;
}

inline double cycles(const Plan& plan, const Machine& machine) {
  return static_cast<double>(run(plan, machine, {}, {.values = false}).counters.total());
}

/// Runs a plan, and returns what is wrong with it, if anything. The operands are below 1, so the error is absolute.
template <class Shape>
std::string fault(const Plan& plan, const Shape& shape, const Machine& machine, const RunOptions& options = {}) {
  Data data{shape};
  const Outcome outcome = run(plan, machine, data.operands(), options);
  const std::string where = fmt::format("\n{}\n{}", plan.describe(), fmt::join(plan.outline().details, "\n"));
  if (!outcome.hazards.entries().empty()) return outcome.hazards.entries().front().describe() + where;
  const std::vector<double> wanted = expected(shape, data);
  double largest = 1;
  for (const double value : wanted) largest = std::max(largest, std::abs(value));
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (!(std::abs(data.output[at] - wanted[at]) <= 2e-5 * largest))
      return fmt::format("output {} is {}, not {}{}", at, data.output[at], wanted[at], where);
  }
  return "";
}

}  // namespace catena::test::planned

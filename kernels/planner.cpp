#include "kernels/planner.hpp"

#include <limits>

#include "kernels/classic.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/prediction.hpp"
#include "kernels/search.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

using Operation = Problem::Operation;
using Plans = std::vector<std::unique_ptr<Plan>>;

/// The count is added to 2^23, and a float holds every integer up to twice that.
constexpr Index kMostSigns = Index{1} << 23;
/// Enough launches to tell the finalists apart.
constexpr Index kRankingSamples = 48;
constexpr Index kBitsPerRegister = 64;

void add_tilings(Plans& plans, Problem problem, const Machine& machine) {
  ConvShape& shape = problem.shape;
  if (problem.channelwise()) shape.groups = 1;
  // Where each output reads only its own pixel, the image is one long line.
  if (shape.kernel == Size2{} && shape.stride == Size2{} && shape.padded() == shape.image)
    problem.output = shape.image = {1, shape.image.area()};
  for (const Tiling& tiling : search_tilings(problem, machine))
    plans.push_back(tiled_plan({problem, tiling, machine}, machine));
}

template <class Shape>
void add_classic(Plans& plans, const Shape& shape, const Machine& machine) {
  try {
    plans.push_back(classic_plan(shape, machine));
  } catch (const Error&) {
    // The shape is valid, so the classic mapping does not cover it or does not fit the machine.
    return;
  }
}

Plans candidates(const ConvShape& shape, const Machine& machine) {
  Plans plans;
  add_tilings(plans, {Operation::kProduct, shape, shape.output(), tensor_sizes(shape)}, machine);
  if (shape.groups == shape.channels && shape.groups == shape.filters)
    add_tilings(plans, {Operation::kChannelSum, shape, shape.output(), tensor_sizes(shape)}, machine);
  add_classic(plans, shape, machine);
  return plans;
}

Plans candidates(const MatmulShape& shape, const Machine& machine) {
  if (shape.binary && shape.depth > kMostSigns) {
    fail("a binary product of {} signs is not exact in float32; the limit is {}", grouped(shape.depth),
         grouped(kMostSigns));
  }
  const ConvShape conv{.channels = shape.binary ? divide_up(shape.depth, kSignsPerWord) : shape.depth,
                       .image = {1, shape.columns},
                       .filters = shape.rows,
                       .bias = shape.bias,
                       .relu = shape.relu};
  Plans plans;
  add_tilings(plans,
              {shape.binary ? Operation::kBinary : Operation::kProduct, conv, conv.image, tensor_sizes(shape), true,
               shape.binary ? shape.depth : 0, shape.binary || shape.weights},
              machine);
  add_classic(plans, shape, machine);
  return plans;
}

Plans candidates(const PoolShape& shape, const Machine& machine) {
  const Operation operation = shape.kind == PoolShape::Kind::kMax ? Operation::kChannelMax : Operation::kChannelSum;
  Plans plans;
  add_tilings(plans, {operation, shape.as_conv(), shape.output(), tensor_sizes(shape)}, machine);
  return plans;
}

Plans candidates(const ElementwiseShape& shape, const Machine& machine) { return elementwise_plans(shape, machine); }

std::unique_ptr<Plan> cheapest(Plans plans, const Machine& machine) {
  std::unique_ptr<Plan> best;
  double fewest = std::numeric_limits<double>::infinity();
  for (std::unique_ptr<Plan>& plan : plans) {
    const double cycles = predict(*plan, machine, kRankingSamples).total;
    if (cycles >= fewest) continue;
    fewest = cycles;
    best = std::move(plan);
  }
  if (!best) {
    fail("no mapping of this kernel fits {} units with {} KiB of local memory\n  16 units and 32 KiB hold any kernel",
         machine.units, machine.lmm_kib);
  }
  return best;
}

/// What a kernel must do: operations in units of one float multiply-add's share of an ALU, and floats to move.
struct Demand {
  double operations;
  Index loaded;
  Index drained;
};

/// A stride longer than the window skips input.
Index input_read(const ConvShape& shape, Size2 output) {
  return shape.batch * shape.channels * std::min(shape.image.height, output.height * shape.kernel.height) *
         std::min(shape.image.width, output.width * shape.kernel.width);
}

Demand demand(const ConvShape& shape) {
  const TensorSizes sizes = tensor_sizes(shape);
  return {static_cast<double>(shape.macs()), input_read(shape, shape.output()) + sizes.second + sizes.bias,
          sizes.output};
}

Demand demand(const MatmulShape& shape) {
  const TensorSizes sizes = tensor_sizes(shape);
  const Index per_word = shape.binary ? kBitsPerRegister / 2 : 1;
  return {static_cast<double>(shape.macs()) / static_cast<double>(per_word),
          divide_up(sizes.first + sizes.second, per_word) + sizes.bias, sizes.output};
}

Demand demand(const PoolShape& shape) {
  const Index outputs = tensor_sizes(shape).output;
  return {static_cast<double>(outputs) * static_cast<double>(shape.window.area()),
          input_read(shape.as_conv(), shape.output()), outputs};
}

Demand demand(const ElementwiseShape& shape) {
  const TensorSizes sizes = tensor_sizes(shape);
  return {static_cast<double>(shape.size), sizes.first + sizes.second, sizes.output};
}

}  // namespace

Planner::Planner(Machine machine) : machine_{std::move(machine)} { validate(machine_); }

std::shared_ptr<const Plan> Planner::plan(const Kernel& kernel) {
  const std::lock_guard lock{mutex_};
  for (const auto& [known, plan] : plans_) {
    if (known == kernel) return plan;
  }
  std::visit([](const auto& shape) { validate(shape); }, kernel);
  std::shared_ptr<const Plan> plan =
      cheapest(std::visit([&](const auto& shape) { return candidates(shape, machine_); }, kernel), machine_);
  return plans_.emplace_back(kernel, std::move(plan)).second;
}

Roofline roofline(const Kernel& kernel, const Machine& machine) {
  const auto [operations, loaded, drained] = std::visit([](const auto& shape) { return demand(shape); }, kernel);
  const auto crossing = [&](Transfer::Direction direction, Index floats) {
    return transfer_cycles(machine, 1, {direction, 0, {0, static_cast<Address>(floats * kFloatBytes)}}) / machine.lanes;
  };
  return {operations / machine.peak_macs(),
          crossing(Transfer::Direction::kLoad, loaded) + crossing(Transfer::Direction::kDrain, drained)};
}

}  // namespace catena

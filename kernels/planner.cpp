#include "kernels/planner.hpp"

#include <limits>

#include "kernels/classic.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/estimate.hpp"
#include "kernels/matrix_vector.hpp"
#include "kernels/prediction.hpp"
#include "kernels/reshaping.hpp"
#include "kernels/search.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

using Operation = Problem::Operation;

/// The count is added to 2^23, and a float holds every integer up to twice that.
constexpr Index kMostSigns = Index{1} << 23;
/// Enough launches to tell the finalists apart.
constexpr Index kRankingSamples = 48;
constexpr Index kBitsPerRegister = 64;

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

/// The cheapest of the plans that it has been offered.
struct Choice {
  std::unique_ptr<Plan> plan;
  double cycles = kNoLimit;

  void offer(Choice other) {
    if (other.cycles < cycles) *this = std::move(other);
  }
  void offer(std::unique_ptr<Plan> other, const Machine& machine) {
    const double total = predict(*other, machine, kRankingSamples).total;
    offer({std::move(other), total});
  }
  void append(Choice stage) {
    cycles += stage.cycles;
    if (plan && stage.plan) plan->append(std::move(stage.plan));
  }
};

Choice cheapest(std::vector<std::unique_ptr<Plan>> plans, const Machine& machine) {
  Choice best;
  for (std::unique_ptr<Plan>& plan : plans) best.offer(std::move(plan), machine);
  return best;
}

Choice best_tiling(const Problem& problem, const Machine& machine, double limit) {
  const Problem joined = with_longest_lines(problem);
  Choice best;
  for (const Tiling& tiling : search_tilings(joined, machine, limit))
    best.offer(tiled_plan({joined, tiling, machine}, machine), machine);
  return best;
}

/// The host pads the input, or else the array computes the borders twice.
Choice best_padding(Problem problem, const Machine& machine, double limit) {
  if (problem.channelwise()) problem.shape.groups = 1;
  Choice best = best_tiling(problem, machine, limit);
  const std::vector<Problem> borders = borders_of(problem);
  if (!best.plan || borders.empty()) return best;
  double least = 0;
  for (const Problem& border : borders) {
    least += Estimator{machine}.start_cycles() +
             best.cycles * static_cast<double>(border.outputs()) / static_cast<double>(problem.outputs());
  }
  if (least >= host_cycles(machine, best.plan->host_work())) return best;
  problem.skips_padding = true;
  Choice mended = best_tiling(problem, machine, best.cycles - least / 2);
  for (const Problem& border : borders) {
    if (mended.cycles < best.cycles) mended.append(best_tiling(border, machine, best.cycles - mended.cycles));
  }
  best.offer(std::move(mended));
  return best;
}

/// A sum of several passes is complete only in its store cell. So either the host applies ReLU, or a stage of its own.
Choice best_relu(Problem problem, const Machine& machine, double limit = kNoLimit) {
  if (!problem.shape.relu || problem.terms() < machine.units / 2) return best_padding(problem, machine, limit);
  Choice relu = cheapest(relu_stages(problem.tensors, machine), machine);
  const HostWork work = packing_work(Packing::Kind::kUnpackRelu, problem.outputs(), problem.outputs());
  const bool may_win = relu.cycles < host_cycles(machine, work);
  const bool must_win =
      relu.cycles < host_cycles(machine, {.operations = work.operations}) && problem.terms() > machine.units;
  Choice best = must_win ? Choice{} : best_padding(problem, machine, limit);
  if (!may_win) return best;
  problem.shape.relu = false;
  Choice staged = best_padding(problem, machine, limit);
  staged.append(std::move(relu));
  best.offer(std::move(staged));
  return best;
}

template <class Shape>
void offer_classic(Choice& best, const Shape& shape, const Machine& machine) {
  try {
    best.offer(classic_plan(shape, machine), machine);
  } catch (const Error&) {
    // The shape is valid, so the classic mapping does not cover it or does not fit the machine.
    return;
  }
}

Choice choose(const ConvShape& shape, const Machine& machine) {
  const bool depthwise = shape.groups == shape.channels && shape.groups == shape.filters;
  Choice best;
  if (depthwise) best = best_relu({Operation::kChannelSum, shape, shape.output(), tensor_sizes(shape)}, machine);
  best.offer(best_relu({Operation::kProduct, shape, shape.output(), tensor_sizes(shape)}, machine, best.cycles));
  // The classic mapping makes at most one multiply-add a unit and cycle.
  if (best.cycles > static_cast<double>(shape.macs()) / machine.units / machine.chips)
    offer_classic(best, shape, machine);
  return best;
}

Choice choose(const MatmulShape& shape, const Machine& machine) {
  if (shape.binary && shape.depth > kMostSigns) {
    fail("a binary product of {} signs is not exact in float32; the limit is {}", grouped(shape.depth),
         grouped(kMostSigns));
  }
  const ConvShape conv{.channels = shape.binary ? divide_up(shape.depth, kSignsPerWord) : shape.depth,
                       .image = {1, shape.columns},
                       .filters = shape.rows,
                       .bias = shape.bias,
                       .relu = shape.relu};
  Choice best = best_relu({shape.binary ? Operation::kBinary : Operation::kProduct, conv, conv.image,
                           tensor_sizes(shape), true, shape.binary ? shape.depth : 0, shape.binary || shape.weights},
                          machine);
  if (shape.columns == 1 && !shape.binary) best.offer(cheapest(matrix_vector_plans(shape, machine), machine));
  offer_classic(best, shape, machine);
  return best;
}

Choice choose(const PoolShape& shape, const Machine& machine) {
  const Operation operation = shape.kind == PoolShape::Kind::kMax ? Operation::kChannelMax : Operation::kChannelSum;
  return best_padding({operation, shape.as_conv(), shape.output(), tensor_sizes(shape)}, machine, kNoLimit);
}

Choice choose(const ElementwiseShape& shape, const Machine& machine) {
  return cheapest(elementwise_plans(shape, machine), machine);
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
  const std::scoped_lock lock{mutex_};
  for (const auto& [known, plan] : plans_) {
    if (known == kernel) return plan;
  }
  std::visit([](const auto& shape) { validate(shape); }, kernel);
  std::shared_ptr<const Plan> plan =
      std::visit([&](const auto& shape) { return choose(shape, machine_); }, kernel).plan;
  if (!plan) {
    fail("no mapping of this kernel fits {} units with {} KiB of local memory\n  16 units and 32 KiB hold any kernel",
         machine_.units, machine_.lmm_kib);
  }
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

#include "kernels/prediction.hpp"

#include <algorithm>

#include "kernels/sequencer.hpp"

namespace catena {
namespace {

/// A launch, and how many cost the same.
struct Sample {
  Index index = 0;
  Index weight = 1;
};

/// A loop's first step follows a jump and its last may be ragged. Those between are alike, unless some of their buffers
/// collide, so they are cut into `stretches` with one sample each.
std::vector<Sample> sample_loop(const Loop& loop, Index stretches) {
  const Index ends = std::min<Index>(loop.ragged ? 2 : stretches > 1 ? 1 : 0, loop.count - 1);
  const Index middle = loop.count - 1 - ends;
  stretches = std::min(stretches, middle);
  std::vector<Sample> samples{{}};
  for (Index stretch = 0; stretch < stretches; ++stretch) {
    const Index begin = middle * stretch / stretches;
    const Index steps = middle * (stretch + 1) / stretches - begin;
    samples.push_back({1 + begin + (steps / 2 + stretch) % steps, steps});
  }
  for (Index step = loop.count - ends; step < loop.count; ++step) samples.push_back({step});
  return samples;
}

Index most_stretches(const Plan& plan, Index budget) {
  const auto samples = [&](Index stretches) {
    Index count = 1;
    for (const Loop& loop : plan.outline().loops) count *= std::min(loop.count, stretches + (loop.ragged ? 3 : 2));
    return count;
  };
  Index stretches = 1;
  while (stretches < budget && samples(stretches + 1) <= budget) ++stretches;
  return stretches;
}

std::vector<Sample> sample_launches(const Plan& plan, Index budget) {
  const Index stretches = most_stretches(plan, budget);
  std::vector<Sample> samples{{}};
  for (const Loop& loop : plan.outline().loops) {
    const std::vector<Sample> steps = sample_loop(loop, stretches);
    std::vector<Sample> nested;
    for (const Sample& outer : samples) {
      for (const Sample& step : steps)
        nested.push_back({outer.index * loop.count + step.index, outer.weight * step.weight});
    }
    samples = std::move(nested);
  }
  return samples;
}

/// Costs launches out of order: a launch's transfers depend only on it and the one before.
class Rehearsal {
 public:
  Rehearsal(const Plan& plan, const Machine& machine, Portion share)
      : machine_{machine},
        chips_{plan.program().chips},
        sequencer_{plan, machine, addresses_of(plan), share},
        driver_{machine} {}

  [[nodiscard]] Index begin() const { return sequencer_.begin(); }
  [[nodiscard]] Index end() const { return sequencer_.end(); }

  const Script& launch(Index index) {
    if (index > begin() && last_ != index - 1) driver_.launch(sequencer_.at(index - 1).launch);
    last_ = index;
    script_.clear();
    const auto [launch, drain_first] = sequencer_.at(index);
    if (drain_first) add_drain(script_, machine_, chips_, aged(driver_.drain(), 1));
    add_launch(script_, machine_, launch, aged(driver_.launch(launch), index - begin()));
    return script_;
  }

  const Script& last_drain() {
    if (last_ != end() - 1) launch(end() - 1);
    script_.clear();
    add_drain(script_, machine_, chips_, aged(driver_.drain(), 0));
    return script_;
  }

 private:
  static Addresses addresses_of(const Plan& plan) {
    AddressSpace space;
    return place(plan, space);
  }

  const Schedule& aged(const Schedule& schedule, Index age) {
    schedule_ = schedule;
    schedule_.age = age;
    return schedule_;
  }

  const Machine& machine_;
  int chips_;
  Sequencer sequencer_;
  Driver driver_;
  Schedule schedule_;
  Script script_;
  Index last_ = -1;
};

Prediction predict_lane(const Plan& plan, const Machine& machine, const std::vector<Sample>& samples, int lane) {
  Rehearsal rehearsal{plan, machine, {lane, plan.outline().lanes}};
  Prediction prediction;
  prediction.add({{.cycles = host_cycles(machine, plan.host_work())}});
  prediction.add(rehearsal.launch(rehearsal.begin()));
  const auto own = [&](const Sample& sample) {
    return sample.index > rehearsal.begin() && sample.index < rehearsal.end();
  };
  // The lane's later launches cost the mean of the samples among them.
  std::vector<Sample> chosen;
  std::ranges::copy_if(samples, std::back_inserter(chosen), own);
  const Index later = rehearsal.end() - rehearsal.begin() - 1;
  if (chosen.empty() && later > 0) chosen.push_back({rehearsal.end() - 1});
  double weights = 0;
  for (const Sample& sample : chosen) weights += static_cast<double>(sample.weight);
  for (const Sample& sample : chosen)
    prediction.add(rehearsal.launch(sample.index),
                   static_cast<double>(sample.weight) * static_cast<double>(later) / weights);
  prediction.add(rehearsal.last_drain());
  return prediction;
}

Prediction predict_stage(const Plan& plan, const Machine& machine, Index samples) {
  const std::vector<Sample> chosen = sample_launches(plan, samples);
  Prediction slowest;
  for (int lane = 0; lane < plan.outline().lanes; ++lane) {
    const Prediction prediction = predict_lane(plan, machine, chosen, lane);
    if (prediction.total > slowest.total) slowest = prediction;
  }
  return slowest;
}

}  // namespace

void Prediction::add(const Script& script, double times) {
  double now = 0;
  double array_done = 0;
  for (const Step& step : script) {
    switch (step.action) {
      case Step::Action::kWork:
        host += times * step.cycles;
        now += step.cycles;
        break;
      case Step::Action::kTransfer:
        transfer += times * step.cycles;
        now += step.cycles;
        break;
      case Step::Action::kStart:
        compute += times * step.cycles;
        array_done = now + step.cycles;
        break;
      case Step::Action::kAwait: now = std::max(now, array_done); break;
    }
  }
  total += times * now;
}

Prediction predict(const Plan& plan, const Machine& machine, Index samples) {
  Prediction sum;
  for (const Plan* stage : plan.stages()) {
    const Prediction one = predict_stage(*stage, machine, samples);
    sum = {sum.total + one.total, sum.compute + one.compute, sum.transfer + one.transfer, sum.host + one.host};
  }
  return sum;
}
}  // namespace catena

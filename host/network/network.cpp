#include "host/network/network.hpp"

#include <tbb/parallel_pipeline.h>

#include <bit>
#include <cmath>

#include "host/formats/input_file.hpp"
#include "host/network/scoring.hpp"
#include "kernels/threads.hpp"

namespace catena {
namespace {

/// The default batch is the largest power of two, up to kLargestBatch, whose largest tensor has at most this many
/// floats.
constexpr Index kBatchFloats = Index{1} << 23;
constexpr Index kLargestBatch = 256;

std::uint64_t whole_cycles(const Machine& machine, HostWork work) { return std::llround(host_cycles(machine, work)); }

}  // namespace

/// Reads batches in order, computes them on any thread, and sums them up in order.
class NetworkRun {
 public:
  NetworkRun(Network& network, const NetworkJob& job, const ComparisonOptions& options)
      : network_{network},
        graph_{network.graph_},
        job_{job},
        setting_{graph_, network.machine_, Buffers{graph_}, options.run, job.seed},
        result_{network.machine_, options.backend, options.tolerance} {
    const Index group = network.group();
    result_.images = network.images(job);
    samples_ = divide_up(result_.images, group);
    std::ignore = network.output_shape(job);
    const Index largest = std::ranges::max(setting_.buffers.floats);
    const auto fitting =
        static_cast<Index>(std::bit_floor<std::uint64_t>(std::clamp<Index>(kBatchFloats / largest, 1, kLargestBatch)));
    batch_ = std::min(job.batch > 0 ? divide_up(job.batch, group) : fitting, samples_);
    result_.batch = batch_ * group;
    count_elements(Dimensions{batch_, largest}, "a batch's largest tensor");
    if (network.keeps_group())
      scoring_.emplace(graph_[graph_.output()].shape, group, job.labels, job.feed);
    else if (job.labels != nullptr)
      fail("the model's output, {}, is not one list for each image", describe(graph_[graph_.output()].shape));
    open_backends(options);
    plan();
  }

  NetworkResult finish() {
    const Index batches = divide_up(samples_, batch_);
    if (job_.recording != nullptr) {
      if (std::cmp_greater_equal(job_.recording->batch(), batches))
        fail("--trace-batch {}: the batches are numbered 0 to {}", job_.recording->batch(), batches - 1);
      job_.recording->start(Journal::Kind::kNetwork, result_.machine);
    }
    // Whole batches share out better than the parts of a layer, once there are enough of them.
    const int threads = std::min(setting_.run.threads, available_threads());
    const int workers = batches >= 2 * threads ? threads : 1;
    if (workers > 1) setting_.run.threads = 1;
    std::vector<Batch> rooms;
    rooms.reserve(workers);
    for (int worker = 0; worker < workers; ++worker) rooms.emplace_back(setting_, batch_);
    busy_.resize(workers);
    const auto room = [&](Index number) -> Batch& { return rooms[number % workers]; };
    const auto read = [&](Index number) { return begin(number, room(number)), number; };
    const auto compute = [&](Index number) { return work(number, room(number)), number; };
    const auto sum = [&](Index number) { end(number, room(number)); };
    if (workers == 1) {
      for (Index number = 0; number < batches; ++number) sum(compute(read(number)));
    } else {
      Index next = 0;
      const auto source = [&](tbb::flow_control& flow) { return next < batches ? read(next++) : (flow.stop(), next); };
      on_threads(workers, [&] {
        tbb::parallel_pipeline(workers, tbb::make_filter<void, Index>(tbb::filter_mode::serial_in_order, source) &
                                            tbb::make_filter<Index, Index>(tbb::filter_mode::parallel, compute) &
                                            tbb::make_filter<Index, void>(tbb::filter_mode::serial_in_order, sum));
      });
      result_.threads *= workers;
    }
    if (result_.simulated()) result_.participants["cgra"].seconds = std::ranges::max(busy_);
    if (scoring_ && setting_.run.values) scoring_->report(result_);
    return std::move(result_);
  }

 private:
  void open_backends(const ComparisonOptions& options) {
    std::vector<std::string> names{options.backend};
    if (options.run.values) names.insert(names.end(), options.checks.begin(), options.checks.end());
    for (const std::string& name : names) {
      if (result_.participants.contains(name)) continue;
      Participant& participant = result_.participants[name];
      try {
        const auto& backend = setting_.backends.emplace_back(name, open_backend(name)).second;
        if (backend) participant.device = backend->device();
      } catch (const Error& error) {
        if (name == options.backend) throw;
        participant.unavailable = error.what();
      }
    }
  }

  void plan() {
    result_.planning_seconds = seconds_of([&] {
      for (const Index samples : {batch_, samples_ % batch_}) {
        if (samples > 0 && result_.simulated()) deployments_[samples] = &network_.deploy(samples, setting_.run.values);
      }
    });
    for (NodeId id = 0; id < graph_.nodes().size(); ++id) {
      const Node& node = graph_[id];
      if (!does_work(node)) continue;
      LayerResult& layer = result_.layers.emplace_back(LayerResult{node.name, name_of(node.operation), node.shape});
      layer.cost.macs = graph_.macs(id) * samples_;
      if (result_.simulated()) {
        const PlacedLayer& placed = deployments_.at(batch_)->at(id);
        layer.kernel = placed.kernel;
        layer.plan = placed.plan;
      }
      for (const auto& entry : deployments_) {
        if (const auto& plan = (*entry.second)[id].plan)
          layer.cost.setup_cycles += whole_cycles(result_.machine, plan->setup_work());
      }
    }
  }

  [[nodiscard]] Index images_in(Index number) const {
    return std::min(result_.batch, result_.images - number * result_.batch);
  }

  void begin(Index number, Batch& batch) const {
    batch.samples = std::min(batch_, samples_ - number * batch_);
    if (job_.feed == nullptr || !setting_.run.values) return;
    // A model that fixes its batch size gets zeros for the images that the last batch lacks.
    const std::span<float> input = batch.values(graph_.inputs()[0]);
    const std::size_t filled = input.size() / (batch.samples * network_.group()) * images_in(number);
    job_.feed->read(input.first(filled));
    std::ranges::fill(input.subspan(filled), 0.0F);
  }

  void work(Index number, Batch& batch) const {
    const bool recorded = job_.recording != nullptr && std::cmp_equal(job_.recording->batch(), number);
    batch.run(result_.simulated() ? deployments_.at(batch.samples) : nullptr, job_.feed != nullptr,
              recorded ? job_.recording : nullptr);
  }

  void end(Index number, const Batch& batch) {
    for (std::size_t index = 0; index < batch.layers.size(); ++index) {
      LayerResult& layer = result_.layers[index];
      layer.cost += batch.layers[index].cost;
      for (const auto& [name, share] : batch.layers[index].contributions) {
        Contribution& sum = layer.contributions[name];
        sum.seconds += share.seconds;
        if (share.difference) (sum.difference ? *sum.difference : sum.difference.emplace()).add(*share.difference);
        (name == "cgra" ? busy_[number % busy_.size()] : result_.participants[name].seconds) += share.seconds;
      }
    }
    if (!batch.gpu_failure.empty()) result_.participants["cudnn"].unavailable = batch.gpu_failure;
    result_.hazards.merge(batch.hazards);
    result_.threads = std::max(result_.threads, batch.threads);
    if (setting_.run.values) {
      std::span<const float> output = batch.values(graph_.output());
      if (network_.keeps_group())
        output = output.first(output.size() / (batch.samples * network_.group()) * images_in(number));
      if (scoring_) scoring_->add(output);
      if (job_.output) job_.output(output);
    }
    if (job_.progress) job_.progress(number * result_.batch + images_in(number), result_.images);
  }

  Network& network_;
  const Graph& graph_;
  const NetworkJob& job_;
  Setting setting_;
  NetworkResult result_;
  Index samples_ = 0;
  Index batch_ = 0;                                 ///< in samples
  std::map<Index, const Deployment*> deployments_;  ///< by samples
  std::optional<Scoring> scoring_;
  std::vector<double> busy_;  ///< each worker's seconds of simulation
};

Network::Network(Graph graph, Machine machine)
    : graph_{std::move(graph)}, machine_{std::move(machine)}, planner_{machine_} {
  if (graph_.inputs().empty() || graph_[graph_.output()].as<op::Constant>() != nullptr)
    fail("the model's output does not depend on its input");
}

Index Network::group() const {
  const std::vector<NodeId> inputs = graph_.inputs();
  const Dimensions& shape = graph_[inputs[0]].shape;
  return inputs.size() > 1 || shape.empty() ? 1 : shape[0];
}

bool Network::keeps_group() const {
  const Dimensions& shape = graph_[graph_.output()].shape;
  return group() == 1 || (!shape.empty() && shape[0] == group());
}

Index Network::images(const NetworkJob& job) const {
  return job.feed != nullptr ? job.feed->count() : divide_up(std::max<Index>(job.batch, 1), group()) * group();
}

Dimensions Network::output_shape(const NetworkJob& job) const {
  const Index images = this->images(job);
  Dimensions shape = graph_[graph_.output()].shape;
  if (images == group()) return shape;
  if (!keeps_group() && images % group() != 0)
    fail("the model takes {} images at once and does not keep them apart, so it cannot run {}", group(), images);
  if (!shape.empty() && shape[0] == group()) {
    shape[0] = images;
  } else {
    shape.insert(shape.begin(), images / group());
  }
  return shape;
}

const Deployment& Network::deploy(Index samples, bool values) {
  if (const auto known = deployments_.find({samples, values}); known != deployments_.end()) return known->second;
  Deployment layers(graph_.nodes().size());
  for (NodeId id = 0; id < layers.size(); ++id) {
    if (!does_work(graph_[id])) continue;
    PlacedLayer& layer = layers[id];
    const std::optional<Kernel> kernel = array_kernel(graph_, id, samples);
    if (!kernel) {
      layer.fixed.counters.cycles[static_cast<std::size_t>(Phase::kHost)] =
          whole_cycles(machine_, host_work(graph_, id, samples));
      continue;
    }
    layer.plan = about(fmt::format("layer '{}'", graph_[id].name), [&] { return planner_.plan(*kernel); });
    if (const Operands own = weights_of(graph_[id]); values && !own.second.empty())
      layer.weights = pack_weights(*layer.plan, own);
    const Roofline bounds = roofline(layer.kernel = *kernel, machine_);
    layer.fixed.roofline_cycles = bounds.cycles();
    if (graph_.macs(id) > 0) layer.fixed.peak_cycles = bounds.compute;
  }
  return deployments_[{samples, values}] = std::move(layers);
}

NetworkResult Network::run(const NetworkJob& job, const ComparisonOptions& options) {
  return NetworkRun{*this, job, options}.finish();
}

}  // namespace catena

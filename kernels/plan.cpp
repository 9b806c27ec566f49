#include "kernels/plan.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "kernels/sequencer.hpp"

namespace catena {
namespace {

/// A plan's tensors where the array can reach them, with the copies that the host had to pack.
class Staging {
 public:
  /// Without `operands` it only chooses addresses.
  Staging(const Plan& plan, const Operands* operands) : plan_{plan} {
    if (operands != nullptr) {
      const PerBuffer<Index>& floats = plan.outline().floats;
      validate(
          TensorSizes{floats[Buffer::kFirst], floats[Buffer::kSecond], floats[Buffer::kBias], floats[Buffer::kOutput]},
          *operands);
      contents_ = {{operands->first, operands->second, operands->bias, operands->output}};
      writable_[Buffer::kOutput] = operands->output;
      for (const Packing& packing : plan.outline().packings) allocate(packing.packed);
      copy_all(false);
    }
    PerBuffer<std::span<float>> results;
    for (const Buffer buffer : {Buffer::kOutput, Buffer::kPackedOutput}) results[buffer] = writable_[buffer];
    addresses = place(plan, space, contents_, results);
  }

  void unpack() const { copy_all(true); }

  AddressSpace space;
  Addresses addresses;

 private:
  void allocate(Buffer buffer) {
    if (!writable_[buffer].empty()) return;
    copies_[buffer].resize(plan_.outline().floats[buffer]);
    contents_[buffer] = writable_[buffer] = copies_[buffer];
  }

  void copy_all(bool unpack) const {
    for (const Packing& packing : plan_.outline().packings) {
      if (packing.unpacks() != unpack) continue;
      copy(packing, contents_[unpack ? packing.packed : packing.tensor].data(),
           writable_[unpack ? packing.tensor : packing.packed].data());
    }
  }

  const Plan& plan_;
  PerBuffer<std::vector<float>> copies_;
  PerBuffer<std::span<const float>> contents_;
  PerBuffer<std::span<float>> writable_;
};

void launch_share(const Plan& plan, Portion share, const Addresses& addresses, Device& device) {
  Sequencer sequencer{plan, device.machine(), addresses, share};
  for (Index index = sequencer.begin(); index < sequencer.end(); ++index) {
    const auto [launch, drain_first] = sequencer.at(index);
    if (drain_first) device.drain();
    device.launch(launch);
  }
  device.drain();
  device.finish();
}

/// Lanes run side by side.
void add_lane(Counters& all, const Counters& lane) {
  const Counters slowest = lane.total() > all.total() ? lane : all;
  all += lane;
  all.cycles = slowest.cycles;
  all.array_busy = slowest.array_busy;
  all.dma_busy = slowest.dma_busy;
}

}  // namespace

void Plan::set_tensors(const TensorSizes& sizes) {
  outline_.floats = {{sizes.first, sizes.second, sizes.bias, sizes.output}};
}

void Plan::add(Packing packing) {
  outline_.floats[packing.packed] = packing.packed_floats();
  outline_.packings.push_back(std::move(packing));
}

Index Plan::steps(std::size_t loops) const {
  Index count = 1;
  for (const Loop& loop : std::span{outline_.loops}.first(loops)) count *= loop.count;
  return count;
}

HostWork Plan::work(bool once) const {
  HostWork sum;
  for (const Packing& packing : outline_.packings) {
    if (packing.once != once) continue;
    const HostWork work = packing_work(packing.kind, outline_.floats[packing.tensor], packing.packed_floats());
    sum = {sum.bytes + work.bytes, sum.operations + work.operations};
  }
  return sum;
}

Addresses place(const Plan& plan, AddressSpace& space, const PerBuffer<std::span<const float>>& contents,
                const PerBuffer<std::span<float>>& results) {
  Addresses addresses;
  for (const Buffer buffer : kBuffers) {
    const Index floats = plan.outline().floats[buffer];
    if (floats == 0) continue;
    if (!results[buffer].empty()) {
      addresses[buffer] = space.map_output(std::as_writable_bytes(results[buffer]));
    } else if (!contents[buffer].empty()) {
      addresses[buffer] = space.map_input(std::as_bytes(contents[buffer]));
    } else {
      addresses[buffer] = space.reserve(floats * kFloatBytes);
    }
    space.reserve(plan.outline().overrun * kFloatBytes);
  }
  return addresses;
}

Outcome run(const Plan& plan, const Machine& machine, const Operands& operands, const RunOptions& options) {
  Staging staging{plan, options.values ? &operands : nullptr};
  const auto workers =
      static_cast<int>(options.values && options.trace == nullptr ? std::min<Index>(options.threads, plan.parts()) : 1);
  Outcome outcome{.setup_cycles = static_cast<std::uint64_t>(std::llround(host_cycles(machine, plan.setup_work()))),
                  .threads = options.values ? workers : 0};

  // Each lane's device sees its launches in order, and keeps the time. With several threads, others compute the values.
  const auto keep_time = [&] {
    for (int lane = 0; lane < plan.outline().lanes; ++lane) {
      Device device{machine,
                    staging.space,
                    {.values = options.values && workers <= 1,
                     .engine = options.engine,
                     .trace = lane == 0 ? options.trace : nullptr}};
      device.work(plan.host_work());
      launch_share(plan, {lane, plan.outline().lanes}, staging.addresses, device);
      add_lane(outcome.counters, device.counters());
      outcome.hazards.merge(device.hazards());
    }
  };
  if (workers <= 1) {
    keep_time();
  } else {
    std::vector<HazardLog> logs(workers);
    tbb::task_arena{std::min(workers, tbb::this_task_arena::max_concurrency())}.execute([&] {
      tbb::parallel_for(0, workers + 1, [&](int worker) {
        if (worker == workers) return keep_time();
        Device own{machine, staging.space, {.timing = false, .engine = options.engine}};
        launch_share(plan, {worker, workers}, staging.addresses, own);
        logs[worker] = own.hazards();
      });
    });
    for (const HazardLog& log : logs) outcome.hazards.merge(log);
  }
  if (options.values) staging.unpack();
  return outcome;
}

}  // namespace catena

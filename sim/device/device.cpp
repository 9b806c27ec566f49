#include "sim/device/device.hpp"

#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {

Device::Device(Machine machine, HostMemory& host, DeviceOptions options)
    : machine_{(validate(machine), std::move(machine))},
      options_{options},
      driver_{machine_},
      timeline_{machine_, options.timing ? options.trace : nullptr, *options.platform} {
  if (options.values) array_.emplace(machine_, host, options.engine, options.engines, log_);
}

std::optional<Watch> Device::launch(const Launch& launch, std::optional<Watch> watch) {
  const Program& program = launch.program();
  if (program.units != machine_.units) {
    fail("{}: the program is laid out for {} units, but {} has {}", program.name, program.units, machine_.name,
         machine_.units);
  }
  if (program.chips > machine_.chips) {
    fail("{}: the program runs on {} chips, but the machine has {}\n  use --set chips={}", program.name, program.chips,
         machine_.chips, program.chips);
  }
  if (launch.iterations() == 0) {
    log_.report(HazardKind::kZeroIterations, {program.source, {0, launch.inner() == 0 ? 0 : 1}}, [] {
      return "a loop count is 0, which makes the counter wrap and the array run 2^32 iterations\n  skip the launch "
             "when there is nothing to do";
    });
    return {};
  }
  const Schedule& schedule = driver_.launch(launch);
  if (options_.timing) {
    const Tracer::Interest interest = options_.trace == nullptr
                                          ? Tracer::Interest{}
                                          : options_.trace->announce({launch, driver_.current(), launches_});
    timeline_.launch(launch, schedule, interest.spans || interest.operations);
    if (interest.operations) watch = {launches_, timeline_.last_start()};
  }
  if (array_) {
    array_->launch(launch, driver_, schedule,
                   watch ? Array::Tracing{options_.trace, watch->launch, watch->start} : Array::Tracing{});
  }
  ++launches_;
  return watch;
}

void Device::drain() {
  const Schedule& schedule = driver_.drain();
  if (options_.timing) timeline_.drain(schedule);
  if (array_) array_->drain(driver_, schedule);
}

void Device::work(HostWork work) {
  if (options_.timing) timeline_.work(work);
}

void Device::finish() {
  if (array_) array_->finish();
}

}  // namespace catena

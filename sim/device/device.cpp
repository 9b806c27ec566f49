#include "sim/device/device.hpp"

#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {

Device::Device(Machine machine, HostMemory& host, DeviceOptions options)
    : machine_{(validate(machine), std::move(machine))}, options_{options}, driver_{machine_}, timeline_{machine_} {
  if (options.values) array_.emplace(machine_, host, options.engine, log_);
}

void Device::launch(const Launch& launch) {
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
    return log_.report(HazardKind::kZeroIterations, {program.source, {0, launch.inner() == 0 ? 0 : 1}}, [] {
      return "a loop count is 0, which makes the counter wrap and the array run 2^32 iterations\n  skip the launch "
             "when there is nothing to do";
    });
  }
  const Schedule& schedule = driver_.launch(launch);
  if (options_.timing) timeline_.launch(launch, schedule);
  if (array_) {
    const bool traced = options_.trace != nullptr && options_.trace->window().launches.contains(launches_);
    array_->launch(launch, driver_, schedule,
                   traced ? Array::Tracing{options_.trace, launches_, options_.timing ? timeline_.last_start() : 0}
                          : Array::Tracing{});
  }
  ++launches_;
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

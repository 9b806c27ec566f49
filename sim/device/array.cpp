#include "sim/device/array.hpp"

#include "sim/checks/range_checks.hpp"
#include "sim/engine/vector_engine.hpp"
#include "sim/trace/rehearsal.hpp"

namespace catena {

Array::Array(const Machine& machine, HostMemory& host, EngineKind engine, EnginePool* pool, HazardLog& log)
    : machine_{machine},
      kind_{engine},
      pool_{pool},
      log_{log},
      memory_{machine, host},
      results_{memory_, log},
      chip_run_{memory_, results_, log} {}

Engine& Array::engine_for(const ProgramPtr& program) {
  std::shared_ptr<Engine>& engine = engines_[program];
  if (engine) return *engine;
  if (kind_ == EngineKind::kStep) {
    engine = std::make_shared<StepEngine>(*program);
  } else {
    engine = pool_ != nullptr ? pool_->lend(*program) : make_vector_engine(*program);
  }
  return *engine;
}

void Array::transfer(const Program& program, const Descriptors& descriptors, const std::vector<Transfer>& list,
                     bool running) {
  for (const Transfer& transfer : list) {
    const std::vector<Share>& shares = memory_.snoop(program, descriptors, transfer, running);
    if (transfer.direction == Transfer::Direction::kDrain) {
      results_.before_write_back(program, shares, running);
      memory_.write_back(program, shares);
      continue;
    }
    results_.before_load(program, shares);
    memory_.load(program, shares);
    for (const Share& share : shares) {
      if (share.addresses == descriptors.at(share.area, share.chip).range)
        fetched_[share.area * program.chips + share.chip] = 1;
    }
  }
}

void Array::launch(const Launch& launch, const Driver& driver, const Schedule& schedule, const Tracing& tracing) {
  const Program& program = launch.program();
  Engine& engine = engine_for(launch.program_ptr());
  if (schedule.age == 0) results_.abandon(HazardKind::kLostResults);
  check_ranges(machine_, launch, driver.current(), log_);
  fetched_.assign(program.areas.size() * program.chips, 0);

  transfer(program, driver.previous(), schedule.drains, false);
  if (schedule.shift) memory_.rotate(program.mapdist);
  transfer(program, driver.current(), schedule.loads, false);
  for (int chip = 0; chip < program.chips; ++chip) {
    if (tracing.trace != nullptr) {
      rehearse(*tracing.trace, {launch, driver.current(), tracing.launch}, chip, tracing.start, memory_,
               chip_run_.generator);
    }
    chip_run_.run(engine, engine, launch, chip, driver.current(), fetched_);
  }
  // These run beside the array. Unless buffers collide, which is checked, their order does not matter.
  transfer(program, driver.current(), schedule.overlapped, true);
  results_.end_launch();
}

void Array::drain(const Driver& driver, const Schedule& schedule) {
  if (driver.program()) transfer(*driver.program(), driver.current(), schedule.drains, false);
}

}  // namespace catena

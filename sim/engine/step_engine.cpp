#include "sim/engine/step_engine.hpp"

#include <algorithm>

namespace catena {

StepEngine::StepEngine(const Program& program)
    : program_{program},
      footprint_{.covered = std::vector<bool>(program.areas.size())},
      values_(program.values.size()),
      bases_(program.statements.size()),
      addresses_(program.statements.size()) {}

const Footprint& StepEngine::bind(const Launch& launch, int chip, ChipMemory& memory) {
  launch_ = &launch;
  chip_ = chip;
  memory_ = &memory;
  return footprint_;
}

void StepEngine::run() {
  std::ranges::fill(values_, 0);
  memory_->host_calls.clear();
  for (iteration_ = 0; iteration_ < launch_->iterations(); ++iteration_) {
    line_start_ = iteration_ % launch_->inner() == 0;
    for (int index = 0; index < std::ssize(program_.statements); ++index) {
      std::visit([&](const auto& action) { step(index, action); }, program_.statements[index].action);
    }
    end_iteration();
  }
  end_iteration();
}

void StepEngine::end_iteration() {
  for (const Write& write : in_flight_) commit(write);
  std::swap(in_flight_, issued_);
  issued_.clear();
}

void StepEngine::report(int index, std::span<const std::uint64_t> operands, std::span<const std::uint64_t> results) {
  if (observer_ != nullptr) observer_->observe({program_.statements[index], iteration_, operands, results});
}

void StepEngine::step(int index, const Exe& exe) {
  Inputs<Pair<Word>> in;
  std::ranges::transform(exe.in, in.begin(), [&](Value value) { return split(get(value)); });
  if (exe.feedback == Feedback::kLaunch ? iteration_ > 0 : exe.feedback == Feedback::kLine && !line_start_) {
    in[0] = split(get(exe.fed_back));
  }
  if (exe.first_only && !line_start_) in[1] = {};
  (*this)[exe.out] = join(evaluate(exe.function, in, memory_->generator));

  Inputs<std::uint64_t> used{};
  std::size_t count = 0;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (exe.in[i]) used[count++] = join(in[i]);
  }
  report(index, {used.data(), count}, {&(*this)[exe.out], 1});
}

void StepEngine::step(int index, const Cex& cex) {
  Evaluator alu;
  const std::array in{get(cex.in[0]), get(cex.in[1]), get(cex.in[2]), get(cex.in[3])};
  (*this)[cex.out] =
      join(condition(alu, std::array{split(in[0]), split(in[1]), split(in[2]), split(in[3])}, cex.pattern));
  report(index, in, {&(*this)[cex.out], 1});
}

void StepEngine::step(int index, const Mex& mex) {
  const auto low = [&](Value value) { return split(get(value)).low; };
  const auto loaded = [&](int port) { return get(program_.mop(mex.load[port]).data[0]); };
  const std::array keys{loaded(0), loaded(1)};
  const std::array<Word, 2> pointers = line_start_ ? std::array{low(mex.start[0]), low(mex.start[1])}
                                                   : mex.merge.next<Word>({low(mex.out[0]), low(mex.out[1])},
                                                                          {split(keys[0]).high, split(keys[1]).high});
  for (const int port : {0, 1}) (*this)[mex.out[port]] = pointers[port];
  report(index, keys, std::array{get(mex.out[0]), get(mex.out[1])});
}

void StepEngine::step(int index, const Mop& mop) {
  const MemoryOpInfo& op = info(mop.op);
  Evaluator alu;
  bases_[index] = mop.increment && iteration_ > 0 ? bases_[index] + op.bytes : get(mop.base);
  addresses_[index] = bases_[index] + join(masked(alu, mop.mask, split(get(mop.offset))));
  if (!op.local) {
    reach_host(index, mop);
  } else if (op.store) {
    store(index, mop);
  } else {
    load(index, mop);
  }
}

void StepEngine::load(int index, const Mop& mop) {
  const MemoryOpInfo& op = info(mop.op);
  const auto address = static_cast<Word>(addresses_[index]);
  const auto upper = mop.upper < 0 ? std::nullopt : std::optional{static_cast<Word>(addresses_[mop.upper])};
  if (mop.unpaired(address, upper)) memory_->note(Oddity::kUnpairedLoad, index);
  const auto read = [&](Word at) { return memory_->read(mop.area, index, at); };
  std::array<std::uint64_t, 4> data{};
  for (int lane = 0; lane < op.lanes(); ++lane) {
    data[lane / 2] |= std::uint64_t{load_lane(op, address, upper, lane, read)} << lane % 2 * 32;
  }
  for (int i = 0; i < op.registers(); ++i) (*this)[mop.data[i]] = data[i];
  report(index, std::array<std::uint64_t, 1>{address}, std::span{data}.first(op.registers()));
}

void StepEngine::commit(const Write& write) {
  const Mop& mop = program_.mop(write.statement);
  memory_->write(mop.area, write.statement, write.address, write.data, mop.op == MemoryOp::kStbr);
}

void StepEngine::store(int index, const Mop& mop) {
  const MemoryOpInfo& op = info(mop.op);
  const auto address = static_cast<Word>(addresses_[index]);
  const std::uint64_t enabled = mop.condition ? get(mop.condition) : ~0ULL;
  const std::array data{get(mop.data[0]), get(mop.data[1]), get(mop.data[2]), get(mop.data[3])};
  bool stored = false;
  for (int lane = 0; lane < op.lanes(); ++lane) {
    if ((enabled >> lane % 2 * 32 & 1) == 0) continue;
    const Write write{index, lane_address(op, address, lane), static_cast<Word>(data[lane / 2] >> lane % 2 * 32)};
    if (program_.areas[mop.area].folded) {
      issued_.push_back(write);
    } else {
      commit(write);
    }
    stored = true;
  }
  report(index, std::array<std::uint64_t, 1>{address}, std::span{data}.first(stored ? op.registers() : 0));
}

void StepEngine::reach_host(int index, const Mop& mop) {
  const MemoryOpInfo& op = info(mop.op);
  const bool enabled = !mop.condition || (get(mop.condition) & 1) != 0;
  for (int i = 0; i < op.registers() && enabled && !op.store; ++i) {
    (*this)[mop.data[i]] = join({memory_->read_host(lane_address(op, addresses_[index], 2 * i)),
                                 memory_->read_host(lane_address(op, addresses_[index], 2 * i + 1))});
  }
  const std::array data{get(mop.data[0]), get(mop.data[1]), get(mop.data[2]), get(mop.data[3])};
  if (enabled && op.store)
    memory_->call_host(launch_->get(mop.range.top, chip_), memory_->host_calls.emplace_back(data));
  report(index, {&addresses_[index], 1}, std::span{data}.first(enabled ? data.size() : 0));
}

}  // namespace catena

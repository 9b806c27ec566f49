#pragma once

#include <span>

#include "sim/engine/engine.hpp"

namespace catena {

/// One statement in one iteration.
struct StageEvent {
  const Statement& statement;
  std::uint64_t iteration;
  std::span<const std::uint64_t> operands;  ///< of a load or store, the address comes first
  std::span<const std::uint64_t> results;   ///< of a store, what it wrote; empty if its condition was false
};

class StageObserver {
 public:
  StageObserver() = default;
  StageObserver(const StageObserver&) = delete;
  StageObserver& operator=(const StageObserver&) = delete;
  virtual ~StageObserver() = default;

  virtual void observe(const StageEvent& event) = 0;
};

/// The plain engine: every statement of every iteration in turn. It defines what the vector engine must compute.
class StepEngine final : public Engine {
 public:
  explicit StepEngine(const Program& program);

  void set_observer(StageObserver* observer) { observer_ = observer; }

  const Footprint& bind(const Launch& launch, int chip, ChipMemory& memory) override;
  void run() override;

 private:
  struct Write {
    int statement;
    Word address;
    Word data;
  };

  std::uint64_t& operator[](Value value) { return values_[value.id]; }
  std::uint64_t get(Value value) {
    return !value || program_[value].constant() ? launch_->get(value, chip_) : values_[value.id];
  }
  void step(int index, const Exe& exe);
  void step(int index, const Cex& cex);
  void step(int index, const Mex& mex);
  void step(int index, const Mop& mop);
  void load(int index, const Mop& mop);
  void store(int index, const Mop& mop);
  void reach_host(int index, const Mop& mop);
  void commit(const Write& write);
  void end_iteration();
  void report(int index, std::span<const std::uint64_t> operands, std::span<const std::uint64_t> results);

  const Program& program_;
  Footprint footprint_;
  StageObserver* observer_ = nullptr;
  const Launch* launch_ = nullptr;
  ChipMemory* memory_ = nullptr;
  int chip_ = 0;

  std::uint64_t iteration_ = 0;
  bool line_start_ = true;
  std::vector<std::uint64_t> values_;
  std::vector<std::uint64_t> bases_;  ///< by statement, as are the addresses
  std::vector<std::uint64_t> addresses_;
  std::vector<Write> in_flight_;  ///< folded stores of the iteration before
  std::vector<Write> issued_;     ///< folded stores of this one
};

}  // namespace catena

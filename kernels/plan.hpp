#pragma once

#include <memory>
#include <string>

#include "kernels/shapes.hpp"
#include "sim/device/device.hpp"

namespace catena {

/// A plan's tensors where the array can reach them, with the copies that the host had to pack.
struct Staging {
  AddressSpace space;
  Address first = 0;
  Address second = 0;
  Address output = 0;
  Address zeros = 0;  ///< fills the rows that a last, short pass leaves over
  std::vector<float> packed_first, packed_second, packed_output;
};

/// One way to run a kernel of one shape on one machine. It holds no data, and can be run any number of times.
class Plan {
 public:
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  virtual ~Plan() = default;

  /// The mapping in a line.
  [[nodiscard]] virtual std::string describe() const = 0;
  [[nodiscard]] virtual const Program& program() const = 0;
  /// Packing that every run repeats, and packing of weights, which a deployed model does once.
  [[nodiscard]] virtual HostWork host_work() const = 0;
  [[nodiscard]] virtual HostWork setup_work() const = 0;

  /// Packs and maps the tensors. Without `operands` it only chooses addresses.
  virtual void stage(const Operands* operands, Staging& staging) const = 0;
  /// Parts write different outputs and read none of each other's, so devices on several threads may share them out.
  [[nodiscard]] virtual Index parts() const = 0;
  virtual void launch_part(Index part, const Staging& staging, Device& device) const = 0;
  virtual void unstage(const Operands& /*operands*/, const Staging& /*staging*/) const {}
};

struct RunOptions {
  bool values = true;
  int threads = 1;  ///< never changes a bit or a cycle
  EngineKind engine = EngineKind::kVector;
  StageTrace* trace = nullptr;
};

struct Outcome {
  Counters counters;
  std::uint64_t setup_cycles = 0;
  int threads = 0;  ///< that computed values
  HazardLog hazards;
};

Outcome run(const Plan& plan, const Machine& machine, const Operands& operands, const RunOptions& options = {});

}  // namespace catena

#pragma once
// What a run tells a Tracer. Every trace format, the report page and `catena why` are made from these events.

#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "sim/engine/step_engine.hpp"
#include "sim/timing/costs.hpp"

namespace catena {

/// The numbers from `first` to `last`, both included; by default all.
struct Selection {
  std::uint64_t first = 0;
  std::uint64_t last = std::numeric_limits<std::uint64_t>::max();

  [[nodiscard]] bool contains(std::uint64_t number) const { return number >= first && number <= last; }
};

/// What to trace, all counted from 0.
struct TraceWindow {
  Selection launches{0, 0};
  Selection iterations{0, 3};
  Selection chips{0, 0};
  Selection rows;
};

/// A time in which one part of the machine does one thing.
struct Span {
  enum class Actor : std::uint8_t { kHost, kDma, kArray };
  Actor actor = Actor::kHost;
  Phase phase = Phase::kHost;
  std::uint64_t begin = 0;
  std::uint64_t cycles = 0;
  Transfer transfer;  ///< of the DMA engine
};

/// A piece of modelled time. Stretches follow each other without a gap, and add up to the run's counters exactly.
struct Stretch {
  std::uint64_t begin = 0;
  Counters counters;
  const Program* program = nullptr;  ///< none before the first launch
  std::uint64_t launch = 0;          ///< the number of its first launch
  std::span<const Span> spans;       ///< of one launch, drain or piece of host work; none where many are summed
};

struct LaunchEvent {
  const Launch& launch;
  const Descriptors& descriptors;
  std::uint64_t number;
  std::string_view layer;  ///< its name, in a network
  bool chosen = true;      ///< false outside the chosen layer or region, where `number` means nothing
};

/// One statement in one iteration, and when it happens.
struct TracedOperation : StageEvent {
  std::uint64_t cycle;
  int index;  ///< of the statement
};

/// What a host address holds.
struct TensorElement {
  enum class Kind : std::uint8_t { kFirst, kSecond, kBias, kOutput, kPadding };
  Kind kind = Kind::kPadding;
  std::int64_t index = 0;
  bool signs = false;  ///< a word of packed signs, which begins with this element's
};

/// Where a kernel has put its tensors.
struct KernelLayout {
  std::string mapping;
  std::function<TensorElement(Address)> element_at;
  /// Where the array leaves this element of the output, if it computes it.
  std::function<std::optional<Address>(std::int64_t)> output_address;
  bool host_relu = false;  ///< the host applies a ReLU as it unpacks the output
};

/// Follows one lane. It never changes a value or a cycle.
///
/// The operations of a launch come after its stretch, and may come after all stretches of the kernel. They may come
/// from another thread, but never from two at once.
class Tracer {
 public:
  struct Interest {
    bool spans = false;
    bool operations = false;
  };

  Tracer() = default;
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  virtual ~Tracer() = default;

  [[nodiscard]] virtual int lane() const { return 0; }

  /// These enclose each program of a plan, which has a device of its own. `counters` are those of all lanes.
  virtual void begin_kernel(const KernelLayout& /*layout*/) {}
  virtual void end_kernel(const Counters& /*counters*/) {}

  /// Is told of every launch, in order.
  virtual Interest announce(const LaunchEvent& /*event*/) { return {}; }
  virtual void elapse(const Stretch& /*stretch*/) {}

  /// Returns how many iterations it wants to see on this chip, from the first. If any, `end` follows them.
  /// `start` is the cycle at which the launch begins to execute.
  virtual std::uint64_t begin(const LaunchEvent& /*event*/, int /*chip*/, std::uint64_t /*start*/) { return 0; }
  virtual void observe(const TracedOperation& /*operation*/) {}
  virtual void end() {}

  /// Its owner calls this when the run is over.
  virtual void finish() {}
};

/// A tracer of the operations in a window.
class WindowTracer : public Tracer {
 public:
  explicit WindowTracer(TraceWindow window) : window_{window} {}

  Interest announce(const LaunchEvent& event) override { return {.operations = covers(event)}; }
  std::uint64_t begin(const LaunchEvent& event, int chip, std::uint64_t start) final {
    const std::uint64_t iterations = event.launch.iterations();
    if (!covers(event) || !window_.chips.contains(chip) || window_.iterations.first >= iterations) return 0;
    open(event, chip, start);
    return std::min(window_.iterations.last, iterations - 1) + 1;
  }
  void observe(const TracedOperation& operation) final {
    if (!window_.iterations.contains(operation.iteration) || !window_.rows.contains(operation.statement.site.cell.row))
      return;
    ++operations_;
    record(operation);
  }

  [[nodiscard]] const TraceWindow& window() const { return window_; }
  /// How many have been in the window so far.
  [[nodiscard]] std::uint64_t operations() const { return operations_; }

 protected:
  [[nodiscard]] virtual bool covers(const LaunchEvent& event) const {
    return event.chosen && window_.launches.contains(event.number);
  }
  virtual void open(const LaunchEvent& event, int chip, std::uint64_t start) = 0;
  virtual void record(const TracedOperation& operation) = 0;

 private:
  TraceWindow window_;
  std::uint64_t operations_ = 0;
};

/// The cycles from an iteration's entering the first row to its reaching this statement.
int delay_of(const Program& program, const Statement& statement);

/// "load", "drain", or beside the array "prefetch" and "post-drain".
std::string_view name_of_transfer(const Span& span);

/// Whether a statement's operands and result are floats.
bool is_float(const Statement& statement);

}  // namespace catena

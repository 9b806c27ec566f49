#include "sim/trace/rehearsal.hpp"

#include <unordered_map>

namespace catena {
namespace {

/// Its windows are empty, so that every access comes here, and its stores are kept apart from local memory.
class Rehearsal final : public ChipMemory, public StageObserver {
 public:
  Rehearsal(Tracer& tracer, const Program& program, int chip, std::uint64_t start, ArrayMemory& memory)
      : tracer_{tracer}, program_{program}, chip_{chip}, start_{start}, memory_{memory} {
    windows.resize(program.areas.size());
    for (const Statement& statement : program.statements) delays_.push_back(delay_of(program, statement));
  }

  void observe(const StageEvent& event) override {
    const auto index = static_cast<int>(&event.statement - program_.statements.data());
    tracer_.observe({event, start_ + event.iteration * kCyclesPerIteration + delays_[index], index});
  }

  Word read_outside(int statement, Word address) override {
    const Area& area = area_of(statement);
    const auto found = area.stored ? stored_.find(key(area, address)) : stored_.end();
    if (found != stored_.end()) return found->second;
    Word word = 0;
    local(area).read(area.partition, address, bytes_of(word));
    return word;
  }

  void write_outside(int statement, Word address, Word data, bool byte) override {
    const Word aligned = address & ~Word{3};
    Word word = byte ? read_outside(statement, aligned) : 0;
    put(bytes_of(word).data() + address % 4, data, byte);
    stored_[key(area_of(statement), aligned)] = word;
  }

  Word read_host(std::uint64_t address) override {
    Word word = 0;
    memory_.host().read(address, bytes_of(word));
    return word;
  }
  void call_host(std::uint64_t /*function*/, const std::array<std::uint64_t, 4>& /*arguments*/) override {}
  void note(Oddity /*oddity*/, int /*statement*/) override {}

 private:
  static Bytes bytes_of(Word& word) { return std::as_writable_bytes(std::span{&word, 1}); }
  [[nodiscard]] const Area& area_of(int statement) const { return program_.areas[program_.mop(statement).area]; }
  const LocalMemory& local(const Area& area) { return memory_.under(chip_, area.site.cell.row); }
  std::uint64_t key(const Area& area, Word address) {
    return join({address & (local(area).capacity(area.partition) - 1),
                 static_cast<Word>(area.site.cell.row * kColumns + area.partition.first_quarter)});
  }

  Tracer& tracer_;
  const Program& program_;
  int chip_;
  std::uint64_t start_;
  ArrayMemory& memory_;
  std::vector<int> delays_;
  std::unordered_map<std::uint64_t, Word> stored_;
};

}  // namespace

void rehearse(Tracer& tracer, const LaunchEvent& event, int chip, std::uint64_t start, ArrayMemory& memory,
              const Stochastic& generator) {
  const std::uint64_t iterations = tracer.begin(event, chip, start);
  if (iterations == 0) return;
  // Whole lines, or a part of the first: a shorter launch begins as the long one does.
  const std::uint64_t inner = std::min<std::uint64_t>(iterations, event.launch.inner());
  Launch shortened = event.launch;
  shortened.set_loops((iterations + inner - 1) / inner, inner);

  Rehearsal rehearsal{tracer, shortened.program(), chip, start, memory};
  rehearsal.generator = generator;
  StepEngine engine{shortened.program()};
  engine.set_observer(&rehearsal);
  engine.bind(shortened, chip, rehearsal);
  engine.run();
  tracer.end();
}

}  // namespace catena

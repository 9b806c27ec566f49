#pragma once

#include "sim/checks/hazard.hpp"
#include "sim/engine/engine.hpp"
#include "sim/memory/local_memory.hpp"

namespace catena {

/// Something that a load found in local memory, and that is not what its source means.
struct Suspect {
  HazardKind kind;
  const Site* site;
  int area;
  /// What the window should hold from `address` on. Empty for a load outside the window, which is put right as it
  /// comes.
  Block intended;
  Word address = 0;
  int statement = -1;  ///< of a load outside its range
};

/// Correct programs load rubbish and discard it, so a suspect is a fault only if it changes a result. To find out,
/// this runs the launch again, on copies, with the values that the source means.
class SecondOpinion final : public ChipMemory {
 public:
  explicit SecondOpinion(HazardLog& log) : log_{log} {}

  /// Call before the real run.
  void remember(const Program& program, const ChipMemory& real);
  /// Call after it. `ranges` has each area's, if it has one that fits.
  void judge(Engine& engine, const Launch& launch, int chip, ChipMemory& real, std::span<const Interval> ranges,
             std::span<const Suspect> suspects);

  Word read_outside(int statement, Word address) override;
  void write_outside(int /*statement*/, Word /*address*/, Word /*data*/, bool /*byte*/) override {}
  Word read_host(std::uint64_t address) override { return real_->read_host(address); }
  void call_host(std::uint64_t /*function*/, const std::array<std::uint64_t, 4>& /*arguments*/) override {}
  void note(Oddity /*oddity*/, int /*statement*/) override {}

 private:
  /// Whether the stores differ once the suspects on `line`, or all of them, are put right.
  bool matter(const Suspect* line);
  [[nodiscard]] bool stores_differ(int area) const;
  void report(const Suspect& suspect);

  HazardLog& log_;
  std::vector<Block> before_;  ///< by area, for those with stores
  Stochastic generator_before_;
  std::vector<Block> copies_;
  std::vector<bool> put_right_;  ///< by statement
  int searches_left_ = 256;      ///< runs

  Engine* engine_ = nullptr;
  const Launch* launch_ = nullptr;
  int chip_ = 0;
  ChipMemory* real_ = nullptr;
  std::span<const Interval> ranges_;
  std::span<const Suspect> suspects_;
};

/// The host address that the low 32 bits of `address` mean, near the range at `top`.
constexpr Address near(Address top, Word address) {
  return top + static_cast<std::int32_t>(address - static_cast<Word>(top));
}

}  // namespace catena

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <set>

#include "random_program.hpp"
#include "sim/engine/chains.hpp"
#include "sim/error.hpp"
#include "sim/program/listing.hpp"

namespace catena::test {
namespace {

constexpr std::uint32_t kSeeds = 3000;

TEST(Engines, RandomProgramsGiveTheSameBitsOnEveryHighwayTarget) {
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  int legal = 0;
  int with_chains = 0;
  for (std::uint32_t seed = 0; seed < kSeeds; ++seed) {
    std::optional<RandomProgram> drawn;
    try {
      drawn.emplace(seed);
    } catch (const Error&) {
      continue;
    }
    ++legal;
    with_chains += find_chains(drawn->program(), lower(drawn->program())).empty() ? 0 : 1;
    const std::vector<Word> expected = drawn->run(EngineKind::kStep);
    for (const std::int64_t target : targets) {
      hwy::SetSupportedTargetsForTest(target);
      ASSERT_TRUE(drawn->run(EngineKind::kVector) == expected)
          << "seed " << seed << " on " << hwy::TargetName(target) << '\n'
          << listing(drawn->program());
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GT(legal, kSeeds / 3);
  EXPECT_GT(with_chains, kSeeds / 10);
}

TEST(Engines, EachHighwayTargetHasItsOwnLoops) {
  std::set<const Simd*> tables;
  const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (const std::int64_t target : targets) {
    hwy::SetSupportedTargetsForTest(target);
    tables.insert(&simd());
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_EQ(tables.size(), targets.size());
}

}  // namespace
}  // namespace catena::test

#include <gtest/gtest.h>

#include "kernels/classic.hpp"
#include "sim/machine/machine_file.hpp"
#include "support/data.hpp"

namespace catena::test {
namespace {

template <class Shape>
Counters cycles_of(const Shape& shape, const std::vector<std::string>& settings = {}) {
  const Machine machine = load_machine("imax2", settings);
  return run(*classic_plan(shape, machine), machine, {}, {.values = false}).counters;
}

// These two are counted by hand in docs/classic.md. The order is conf, regv, range, load, exec, drain, host.

TEST(ClassicCycles, ASmallConvolutionTakesWhatIsCountedByHand) {
  const Counters counters = cycles_of(ConvShape{.image = {6, 10}, .filters = 4, .kernel = {3, 3}});
  EXPECT_EQ(counters.cycles, (std::array<std::uint64_t, 7>{29'430, 1'672, 1'096, 2'647, 259, 3'008, 548}));
}

TEST(ClassicCycles, ASmallProductTakesWhatIsCountedByHand) {
  const Counters counters = cycles_of(MatmulShape{2, 4, 16});
  EXPECT_EQ(counters.cycles, (std::array<std::uint64_t, 7>{29'430, 1'012, 602, 2'442, 99, 2'477, 500}));
}

TEST(ClassicCycles, TheFullSizeKernelsMatchTheAuthorsSimulator) {
  int compared = 0;
  for (const Row& row : read_csv(CATENA_SOURCE_DIR "/bench/references/csim.csv")) {
    const std::string& defines = row.at("defines");
    const std::vector<std::string> settings{"driver=2023", "chips=" + row.at("chips")};
    const bool conv = defines.starts_with("-DIC=18 ") && defines.ends_with("-DPAIRS=0");
    if (!conv && !defines.starts_with("-DDIM_M=480 ")) continue;
    const Counters counters =
        conv ? cycles_of(ConvShape{.channels = 18, .image = {242, 242}, .filters = 16, .kernel = {3, 3}}, settings)
             : cycles_of(MatmulShape{480, 480, 480}, settings);
    const auto ratio = [&](std::uint64_t cycles, const char* column) {
      return static_cast<double>(cycles) / std::stod(row.at(column));
    };
    EXPECT_NEAR(ratio(counters[Phase::kExec], "exec"), 1, 0.01) << defines;
    EXPECT_NEAR(ratio(counters.total() - counters[Phase::kHost], "total"), 1, 0.10) << defines;
    EXPECT_EQ(counters.launches, std::stoull(row.at("launches")));
    EXPECT_EQ(counters.transfers_loaded, std::stoull(row.at("transfers_loaded")));
    ++compared;
  }
  EXPECT_EQ(compared, 4);
}

}  // namespace
}  // namespace catena::test

#include <gmock/gmock.h>

#include "sim/machine/estimates.hpp"
#include "sim/machine/machine_file.hpp"
#include "support/data.hpp"

namespace catena::test {
namespace {

using testing::HasSubstr;

Machine from_text(std::string_view text) { return load_machine(scratch_file("mine.toml", text).string()); }

TEST(Machine, EveryPresetSurvivesBeingPrintedAndReadBack) {
  for (const std::string& name : preset_names()) {
    const std::string text = to_toml(load_machine(name));
    EXPECT_EQ(to_toml(from_text(text)), text);
  }
}

TEST(Machine, AFileChangesItsBaseAndSettingsChangeTheFile) {
  const std::string path = scratch_file("wide.toml", "base = 'imax2-vu440'\nchips = 2\n[link]\nlanes = 3\n");
  const Machine machine = load_machine(path, std::vector<std::string>{"chips=8", "host.warm.exec=1.5"});
  EXPECT_EQ(machine.name, "wide");
  EXPECT_EQ(machine.lmm_kib, 64);
  EXPECT_EQ(machine.link.lanes, 3);
  EXPECT_EQ(machine.chips, 8);
  EXPECT_EQ(machine.host.warm.exec, 1.5);
}

TEST(Machine, AFileMayBeTypedLoosely) {
  const Machine machine = from_text("\xef\xbb\xbf# mine\r\n\r\nCHIPS = \"4\"\r\nlmm-kib = 32.0\r\n");
  EXPECT_EQ(machine.chips, 4);
  EXPECT_EQ(machine.lmm_kib, 32);
}

TEST(Machine, ABadFileIsRefusedWithItsLine) {
  const auto refusal = [](std::string_view text) { return error_of([&] { from_text(text); }); };
  EXPECT_THAT(refusal("chips = 2\nchip = 4\n"), HasSubstr("mine.toml:2: a machine has no key 'chip'"));
  EXPECT_THAT(refusal("chips = 9"), HasSubstr("mine.toml:1: chips must be from 1 to 8"));
  EXPECT_THAT(refusal("chips = 1.5"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("chips = [1]"), HasSubstr("takes a number"));
  EXPECT_THAT(refusal("clock_mhz = nan"), HasSubstr("must be from"));
  EXPECT_THAT(refusal("lmm_kib = 48"), HasSubstr("power of two"));
  EXPECT_THAT(refusal("\nchips: 4"), HasSubstr("mine.toml:2"));
  EXPECT_THAT(refusal("base = 'imax9'"), HasSubstr("one of the presets"));
  EXPECT_THAT(refusal(""), HasSubstr("no keys"));
  EXPECT_THAT(refusal("format = 2"), HasSubstr("format 1, not 2"));
}

TEST(Machine, AValueMadeInCodeIsValidatedToo) {
  Machine machine = load_machine();
  machine.units = 0;
  EXPECT_THAT(error_of([&] { validate(machine); }), HasSubstr("units must be from 8"));
}

TEST(Machine, EstimatesScaleThePublishedChip) {
  Machine machine = load_machine("imax-28nm");
  EXPECT_THAT(estimated_mm2(machine), testing::Optional(testing::DoubleEq(14.6)));
  EXPECT_THAT(estimated_joules(machine, 900'000'000), testing::Optional(testing::DoubleEq(7.8)));
  machine.chips = 4;
  machine.lmm_kib = 128;
  EXPECT_THAT(estimated_mm2(machine), testing::Optional(testing::DoubleEq(4 * (7.3 + 2 * 7.3))));
  EXPECT_FALSE(estimated_mm2(load_machine("imax3")));
  EXPECT_FALSE(estimated_joules(load_machine("imax2-vu440"), 1000));
}

}  // namespace
}  // namespace catena::test

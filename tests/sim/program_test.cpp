// The builder as C++ users see it. tests/cc/region_test.cpp goes through every rule in the form of IMAX C.

#include <gmock/gmock.h>

#include <sstream>
#include <thread>

#include "sim/error.hpp"
#include "sim/program/listing.hpp"
#include "support/bench.hpp"
#include "support/data.hpp"

namespace catena::test {
namespace {

using testing::HasSubstr;

/// The quarters that each column gets when it loads from the range with that letter.
std::string split_of(std::string_view letters) {
  ProgramBuilder p{{.name = "split"}};
  const std::array tops{p.argument("A"), p.argument("B"), p.argument("C")};
  for (int column = 0; column < kColumns; ++column) {
    if (letters[column] != '-')
      p.mop({.range = {tops.at(letters[column] - 'A'), p.literal(8)}, .cell = Cell{1, column}});
  }
  const ProgramPtr program = p.build();
  std::string sizes;
  for (const Statement& load : program->statements)
    sizes += std::to_string(program->areas[std::get<Mop>(load.action).area].partition.quarters);
  return sizes;
}

TEST(Program, LocalMemoryIsSplitByWhichColumnsNameDifferentRanges) {
  EXPECT_EQ(split_of("A---"), "4");
  EXPECT_EQ(split_of("AA-A"), "444");
  EXPECT_EQ(split_of("A-B-"), "22");
  EXPECT_EQ(split_of("AAB-"), "222");
  EXPECT_EQ(split_of("AB--"), "11");
  EXPECT_EQ(split_of("ABC-"), "112");
  EXPECT_EQ(split_of("ABA-"), "112");
}

/// y = 2x on eight floats.
struct Doubler {
  Doubler() {
    ProgramBuilder p{{.name = "double", .outer_loop = false}};
    x = p.argument("x");
    y = p.argument("y");
    const Value in = p.mop({.op = MemoryOp::kLdwr, .base = x, .increment = true, .range = {x, p.literal(8)}});
    p.mop({.op = MemoryOp::kStwr,
           .data = {p.exe({.op = Op::kFad, .a = in, .b = in})},
           .base = y,
           .increment = true,
           .range = {y, p.literal(8)}});
    program = p.build();
  }

  [[nodiscard]] Launch launch(Address in, Address out) const {
    Launch made{program};
    made.set_loops(1, 8);
    made.set(x, in);
    made.set(y, out);
    return made;
  }

  Value x, y;
  ProgramPtr program;
};

TEST(Program, TheListingShowsWhereStatementsWerePlaced) {
  EXPECT_EQ(listing(*Doubler{}.program),
            "double: 2 of 64 rows, 1 chip, mapdist 0\n"
            "row col  operation\n"
            "  0   0  LDWR      BR[0][0][1] <- [x++]\n"
            "  1   0  FAD       AR[1][0] <- BR[0][0][1], BR[0][0][1]\n"
            "  1   0  STWR      [y++] <- AR[1][0]\n"
            "row col  local memory\n"
            "  0   0  load     whole    x, 8 words\n"
            "  1   0  store    whole    y, 8 words\n");
}

TEST(Program, AFoldedStoreSharesAnOffsetOnlyIfItKeepsItsRegister) {
  const auto update = [](int row) {
    ProgramBuilder p{{.name = "update", .outer_loop = false}};
    const Value top = p.argument("top");
    const Value at = p.exe({.op = Op::kAdd, .a = p.argument("x"), .b = p.literal(4), .feedback = Feedback::kLine});
    MopCall call{.op = MemoryOp::kLdwr, .base = top, .offset = at, .range = {top, p.literal(8)}, .cell = Cell{row, 0}};
    const Value old = p.mop(call);
    call.data = {p.exe({.op = Op::kFad, .a = old, .b = old, .cell = call.cell})};
    call.op = MemoryOp::kStwr;
    p.mop(call);
  };
  EXPECT_THAT(error_of([&] { update(1); }), HasSubstr("swap base and offset"));
  EXPECT_NO_THROW(update(2));
}

TEST(Program, ALaunchThatDoesNotFitIsRefused) {
  const Doubler doubler;
  Bench small{{"units=32"}};
  EXPECT_THAT(error_of([&] { small.device.launch(doubler.launch(0, 0)); }), HasSubstr("laid out for 64 units"));
  Launch launch{doubler.program};
  EXPECT_THAT(error_of([&] { launch.set_loops(1, 1ULL << 63); }), HasSubstr("too many"));
  EXPECT_THAT(error_of([&] { launch.set(doubler.x, 0, 1); }), HasSubstr("chip 1"));
}

TEST(Trace, AValueMovesDownARowEveryEightCyclesAndAnIterationStartsEveryFour) {
  std::ostringstream text;
  StageTrace trace{text, {.launches = {1, 1}, .iterations = {2, 3}}};
  Bench bench;
  Device device{load_machine(), bench.space, {.trace = &trace}};
  const Address in = bench.buffer(8, lane::bits(1.5F)).address;
  const Launch launch = Doubler{}.launch(in, bench.buffer(8).address);
  device.launch(launch);
  device.launch(launch);
  const std::uint64_t start = std::stoull(text.str().substr(text.str().find("from cycle") + 10));
  // Execution is the last phase, and takes 4 × 8 + 8 × 2 + 2.5 cycles.
  EXPECT_NEAR(static_cast<double>(device.counters().total() - start), 50.5, 1);
  EXPECT_EQ(trace.lines(), 6);
  EXPECT_THAT(text.str(), HasSubstr(fmt::format("{}   0   0         3 LDWR      @{:08x} -> 00000000_3fc00000\n",
                                                start + 12, in + 12)));
  EXPECT_THAT(text.str(), HasSubstr(fmt::format("{}   1   0         2 FAD       00000000_3fc00000 00000000_3fc00000 -> "
                                                "00000000_40400000  (0|1.5 0|1.5 -> 0|3)\n",
                                                start + 16)));
}

TEST(Device, SeveralOnSeveralThreadsEachKeepTheirOwnTime) {
  const Doubler doubler;
  std::array<Counters, 4> counters;
  const auto work = [&](Counters& result) {
    Bench bench;
    const Launch launch = doubler.launch(bench.buffer(8).address, bench.buffer(8).address);
    for (int i = 0; i < 2000; ++i) bench.device.launch(launch);
    result = bench.device.counters();
  };
  work(counters[0]);
  {
    const std::array threads{std::jthread{work, std::ref(counters[1])}, std::jthread{work, std::ref(counters[2])},
                             std::jthread{work, std::ref(counters[3])}};
  }
  EXPECT_EQ(counters[0].array_busy, 101'000);
  EXPECT_THAT(counters, testing::Each(counters[0]));
}

}  // namespace
}  // namespace catena::test

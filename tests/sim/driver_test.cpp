// What the driver transfers. Expected counts follow from the rules in docs/array.md.

#include <gtest/gtest.h>

#include "support/bench.hpp"

namespace catena::test {
namespace {

constexpr int kWords = 16;

/// out[i] = in[i] + 1, with a force and a second range on each side that the test may use.
class Copy {
 public:
  struct Form {
    bool overlapped = false;
    int mapdist = 0;
    int chips = 1;
  };

  Copy(Bench& bench, Form form) : bench_{bench}, launch_{build(form)} { launch_.set_loops(1, kWords); }

  Copy& set(Value Range::* field, std::uint64_t in, std::uint64_t out, int chip = 0) {
    if (chip == 0) launch_.set(in_.*field, in);
    launch_.set(out_.*field, out, chip);
    return *this;
  }
  void run() { bench_.device.launch(launch_); }

 private:
  ProgramPtr build(Form form) {
    ProgramBuilder p{{.name = "copy", .chips = form.chips, .outer_loop = false, .mapdist = form.mapdist}};
    const Value length = p.literal(kWords);
    in_ = {p.argument("in"), length, p.argument("reload"), form.overlapped ? p.argument("next") : Value{}, length};
    out_ = {p.chip_argument("out"), length, p.argument("update"), form.overlapped ? p.argument("last") : Value{},
            length};
    const Value word =
        p.mop({.op = MemoryOp::kLdwr, .base = in_.top, .increment = true, .range = in_, .cell = Cell{1, 0}});
    const Value sum = p.exe({.op = Op::kAdd, .a = word, .b = p.literal(1), .cell = Cell{7, 0}});
    p.mop({.op = MemoryOp::kStwr, .data = {sum}, .base = out_.top, .increment = true, .range = out_});
    return p.build();
  }

  Bench& bench_;
  Range in_, out_;
  Launch launch_;
};

/// Transfers in and out so far.
std::pair<int, int> transfers(Bench& bench) {
  const Counters counters = bench.device.counters();
  return {counters.transfers_loaded, counters.transfers_drained};
}

TEST(Driver, ReusesARangeUnlessItIsForced) {
  Bench bench;
  Copy copy{bench, {}};
  copy.set(&Range::top, bench.buffer(kWords).address, bench.buffer(kWords).address);
  copy.run();
  copy.run();
  EXPECT_EQ(transfers(bench).first, 1);
  copy.set(&Range::force, 1, 0).run();
  EXPECT_EQ(transfers(bench).first, 2);
}

TEST(Driver, ResultsReachTheHostOnlyWhenDrained) {
  Bench bench;
  const Buffer& out = bench.buffer(kWords);
  Copy{bench, {}}.set(&Range::top, bench.buffer(kWords, 10, 1).address, out.address).run();
  EXPECT_EQ(out.words[3], 0);
  bench.device.drain();
  EXPECT_EQ(out.words[3], 14);
  bench.device.drain();
  EXPECT_EQ(transfers(bench).second, 1);
}

/// Three launches on one output range, without the final drain.
std::pair<int, int> repeated_store(const std::string& driver, int force) {
  Bench bench{{"driver=" + driver}};
  Copy copy{bench, {}};
  copy.set(&Range::top, bench.buffer(kWords).address, bench.buffer(kWords).address).set(&Range::force, 0, force);
  for (int i = 0; i < 3; ++i) copy.run();
  return transfers(bench);
}

TEST(Driver, The2024RulesKeepAPlainStoreAndRefetchAForcedOne) {
  EXPECT_EQ(repeated_store("2024", 0), std::pair(1, 0));
  EXPECT_EQ(repeated_store("2024", 1), std::pair(1 + 3, 2));
}

TEST(Driver, The2023RulesWriteAPlainStoreBackAndKeepAForcedOne) {
  EXPECT_EQ(repeated_store("2023", 0), std::pair(1, 2));
  EXPECT_EQ(repeated_store("2023", 1), std::pair(1 + 1, 0));
}

TEST(Driver, OneTransferServesAllChipsThatShareARange) {
  Bench bench{{"chips=8"}};
  Copy copy{bench, {.chips = 8}};
  const Buffer& in = bench.buffer(kWords, 5);
  const Buffer& out = bench.buffer(std::size_t{8} * kWords);
  for (int chip = 0; chip < 8; ++chip) copy.set(&Range::top, in.address, out.at(chip * kWords), chip);
  copy.run();
  bench.device.drain();
  EXPECT_EQ(transfers(bench), std::pair(1, 8));
  EXPECT_EQ(out.words, std::vector<Word>(out.words.size(), 6));
}

class Overlap : public testing::TestWithParam<int> {};

TEST_P(Overlap, PrefetchAndPostDrainLeaveOnlyTheFirstLoadAndTheLastDrainInTheOpen) {
  Bench bench;
  Copy copy{bench, {.overlapped = true, .mapdist = GetParam()}};
  const Buffer& in = bench.buffer(std::size_t{5} * kWords, 0, 1);
  const Buffer& out = bench.buffer(std::size_t{4} * kWords);
  for (int block = 0; block < 4; ++block) {
    copy.set(&Range::top, in.at(block * kWords), out.at(block * kWords));
    copy.set(&Range::other_top, in.at((block + 1) * kWords), block == 0 ? 0 : out.at((block - 1) * kWords)).run();
  }
  EXPECT_EQ(transfers(bench), std::pair(1 + 4, 3));
  bench.device.drain();
  bench.device.finish();
  for (Word i = 0; i < out.words.size(); ++i) EXPECT_EQ(out.words[i], i + 1);
  EXPECT_TRUE(bench.device.hazards().entries().empty());
}

INSTANTIATE_TEST_SUITE_P(Mapdist, Overlap, testing::Values(0, 1, 2));

TEST(Driver, AdjoiningRangesInConsecutiveRowsTravelTogetherUntilTheyPass8192Words) {
  Bench bench;
  ProgramBuilder p{{.name = "lines", .outer_loop = false}};
  std::vector<Value> tops;
  for (int row = 1; row <= 10; ++row) {
    tops.push_back(p.argument("line"));
    p.mop({.base = tops.back(), .range = {tops.back(), p.literal(2048)}, .cell = Cell{row, 0}});
  }
  Launch launch{p.build()};
  const Buffer& in = bench.buffer(20480);
  for (int line = 0; line < 10; ++line) launch.set(tops[line], in.at(2048 * line));
  bench.device.launch(launch);
  EXPECT_EQ(transfers(bench).first, 2);  // five lines each: four make just 8,192
  EXPECT_EQ(bench.device.counters().bytes_loaded, 4 * 20480);
}

}  // namespace
}  // namespace catena::test

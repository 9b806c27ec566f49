// Every opcode against results that the IMAX authors' library returned, on both engines.

#include "support/bench.hpp"
#include "support/data.hpp"

namespace catena::test {
namespace {

std::uint64_t number(const Row& row, const std::string& column) { return std::stoull(row.at(column), nullptr, 16); }

template <const auto& Table>
auto code(const Row& row, const std::string& column) {
  return std::ranges::find(Table, row.at(column), &std::remove_cvref_t<decltype(Table[0])>::name)->code;
}

/// A program of one iteration whose inputs are loaded, so that nothing is folded away before it runs.
class Probe {
 public:
  explicit Probe(Bench& bench) : bench_{bench} {}

  ProgramBuilder builder{{.name = "probe", .outer_loop = false}};

  Range range(const Buffer& buffer, bool force = false) {
    const Value top = argument(buffer.address);
    return {.top = top, .length = builder.literal(buffer.words.size()), .force = builder.literal(force ? 1 : 0)};
  }

  Value argument(std::uint64_t value) {
    arguments_.emplace_back(builder.argument("argument"), value);
    return arguments_.back().first;
  }

  Value input(std::uint64_t value, std::optional<Cell> cell = {}) {
    Buffer& buffer = bench_.buffer(2);
    buffer.words = {split(value).low, split(value).high};
    const Range from = range(buffer);
    return builder.mop({.base = from.top, .range = from, .cell = cell});
  }

  /// Each iteration stores to a pair of words of its own.
  const Buffer& output(Value value, Value condition = {}, int iterations = 1) {
    const Buffer& buffer = bench_.buffer(std::size_t{2} * iterations);
    const Range to = range(buffer, true);
    builder.mop({.op = MemoryOp::kStr,
                 .data = {value},
                 .base = to.top,
                 .increment = true,
                 .condition = condition,
                 .range = to});
    return buffer;
  }

  void run(int iterations = 1) {
    Launch launch{builder.build()};
    launch.set_loops(1, iterations);
    for (const auto& [value, number] : arguments_) launch.set(value, number);
    bench_.device.launch(launch);
    bench_.device.drain();
  }

 private:
  Bench& bench_;
  std::vector<std::pair<Value, std::uint64_t>> arguments_;
};

std::uint64_t pair_at(const Buffer& buffer, int index = 0) {
  return join({buffer.words[2 * index], buffer.words[2 * index + 1]});
}

class Vectors : public testing::TestWithParam<EngineKind> {};

TEST_P(Vectors, Exe) {
  CATENA_NEEDS_DATA(path, "imax/vectors/exe.csv");
  Bench bench{{}, GetParam()};
  const std::vector<Row> rows = read_csv(path);
  ASSERT_GT(rows.size(), 1000);
  for (const Row& row : rows) {
    Probe probe{bench};
    const auto input = [&](const std::string& index) {
      return Operand{probe.input(number(row, "s" + index)), code<kExpands>(row, "exp" + index)};
    };
    ExeCall call{code<kOps>(row, "op1"),
                 input("1"),
                 input("2"),
                 input("3"),
                 code<kLogics>(row, "op2"),
                 probe.builder.literal(number(row, "s4")),
                 code<kShifts>(row, "op3"),
                 probe.builder.literal(number(row, "s5"))};
    if (call.op == Op::kWhile || call.op == Op::kFor) {
      // No statement may use a loop counter's operation, so no engine sees one.
      Stochastic unused;
      const auto lanes = [&](const char* name) { return split(number(row, name)); };
      const Function function{call.op, {call.a.expand, call.b.expand, call.c.expand}, call.logic, call.shift};
      EXPECT_EQ(join(evaluate(function, {lanes("s1"), lanes("s2"), lanes("s3"), lanes("s4"), lanes("s5")}, unused)),
                number(row, "result"));
      continue;
    }
    const Buffer& out = probe.output(probe.builder.exe(call));
    probe.run();
    ASSERT_EQ(pair_at(out), number(row, "result")) << testing::PrintToString(row);
  }
}

TEST_P(Vectors, Cex) {
  CATENA_NEEDS_DATA(path, "imax/vectors/cex.csv");
  Bench bench{{}, GetParam()};
  for (const Row& row : read_csv(path)) {
    Probe probe{bench};
    const std::array in{probe.input(number(row, "c3")), probe.input(number(row, "c2")), probe.input(number(row, "c1")),
                        probe.input(number(row, "c0"))};
    const Value ones = probe.builder.exe({.a = probe.argument(0x100000001), .logic = Logic::kOr, .cell = Cell{1, 0}});
    // A store without a cex writes everything, which is what OP_NOP stands for.
    const Buffer& out =
        probe.output(ones, row.at("op") == "OP_NOP" ? Value{} : probe.builder.cex(in, number(row, "pattern")));
    probe.run();
    ASSERT_EQ(out.words[1] << 1 | out.words[0], number(row, "ex")) << testing::PrintToString(row);
  }
}

TEST_P(Vectors, Mex) {
  CATENA_NEEDS_DATA(path, "imax/vectors/mex.csv");
  Bench bench{{}, GetParam()};
  for (const Row& row : read_csv(path)) {
    Probe probe{bench};
    const Merge merge{{code<kAdvances>(row, "op1"), code<kAdvances>(row, "op2")},
                      {static_cast<Word>(number(row, "step1")), static_cast<Word>(number(row, "step2"))},
                      static_cast<Word>(number(row, "limit"))};
    const auto pointers =
        probe.builder.mex({0, 2}, merge, {probe.argument(number(row, "base1")), probe.argument(number(row, "base2"))});
    for (const int port : {1, 0}) {
      // The offset leads each pointer's first load to its key.
      const std::string index = std::to_string(port + 1);
      Buffer& keys = bench.buffer(2);
      keys.words[1] = split(number(row, "s" + index)).high;
      probe.builder.mop({.base = pointers[port],
                         .offset = probe.argument(keys.address - number(row, "base" + index)),
                         .range = probe.range(keys),
                         .cell = Cell{0, 2},
                         .port = port});
    }
    const Buffer& first = probe.output(probe.builder.exe({.a = pointers[0], .logic = Logic::kOr}), {}, 2);
    const Buffer& second = probe.output(probe.builder.exe({.a = pointers[1], .logic = Logic::kOr}), {}, 2);
    probe.run(2);
    ASSERT_EQ(pair_at(first, 1), number(row, "next1")) << testing::PrintToString(row);
    ASSERT_EQ(pair_at(second, 1), number(row, "next2")) << testing::PrintToString(row);
  }
}

/// One row of mop.csv, or the two of a pair, on a fresh window.
class MopRows {
 public:
  explicit MopRows(Bench& bench) : probe_{bench}, window_{bench.buffer(64)} {
    const auto bytes = std::as_writable_bytes(std::span{window_.words});
    for (std::size_t k = 0; k < bytes.size(); ++k) bytes[k] = static_cast<std::byte>(167 * k + 13);
    range_ = probe_.range(window_, true);
  }

  void check_loads(std::span<const Row> rows) {
    std::vector<std::pair<Value, std::uint64_t>> loaded;
    for (const Row& row : rows) {
      const MopCall call = make_call(row);
      const bool host = call.op == MemoryOp::kLddmq;
      const bool enabled = !host || number(row, "ex") % 2 == 1;
      if (host) probe_.builder.exe({.cell = call.cell});
      if (host) probe_.builder.cex({}, enabled ? 1 : 0);
      const auto values = probe_.builder.mo4(call);
      // In C a load that is switched off leaves its variables alone. On the array there are none, and it gives 0.
      for (int i = 0; i < info(call.op).registers(); ++i)
        loaded.emplace_back(values[i], enabled ? number(row, "r" + std::to_string(i)) : 0);
    }
    std::vector<const Buffer*> outputs;
    outputs.reserve(loaded.size());
    for (const auto& [value, expected] : loaded)
      outputs.push_back(&probe_.output(probe_.builder.exe({.a = value, .logic = Logic::kOr})));
    probe_.run();
    for (std::size_t i = 0; i < loaded.size(); ++i)
      EXPECT_EQ(pair_at(*outputs[i]), loaded[i].second) << testing::PrintToString(rows[0]);
  }

  void check_store(const Row& row) {
    MopCall call = make_call(row);
    const std::uint64_t ex = number(row, "ex");
    for (int i = 0; i < info(call.op).registers(); ++i)
      call.data[i] = probe_.input(number(row, "d" + std::to_string(i)), Cell{0, i});
    probe_.builder.exe({.cell = call.cell});
    probe_.builder.cex(
        {Value{}, Value{}, Value{}, probe_.argument(join({static_cast<Word>(ex & 1), static_cast<Word>(ex >> 1)}))},
        0b10);
    probe_.builder.mo4(call);
    probe_.run();
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(pair_at(window_, static_cast<int>(number(row, "addr") / 32 * 4) + i),
                number(row, "r" + std::to_string(i)))
          << testing::PrintToString(row);
    }
  }

 private:
  MopCall make_call(const Row& row) {
    return {.op = code<kMemoryOps>(row, "op"),
            .base = probe_.argument(window_.address + number(row, "base")),
            .offset = probe_.argument(number(row, "offset")),
            .mask = code<kMasks>(row, "msk"),
            .range = range_,
            .cell = Cell{1, 0},
            .port = row.at("pair") == "lo" ? 0 : 1};
  }

  Probe probe_;
  Buffer& window_;
  Range range_;
};

TEST_P(Vectors, Mop) {
  CATENA_NEEDS_DATA(path, "imax/vectors/mop.csv");
  const std::vector<Row> rows = read_csv(path);
  ASSERT_GT(rows.size(), 200);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    Bench bench{{}, GetParam()};
    if (info(code<kMemoryOps>(rows[i], "op")).store) {
      MopRows{bench}.check_store(rows[i]);
    } else if (rows[i].at("pair") != "lo") {
      MopRows{bench}.check_loads(std::span{rows}.subspan(i, rows[i].at("pair") == "hi" ? 2 : 1));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Engines, Vectors, testing::Values(EngineKind::kVector, EngineKind::kStep),
                         [](const auto& test) { return test.param == EngineKind::kVector ? "Vector" : "Step"; });

}  // namespace
}  // namespace catena::test

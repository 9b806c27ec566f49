#include "sim/program/builder.hpp"

#include <algorithm>
#include <numeric>

#include "sim/program/areas.hpp"
#include "sim/program/verifier.hpp"

namespace catena {
namespace {

using Kind = ValueInfo::Kind;

Program start(Frame frame) {
  verify(frame);
  if (frame.source.empty()) frame.source = frame.name;
  return {std::move(frame)};
}

/// Within a row, data flows from mex through loads, ALUs and conditions to stores.
std::pair<int, std::size_t> flow_order(const Statement& statement) {
  const Mop* mop = std::get_if<Mop>(&statement.action);
  const bool last = mop != nullptr && (info(mop->op).store || !info(mop->op).local);
  return {statement.site.cell.row, last ? std::variant_size_v<decltype(statement.action)> : statement.action.index()};
}

void sort_statements(Program& program) {
  std::vector<int> order(program.statements.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return flow_order(program.statements[index]); });
  std::vector<int> moved_to(order.size());
  std::vector<Statement> sorted;
  for (const int index : order) {
    moved_to[index] = static_cast<int>(sorted.size());
    sorted.push_back(std::move(program.statements[index]));
  }
  for (Statement& statement : sorted) {
    if (Mop* mop = std::get_if<Mop>(&statement.action); mop != nullptr && mop->upper >= 0) {
      mop->upper = moved_to[mop->upper];
    } else if (Mex* mex = std::get_if<Mex>(&statement.action)) {
      for (int& load : mex->load) load = moved_to[load];
    }
  }
  program.statements = std::move(sorted);
}

void mark_packed_areas(Program& program) {
  std::vector<bool> from_data(program.values.size());
  const auto loaded = [&](Value value) { return value && (from_data[value.id] || program[value].kind == Kind::kLoad); };
  for (const Statement& statement : program.statements) {
    if (const Exe* exe = std::get_if<Exe>(&statement.action))
      from_data[exe->out.id] = std::ranges::any_of(exe->in, loaded);
    const Mop* mop = std::get_if<Mop>(&statement.action);
    if (mop != nullptr && mop->area >= 0 && info(mop->op).store && (loaded(mop->base) || loaded(mop->offset))) {
      program.areas[mop->area].packed = true;
    }
  }
}

}  // namespace

ProgramBuilder::ProgramBuilder(Frame frame)
    : program_{start(std::move(frame))},
      grid_{program_.units},
      placer_{program_, grid_},
      router_{program_, grid_},
      source_{program_.source} {
  // Each loop counter is an ALU of row 0 that adds -1 to a count from the host.
  for (int level = program_.outer_loop ? 1 : 0; level >= 0; --level) {
    const Site site{source_, {0, level}};
    router_.deliver(site, add_value({.name = fmt::format("LOOP{}", level)}), false);
    router_.deliver(site, literal(~0ULL), false);
  }
}

Value ProgramBuilder::add_value(ValueInfo info) {
  program_.values.push_back(std::move(info));
  return {static_cast<int>(program_.values.size()) - 1};
}

Value ProgramBuilder::literal(std::uint64_t number) {
  Value& value = literals_[number];
  if (!value) {
    value =
        add_value({.name = number < 65536 ? std::to_string(number) : fmt::format("{:#x}", number), .literal = number});
  }
  return value;
}

Value ProgramBuilder::add_argument(std::string name, bool per_chip) {
  const int chips = per_chip ? program_.chips : 1;
  const int id = add_value({.kind = Kind::kArgument, .name = std::move(name), .per_chip = per_chip}).id;
  return {id, std::exchange(program_.argument_slots, program_.argument_slots + chips), chips};
}

Value ProgramBuilder::add_result(Kind kind, Cell cell, int port, std::string name) {
  return add_value({.kind = kind, .name = std::move(name), .cell = cell, .port = port});
}

int ProgramBuilder::add_statement(const Site& site, decltype(Statement::action) action) {
  program_.statements.push_back({site, action});
  program_.rows = std::max(program_.rows, site.cell.row + 1);
  return static_cast<int>(program_.statements.size()) - 1;
}

Exe ProgramBuilder::make_exe(const ExeCall& call) {
  const int inputs = info(call.op).inputs;
  const auto input = [&](bool used, Value value) { return used && !value ? literal(0) : used ? value : Value{}; };
  return {.function = {call.op, {call.a.expand, call.b.expand, call.c.expand}, call.logic, call.shift},
          .in = {input(true, call.a.value), input(inputs > 1, call.b.value), input(inputs > 2, call.c.value),
                 input(call.logic != Logic::kNop || call.op == Op::kSfma, call.d),
                 input(call.shift != Shift::kNop, call.e)},
          .feedback = call.feedback,
          .first_only = call.first_only};
}

Value ProgramBuilder::add_exe(const Site& site, Exe exe) {
  CellState& cell = grid_[site.cell];

  cell.has_exe = true;
  cell.alu_busy = exe.function.does_something();
  cell.folded = exe.folded;
  exe.fed_back = exe.out =
      add_result(Kind::kExe, site.cell, 0, fmt::format("AR[{}][{}]", site.cell.row, site.cell.column));
  add_statement(site, exe);
  return exe.out;
}

Value ProgramBuilder::exe(const ExeCall& call) {
  Exe exe = make_exe(call);
  Site site{source_};
  placer_.place(site, exe, call.cell);
  verify(program_, site, exe);
  const Value result = add_exe(site, exe);
  for (int i = 0; i < std::ssize(exe.in); ++i) {
    const bool immediate = i >= 3 && exe.in[i] && program_[exe.in[i]].kind == Kind::kLiteral;
    if (!immediate) router_.deliver(site, exe.in[i], exe.folded);
  }
  return result;
}

std::array<Value, kColumns> ProgramBuilder::ex4(const std::array<ExeCall, kColumns>& calls, std::optional<int> row) {
  std::array<Exe, kColumns> exes;
  std::ranges::transform(calls, exes.begin(), [&](const ExeCall& call) { return make_exe(call); });
  const bool chained = calls[0].op == Op::kSfma;
  Site site{source_};
  placer_.place(site, exes, row);
  for (const Exe& exe : exes) verify_quad(site, exe);
  if (chained) router_.deliver(site, exes[0].in[0], exes[0].folded);
  for (int i = chained ? 1 : 0; i < info(calls[0].op).inputs; ++i) {
    router_.deliver(site, {exes[0].in[i], exes[1].in[i], exes[2].in[i], exes[3].in[i]}, exes[0].folded);
  }
  const std::size_t first = program_.statements.size();
  std::array<Value, kColumns> results;
  for (int column = 0; column < kColumns; ++column) {
    if (chained && column > 0) {
      exes[column].in[0] = results[column - 1];
      exes[column].feedback = Feedback::kNone;
    }
    results[column] = add_exe({source_, {site.cell.row, column}}, exes[column]);
  }
  if (chained) std::get<Exe>(program_.statements[first].action).fed_back = results.back();
  return results;
}

Value ProgramBuilder::cex(const std::array<Value, 4>& in, std::uint16_t pattern) {
  Cex cex{.pattern = pattern};
  std::ranges::transform(in, cex.in.begin(), [&](Value value) { return value ? value : literal(0); });
  Site site{source_};
  placer_.place(site, cex);
  for (const Value value : cex.in) router_.deliver(site, value, grid_[site.cell].folded);
  cex.out = add_result(Kind::kCex, site.cell, 0, fmt::format("EX[{}][{}]", site.cell.row, site.cell.column));
  grid_[site.cell].cex = add_statement(site, cex);
  return cex.out;
}

std::array<Value, 2> ProgramBuilder::mex(Cell cell, const Merge& merge, const std::array<Value, 2>& start) {
  Mex mex{.merge = merge};
  std::ranges::transform(start, mex.start.begin(), [&](Value value) { return value ? value : literal(0); });
  Site site{source_};
  placer_.place(site, mex, cell);
  verify(site, mex);
  for (const int port : {0, 1}) {
    if (!program_[mex.start[port]].constant()) router_.deliver(site, mex.start[port], false);
    mex.out[port] = add_result(Kind::kMex, cell, port, fmt::format("PTR[{}][{}][{}]", cell.row, cell.column, port));
  }
  grid_[cell].mex = add_statement(site, mex);
  return mex.out;
}

void ProgramBuilder::deliver_operands(const Site& site, const Mop& mop) {
  const MemoryOpInfo& op = info(mop.op);
  CellState& cell = grid_[site.cell];
  const bool folded = op.store && cell.folded;
  if (op.store && op.registers() > 1) {
    router_.deliver(site, mop.data, false);
  } else if (op.store) {
    router_.deliver(site, mop.data[0], folded);
    cell.stores_passed_value = program_[mop.data[0]].cell.row < site.cell.row;
  }
  for (const Value address : {mop.base, mop.offset}) {
    if (!program_[address].constant()) router_.deliver(site, address, folded);
  }
}

std::array<Value, 4> ProgramBuilder::mo4(const MopCall& call) {
  const MemoryOpInfo& op = info(call.op);
  Mop mop{.op = call.op,
          .port = call.port,
          .data = op.store ? call.data : std::array<Value, 4>{},
          .base = call.base ? call.base : literal(0),
          .offset = call.offset ? call.offset : literal(0),
          .mask = call.mask,
          .increment = call.increment,
          .condition = call.condition,
          .range = call.range};
  if (op.store && !mop.data[0]) fail("{}: {} has no data to store", source_, op.name);
  if (mop.port != 0 && mop.port != 1) fail("{}: a load goes to slot 1 or slot 0, not {}", source_, mop.port);
  Site site{source_};
  placer_.place(site, mop, call.cell);
  verify(program_, site, mop, grid_[site.cell]);
  for (int i = 0; i < op.registers() && !op.store; ++i) {
    const int slot = op.registers() > 1 ? i : mop.port;
    mop.data[i] = add_result(Kind::kLoad, site.cell, mop.port,
                             fmt::format("BR[{}][{}][{}]", site.cell.row, site.cell.column, slot));
    router_.claim(site, mop.data[i], slot);
  }
  deliver_operands(site, mop);
  verify_selectors(program_, site, mop, grid_);
  if (mop.op == MemoryOp::kLddmq) grid_[site.cell].has_exe = grid_[site.cell].alu_busy = true;
  grid_[site.cell].port[mop.port] = add_statement(site, mop);
  book_range(program_, grid_, site, mop);
  return mop.data;
}

/// Connects the statements of each cell, whatever their order in the source.
void ProgramBuilder::link_cells() {
  for (Statement& statement : program_.statements) {
    const CellState& cell = grid_[statement.site.cell];
    if (Mex* mex = std::get_if<Mex>(&statement.action)) {
      verify_complete(program_, statement.site, cell);
      mex->load = cell.port;
    }
    Mop* mop = std::get_if<Mop>(&statement.action);
    if (mop == nullptr) continue;
    const MemoryOpInfo& op = info(mop->op);
    if (op.store && op.local && !program_.mistimed_store && cell.folded != grid_[{statement.site.cell.row, 0}].folded)
      program_.mistimed_store = statement.site;
    const bool conditional = op.local ? op.store && op.code != MemoryOp::kStrq : true;
    mop->condition = conditional && cell.cex >= 0 ? std::get<Cex>(program_.statements[cell.cex].action).out : Value{};
    if (mop->op == MemoryOp::kLdr && mop->port == 0 && program_.mop(cell.port[1]).op == MemoryOp::kLdr) {
      mop->upper = cell.port[1];
      std::get<Mop>(program_.statements[mop->upper].action).has_lower = true;
    }
  }
}

/// One write fills a cell's four address registers on all chips; each that differs by chip then needs more.
void ProgramBuilder::count_register_words() {
  std::vector<bool> written(static_cast<std::size_t>(program_.units) * kColumns);
  int by_chip = router_.chip_constants();
  const auto count = [&](Cell cell, std::initializer_list<Value> addresses) {
    for (const Value address : addresses) {
      if (!program_[address].constant()) continue;
      written[cell.row * kColumns + cell.column] = true;
      if (program_[address].per_chip) ++by_chip;
    }
  };
  for (const auto& [site, action] : program_.statements) {
    if (const Mop* mop = std::get_if<Mop>(&action)) count(site.cell, {mop->base, mop->offset});
    if (const Mex* mex = std::get_if<Mex>(&action)) count(site.cell, {mex->start[0], mex->start[1]});
  }
  HostCounts& counts = program_.counts;
  counts.register_chip_words = by_chip * (program_.chips - 1);
  counts.register_words = router_.constants() + static_cast<int>(std::count(written.begin(), written.end(), true)) +
                          counts.register_chip_words;
}

ProgramPtr ProgramBuilder::build() {
  link_cells();
  divide_memory(program_, grid_);
  sort_statements(program_);
  mark_packed_areas(program_);
  program_.last_row_folded = std::ranges::any_of(grid_.row(program_.rows - 1), &CellState::folded);
  count_register_words();
  return std::make_shared<const Program>(std::move(program_));
}

}  // namespace catena

#include "host/emit/region_text.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace catena {
namespace {

using Origin = ValueInfo::Kind;

class RegionWriter {
 public:
  RegionWriter(const Program& program, std::string_view suffix)
      : program_{program}, suffix_{suffix}, names_(program.values.size()) {
    for (const Statement& statement : program.statements) {
      if (const Exe* exe = std::get_if<Exe>(&statement.action)) {
        if (exe->feedback != Feedback::kNone) program[exe->in[0]].constant() ? name_counter(*exe) : name_sum(*exe);
      } else if (const Mop* mop = std::get_if<Mop>(&statement.action);
                 mop != nullptr && !mop->increment && info(mop->op).registers() == 1) {
        for (const Value address : {mop->base, mop->offset}) name_address(address);
      } else {
        fail("{}: --emit-c cannot write this statement", statement.site.describe());
      }
    }
  }

  RegionText write() {
    std::string text = fmt::format("{}//EMAX5A begin {}{} mapdist={}\n  for (CHIP=0; CHIP<{}; CHIP++) {{\n", before_,
                                   program_.name, suffix_, program_.mapdist, program_.chips);
    if (program_.outer_loop)
      text += fmt::format("  for (INIT1=1,LOOP1=outer_count,{}; LOOP1--; INIT1=0) {{\n", outer_start_);
    text += fmt::format("  for (INIT0=1,LOOP0=inner_count,{}; LOOP0--; INIT0=0) {{\n", inner_start_);
    // A result with a name takes the next free ALU, so it comes before the statements that would move the cursor.
    std::vector<const Statement*> order;
    order.reserve(program_.statements.size());
    for (const Statement& statement : program_.statements) order.push_back(&statement);
    std::ranges::stable_sort(order, {}, [&](const Statement* statement) {
      const Exe* exe = std::get_if<Exe>(&statement->action);
      const bool named =
          (exe != nullptr && !names_[exe->out.id].empty()) || std::ranges::contains(sums_, statement->site.cell);
      return std::pair{statement->site.cell.row, !named};
    });
    int row = -1;
    for (const Statement* statement : order) {
      if (std::exchange(row, statement->site.cell.row) != statement->site.cell.row)
        text += fmt::format("    /* row {} */\n", row);
      const Exe* exe = std::get_if<Exe>(&statement->action);
      text += fmt::format("    {};\n", exe != nullptr ? call(*exe) : call(std::get<Mop>(statement->action)));
    }
    text += fmt::format("  }}{}}}\n//EMAX5A end\n", program_.outer_loop ? "}" : "");
    return {fmt::format("  Ull AR[64][4], BR[64][4][4], CHIP, LOOP1, LOOP0, INIT1, INIT0{};\n", declared_), text};
  }

 private:
  std::string declare(Value value, bool per_chip) {
    const ValueInfo& made = program_[value];
    const std::string name =
        made.name.starts_with("AR[") ? fmt::format("offset{}{}", made.cell.row, made.cell.column) : made.name;
    declared_ += fmt::format(", {}{}", name, per_chip ? fmt::format("[{}]", program_.chips) : "");
    return names_[value.id] = name + (per_chip ? "[CHIP]" : "");
  }

  /// Each loop header starts one counter. Any other starts before the region, so each chip needs its own.
  void name_counter(const Exe& exe) {
    std::string& header = exe.feedback == Feedback::kLine ? inner_start_ : outer_start_;
    const std::string start =
        fmt::format("{}={}", declare(exe.out, program_[exe.in[0]].per_chip || !header.empty()), operand(exe.in[0]));
    if (header.empty()) {
      header = start;
    } else {
      before_ += fmt::format("  for (CHIP=0; CHIP<{}; CHIP++) {};\n", program_.chips, start);
    }
  }

  /// An accumulator that starts from a load has that load's name.
  void name_sum(const Exe& exe) {
    const Cell cell = sums_.emplace_back(program_[exe.out].cell);
    names_[exe.in[0].id] = names_[exe.out.id] = fmt::format("sum{}_{}", cell.row, cell.column);
    declared_ += ", " + names_[exe.out.id];
  }

  /// An ALU's register cannot be an address.
  void name_address(Value value) {
    if (program_[value].kind == Origin::kExe && names_[value.id].empty()) declare(value, false);
  }

  [[nodiscard]] std::string operand(Value value, std::string_view none = "0LL") const {
    if (!value) return std::string{none};
    if (!names_[value.id].empty()) return names_[value.id];
    const ValueInfo& made = program_[value];
    switch (made.kind) {
      case Origin::kLiteral: return made.name + "LL";
      case Origin::kArgument: return made.name + (made.per_chip ? "[CHIP]" : "");
      case Origin::kLoad: return fmt::format("BR[{}][{}][{}]", made.cell.row, made.cell.column, made.port);
      default: return fmt::format("AR[{}][{}]", made.cell.row, made.cell.column);
    }
  }

  [[nodiscard]] std::string call(const Exe& exe) const {
    const Function& function = exe.function;
    const std::string out = operand(exe.out);
    std::string first = exe.feedback == Feedback::kNone ? operand(exe.in[0]) : out;
    if (exe.feedback == Feedback::kLine) first = fmt::format("INIT0?{0}:{0}", out);
    const std::string second = exe.first_only ? fmt::format("INIT0?{}:0", operand(exe.in[1])) : operand(exe.in[1]);
    return fmt::format("exe({}, &{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})", info(function.op).name, out, first,
                       info(function.expand[0]).name, second, info(function.expand[1]).name, operand(exe.in[2]),
                       info(function.expand[2]).name, info(function.logic).name, operand(exe.in[3]),
                       info(function.shift).name, operand(exe.in[4]));
  }

  [[nodiscard]] std::string call(const Mop& mop) const {
    const MemoryOpInfo& op = info(mop.op);
    const Range& range = mop.range;
    return fmt::format("mop({}, {}, &{}, {}, {}, {}, {}, {}, 0, {}, {}, {})", op.name, op.lanes() == 2 ? 3 : 1,
                       operand(mop.data[0]), operand(mop.base), operand(mop.offset), info(mop.mask).name,
                       operand(range.top), operand(range.length), operand(range.force, "0"),
                       operand(range.other_top, "(Ull)NULL"), operand(range.length));
  }

  const Program& program_;
  std::string_view suffix_;
  std::vector<Cell> sums_;
  std::vector<std::string> names_;  ///< by value, of the results that are not spelt as registers
  std::string declared_, before_, outer_start_, inner_start_;
};

}  // namespace

RegionText region_text(const Program& program, std::string_view suffix) {
  return RegionWriter{program, suffix}.write();
}

}  // namespace catena

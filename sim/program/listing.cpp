#include "sim/program/listing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace catena {
namespace {

/// "FMA" for "OP_FMA".
std::string_view stem(std::string_view name) { return name.substr(name.find('_') + 1); }

class Describer {
 public:
  explicit Describer(const Program& program) : program_{program} {}

  std::string operator()(const Exe& exe) const {
    std::vector<std::string> inputs;
    for (int i = 0; i < std::ssize(exe.in); ++i) {
      if (!exe.in[i]) continue;
      std::string text = name(exe.in[i]);
      if (i == 0 && exe.feedback != Feedback::kNone) {
        text = fmt::format("itself (each {} from {})", exe.feedback == Feedback::kLine ? "line" : "launch", text);
      }
      if (i == 1 && exe.first_only) text += " (once a line)";
      if (i < 3 && exe.function.expand[i] != Expand::kWhole) {
        text += fmt::format(".{}", stem(info(exe.function.expand[i]).name));
      }
      inputs.push_back(text);
    }
    return fmt::format("{} <- {}{}", name(exe.out), fmt::join(inputs, ", "), exe.folded ? "  (folded)" : "");
  }

  std::string operator()(const Cex& cex) const {
    return fmt::format("{} <- {}, pattern {:#06x}", name(cex.out), names(cex.in), cex.pattern);
  }

  std::string operator()(const Mex& mex) const { return fmt::format("{} <- {}", names(mex.out), names(mex.start)); }

  std::string operator()(const Mop& mop) const {
    const std::string mask = mop.mask == Mask::kD0 ? "" : fmt::format(".{}", stem(info(mop.mask).name));
    const std::string place = mop.increment ? fmt::format("[{}++]", name(mop.base))
                                            : fmt::format("[{} + {}{}]", name(mop.base), name(mop.offset), mask);
    if (!info(mop.op).store) return fmt::format("{} <- {}", names(mop.data), place);
    return fmt::format("{} <- {}{}", place, names(mop.data), mop.condition ? " if " + name(mop.condition) : "");
  }

  std::string operator()(const Area& area) const {
    constexpr std::array<std::string_view, 4> kRoles{"load", "store", "prefetch", "drain"};
    constexpr std::array<std::string_view, 3> kSizes{"quarter", "half", "whole"};
    const std::string_view size = kSizes.at(area.partition.quarters / 2);
    if (area.scratch) return fmt::format("{:<9}{:<8} never transferred", "scratch", size);
    std::string text = fmt::format("{:<9}{:<8} {}, {} words", kRoles.at(static_cast<int>(area.role)), size,
                                   name(area.range.top), name(area.range.length));
    if (name(area.range.force) != "0") text += ", force " + name(area.range.force);
    if (area.range.other_top) text += ", overlapped with " + name(area.range.other_top);
    if (const Area& leader = program_.areas[area.leader]; &leader != &area) {
      text += fmt::format(", shared with row {}", leader.site.cell.row);
    }
    return text;
  }

 private:
  [[nodiscard]] std::string name(Value value) const { return value ? program_[value].name : "0"; }

  template <std::size_t N>
  [[nodiscard]] std::string names(const std::array<Value, N>& values) const {
    std::vector<std::string> list;
    for (const Value value : values) {
      if (value) list.push_back(name(value));
    }
    return fmt::format("{}", fmt::join(list, ", "));
  }

  const Program& program_;
};

}  // namespace

std::string mnemonic(const Statement& statement) {
  if (const Mop* mop = std::get_if<Mop>(&statement.action)) return std::string{stem(info(mop->op).name)};
  const Exe* exe = std::get_if<Exe>(&statement.action);
  if (exe == nullptr) return std::holds_alternative<Cex>(statement.action) ? "CEX" : "MEX";
  const Function& function = exe->function;
  std::string text{stem(info(function.op).name)};
  if (function.logic != Logic::kNop) text += fmt::format(".{}", stem(info(function.logic).name));
  if (function.shift != Shift::kNop) text += fmt::format(".{}", stem(info(function.shift).name));
  return text;
}

std::string listing(const Program& program) {
  std::string text =
      fmt::format("{}: {} of {} rows, {} chip{}, mapdist {}\nrow col  operation\n", program.name, program.rows,
                  program.units, program.chips, program.chips == 1 ? "" : "s", program.mapdist);
  for (const Statement& statement : program.statements) {
    text += fmt::format("{:3} {:3}  {:<9} {}\n", statement.site.cell.row, statement.site.cell.column,
                        mnemonic(statement), std::visit(Describer{program}, statement.action));
  }
  std::vector<const Area*> areas;
  areas.reserve(program.areas.size());
  for (const Area& area : program.areas) areas.push_back(&area);
  std::ranges::stable_sort(areas, {}, [](const Area* area) { return area->site.cell.row; });
  text += "row col  local memory\n";
  for (const Area* area : areas) {
    text += fmt::format("{:3} {:3}  {}\n", area->site.cell.row, area->site.cell.column, Describer{program}(*area));
  }
  return text;
}

}  // namespace catena

#include "sim/trace/events.hpp"

namespace catena {
namespace {

bool folded(const Program& program, const Statement& statement) {
  if (const Exe* exe = std::get_if<Exe>(&statement.action)) return exe->folded;
  const Mop* mop = std::get_if<Mop>(&statement.action);
  return mop != nullptr && mop->area >= 0 && info(mop->op).store && program.areas[mop->area].folded;
}

}  // namespace

int delay_of(const Program& program, const Statement& statement) {
  const Cell cell = statement.site.cell;
  return (cell.row + (folded(program, statement) ? 1 : 0)) * kCyclesPerRow + cell.column;
}

std::string_view name_of_transfer(const Span& span) {
  const bool beside = span.phase == Phase::kExec;
  if (span.transfer.direction == Transfer::Direction::kLoad) return beside ? "prefetch" : "load";
  return beside ? "post-drain" : "drain";
}

bool is_float(const Statement& statement) {
  const Exe* exe = std::get_if<Exe>(&statement.action);
  return exe != nullptr && exe->function.op >= Op::kCfma && exe->function.op <= Op::kFad;
}

}  // namespace catena

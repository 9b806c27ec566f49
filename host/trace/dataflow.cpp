#include "host/trace/dataflow.hpp"

#include <span>

namespace catena {
namespace {

std::vector<Value> present(std::span<const Value> values) {
  std::vector<Value> list{values.begin(), values.end()};
  std::erase(list, Value{});
  return list;
}

}  // namespace

std::vector<Value> inputs_of(const Program& program, const Statement& statement) {
  if (const Exe* exe = std::get_if<Exe>(&statement.action)) return present(exe->in);
  if (const Cex* cex = std::get_if<Cex>(&statement.action)) return present(cex->in);
  if (const Mex* mex = std::get_if<Mex>(&statement.action))
    return {program.mop(mex->load[0]).data[0], program.mop(mex->load[1]).data[0]};
  const Mop& mop = std::get<Mop>(statement.action);
  if (!info(mop.op).store) return present(std::array{mop.base, mop.offset});
  return present(std::array{mop.base, mop.offset, mop.data[0], mop.data[1], mop.data[2], mop.data[3], mop.condition});
}

std::vector<Value> results_of(const Statement& statement) {
  if (const Exe* exe = std::get_if<Exe>(&statement.action)) return {exe->out};
  if (const Cex* cex = std::get_if<Cex>(&statement.action)) return {cex->out};
  if (const Mex* mex = std::get_if<Mex>(&statement.action)) return present(mex->out);
  const Mop& mop = std::get<Mop>(statement.action);
  return info(mop.op).store ? std::vector<Value>{} : present(mop.data);
}

std::vector<int> makers_of(const Program& program) {
  std::vector<int> makers(program.values.size(), -1);
  for (int index = 0; index < std::ssize(program.statements); ++index) {
    for (const Value value : results_of(program.statements[index])) makers[value.id] = index;
  }
  return makers;
}

}  // namespace catena

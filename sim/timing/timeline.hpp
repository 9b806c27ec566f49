#pragma once

#include <map>

#include "sim/timing/platform.hpp"

namespace catena {

/// One device's modelled time. It gathers steps and runs them on the platform in batches.
class Timeline {
 public:
  explicit Timeline(const Machine& machine) : machine_{machine} {}

  void launch(const Launch& launch, const Schedule& schedule);
  void drain(const Schedule& schedule);
  void work(HostWork work);

  Counters total();
  /// What each program's launches and drains took, in the order of their first launches.
  std::vector<std::pair<ProgramPtr, Counters>> by_program();
  /// The cycle at which the last launch began to execute. Only valid straight after `launch`.
  std::uint64_t last_start();

 private:
  struct Account {
    ProgramPtr program;  ///< none for the work before the first launch
    Elapsed elapsed;
    Counters counts;
  };

  void flush();
  void added(std::size_t first);
  static Counters counters(const Account& account);

  const Machine& machine_;
  Script script_;
  std::vector<Account> accounts_{1};
  std::map<const Program*, std::size_t> account_of_;
  std::size_t current_ = 0;
};

}  // namespace catena

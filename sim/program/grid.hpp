#pragma once
// The resources of each cell, as a program under construction claims them.

#include <array>
#include <optional>
#include <vector>

#include "sim/error.hpp"
#include "sim/program/program.hpp"

namespace catena {

/// Refuses a program that breaks a rule of the machine at `site`.
template <class... Args>
[[noreturn]] void reject(const Site& site, fmt::format_string<Args...> format, Args&&... args) {
  fail("{}: {}", site.describe(), fmt::format(format, std::forward<Args>(args)...));
}

/// Each cell has four output registers. Loads fill 0 and 1, by port, and the ALU this one.
inline constexpr int kAluRegister = 2;

struct CellState {
  static constexpr int kFree = -1;
  static constexpr int kTransfer = -2;  ///< a port that a prefetch or post-drain needs

  bool has_exe = false;   ///< true even for an exe that only moves the cursor
  bool alu_busy = false;  ///< false for such an exe
  bool folded = false;
  bool prefetch = false;
  bool stores_passed_value = false;
  int cex = kFree;  ///< statements
  int mex = kFree;
  std::array<int, 2> port{kFree, kFree};
  std::array<Value, 4> registers;
  std::optional<Area> area;
};

class Grid {
 public:
  explicit Grid(int rows) : rows_(rows) {}

  [[nodiscard]] int rows() const { return static_cast<int>(rows_.size()); }
  std::array<CellState, kColumns>& row(int index) { return rows_[index]; }
  CellState& operator[](Cell cell) { return rows_[cell.row][cell.column]; }

 private:
  std::vector<std::array<CellState, kColumns>> rows_;
};

}  // namespace catena

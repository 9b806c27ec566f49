// Multiplies two matrices on the array, and prints what that costs.

#include <iostream>

#include "kernels/planner.hpp"
#include "sim/machine/machine_file.hpp"

int main() {
  const catena::Machine machine = catena::load_machine("imax2");
  const catena::MatmulShape shape{.rows = 64, .depth = 32, .columns = 16};
  const std::vector<float> a(64 * 32, 2);
  const std::vector<float> b(32 * 16, 3);
  std::vector<float> c(64 * 16);

  catena::Planner planner{machine};
  const catena::Outcome outcome = catena::run(*planner.plan(shape), machine, {.first = a, .second = b, .output = c});
  std::cout << "c[0] = " << c[0] << " in " << outcome.counters.total() << " cycles\n";
}

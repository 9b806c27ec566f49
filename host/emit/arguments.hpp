#pragma once

#include <string>

#include "kernels/plan.hpp"

namespace catena {

/// What emitted C calls each buffer.
inline constexpr PerBuffer<std::string_view> kBufferNames{{"first_tensor", "second_tensor", "bias_tensor",
                                                           "output_tensor", "packed_first", "packed_second",
                                                           "packed_bias", "packed_output", "zeros"}};

struct ArgumentsText {
  std::string tables;        ///< at file scope
  std::string declarations;  ///< of the arguments, `outer_count`, `inner_count` and `drain_first`
  std::string assignments;   ///< inside the plan's loops
  bool drains = false;       ///< whether `drain_first` is ever set
};

/// The C variable that counts one of a plan's loops.
std::string loop_variable(const Loop& loop);

/// C that sets the arguments of each launch. It records the plan's launches, and writes each argument as a sum of
/// multiples of the loop variables, with tables for what is left. `addresses` count from the C variable `memory`.
ArgumentsText arguments_text(const Plan& plan, const Machine& machine, const Addresses& addresses);

}  // namespace catena

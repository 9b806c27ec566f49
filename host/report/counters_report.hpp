#pragma once
// The parts that the reports of kernels and of IMAX programs share.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "sim/checks/hazard.hpp"
#include "sim/machine/machine.hpp"
#include "sim/timing/counters.hpp"

namespace catena {

using Json = nlohmann::ordered_json;

/// "imax2: 1 chip of 64 units, 128 KiB each, 150 MHz, 2024 driver"
std::string describe(const Machine& machine);
/// "180 launches, 15.8 MB loaded, 11.1 MB drained"
std::string describe_traffic(const Counters& counters);

/// What is busy for longest.
struct Bound {
  std::string_view name;  ///< as JSON has it
  std::string_view explanation;
  std::uint64_t cycles;
};

/// Compute, transfer, configuration and host.
std::array<Bound, 4> bounds_of(const Counters& counters);
Bound bound_of(const Counters& counters);

/// Cells for each phase and then the total, after `label`.
std::vector<std::string> phase_heading(std::string label);
std::vector<std::string> phase_cycles(std::string label, const Counters& counters);
std::vector<std::string> phase_shares(std::string label, const Counters& counters);

/// The cycles and shares of the phases, the traffic, and a caution if the link is ideal.
std::string phase_table(const Machine& machine, const Counters& counters);

/// JSON has no infinity, and a null could be taken for a pass.
double finite_error(double error);
/// A report's `format` and `machine`.
Json start_json(const Machine& machine);
/// Adds `launches`, `cycles`, `busy`, `bytes`, `transfers` and `modeled_seconds`.
void add_counters(Json& json, const Machine& machine, const Counters& counters);
void add_hazards(Json& json, const HazardLog& log);
/// Text that is not UTF-8, such as a file name, is kept as far as it can be.
std::string dump(const Json& json);
/// `text` in quotes, likewise.
std::string json_string(std::string_view text);

}  // namespace catena

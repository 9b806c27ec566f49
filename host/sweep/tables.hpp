#pragma once
// A finished sweep as tables. docs/sweeps.md lists the columns.

#include "host/sweep/sweep.hpp"

namespace catena {

void write_csv(std::ostream& out, const Sweep& sweep);
void write_layers_csv(std::ostream& out, const Sweep& sweep);
void write_json(std::ostream& out, const Sweep& sweep);
/// The rows of either CSV file, as a JSON list of flat objects.
std::string rows_json(const Sweep& sweep, bool layers);

/// For people: a heading, and a row for each point. That of a failed point is its values and then the error.
std::vector<std::vector<std::string>> summary_rows(const SweepGrid& grid);
/// What the estimates and the marks in that table mean.
std::string summary_note(const SweepGrid& grid);
std::string summary_text(const Sweep& sweep);

/// "1.23 mJ"

}  // namespace catena

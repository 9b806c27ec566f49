#pragma once

#include "host/report/snapshots.hpp"

namespace catena {

/// The report as one HTML file that needs nothing else. `batch` is the one that a network's layers are from.
std::string report_page(const RunVerdict& verdict, const Journal& journal, const Snapshots& snapshots,
                        std::uint64_t batch);

}  // namespace catena

#pragma once

#include "host/report/snapshots.hpp"

namespace catena {

/// The JSON that the scripts in host/report/page draw.
std::string page_data(const RunVerdict& verdict, const Journal& journal, const Snapshots& snapshots,
                      std::uint64_t batch);

}  // namespace catena

#include "host/trace/journal.hpp"

#include "sim/error.hpp"
#include "sim/trace/printable.hpp"

namespace catena {

std::string names_on_array(const std::vector<RunPart>& parts) {
  std::vector<std::string> names;
  for (const RunPart& part : parts) {
    if (part.counters.launches > 0) names.push_back(printable(part.name));
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace catena

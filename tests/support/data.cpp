#include "support/data.hpp"

#include <fstream>
#include <sstream>

#include "host/cc/driver/system.hpp"

namespace catena::test {
namespace {

std::vector<std::string> fields(const std::string& line) {
  std::vector<std::string> list;
  std::istringstream in{line};
  for (std::string field; std::getline(in, field, ',');) list.push_back(field);
  return list;
}

}  // namespace

std::filesystem::path data_path(std::string_view relative) {
  const char* const root = std::getenv("CATENA_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  const std::filesystem::path path = root == nullptr ? "" : std::filesystem::path{root} / relative;
  return std::filesystem::exists(path) ? path : "";
}

std::vector<Row> read_csv(const std::filesystem::path& path) {
  std::ifstream in{path};
  std::string line;
  std::getline(in, line);
  const std::vector<std::string> names = fields(line);
  std::vector<Row> rows;
  while (std::getline(in, line)) {
    Row& row = rows.emplace_back();
    const std::vector<std::string> values = fields(line);
    for (std::size_t i = 0; i < names.size(); ++i) row[names[i]] = values.at(i);
  }
  return rows;
}

std::filesystem::path scratch_file(std::string_view name, std::string_view contents) {
  static cc::ScratchFolder folder;
  std::filesystem::path path = folder.fresh(name);
  cc::write_file(path, contents);
  return path;
}

}  // namespace catena::test

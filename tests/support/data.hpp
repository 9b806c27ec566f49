#pragma once
// Test data that is not part of the project, and scratch files.

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

/// Declares the path `name`, or skips the test if the outside data is not there.
#define CATENA_NEEDS_DATA(name, relative)                       \
  const std::filesystem::path name = test::data_path(relative); \
  if ((name).empty()) GTEST_SKIP() << "set CATENA_TEST_DATA to a folder that holds " << (relative)

namespace catena::test {

/// Empty if it does not exist.
std::filesystem::path data_path(std::string_view relative);

/// A line of a CSV file without quotes, by column.
using Row = std::map<std::string, std::string>;
std::vector<Row> read_csv(const std::filesystem::path& path);

/// Writes a file that belongs to the running test.
std::filesystem::path scratch_file(std::string_view name, std::string_view contents);

/// The message of the Error that `work` throws; empty if it throws none.
template <class Work>
std::string error_of(Work work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

}  // namespace catena::test

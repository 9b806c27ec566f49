#pragma once

#include <filesystem>
#include <fstream>

namespace catena {

/// A file that appears whole or not at all. It is written beside its target and renamed by `commit`.
/// A device or a pipe is written directly, and "-" is standard output.
class OutputFile {
 public:
  /// Fails at once if the file cannot be written, so open it before any long work.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream();
  void commit();

 private:
  void open();

  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  std::ofstream file_;
};

}  // namespace catena

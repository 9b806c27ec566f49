#pragma once

#include <filesystem>
#include <fstream>

namespace catena {

/// A file that appears whole or not at all. It is written beside its target, under no name where the file system allows
/// that, so that even a killed process leaves nothing behind. A device or a pipe is written directly, and "-" is
/// standard output.
class OutputFile {
 public:
  /// Fails at once if the file cannot be written, so open it before any long work.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream();
  /// Fails if a write so far has, so that a long run need not go on with a full disk.
  void check();
  void commit();

 private:
  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  int unnamed_ = -1;
  std::ofstream file_;
};

}  // namespace catena

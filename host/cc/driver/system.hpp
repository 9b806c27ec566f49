#pragma once
// Files and other programs.

#include <filesystem>
#include <string>
#include <vector>

namespace catena::cc {

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view text);

/// Runs a program from PATH, with no shell, and returns its exit status.
int run_program(const std::vector<std::string>& command);

/// A new private folder, removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// A path for a file called `name` that no earlier call gave.
  std::filesystem::path fresh(const std::filesystem::path& name);
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int count_ = 0;
};

}  // namespace catena::cc

#pragma once

#include <map>
#include <optional>

#include "host/cc/driver/system.hpp"
#include "host/cc/region/tokens.hpp"

namespace catena::cc {

/// Gets sources ready for the system's preprocessor. The markers are comments, which it would drop, and an include of
/// emax6.h may name any folder, or find the authors' own file there. So a file that has either, or includes one that
/// does, is replaced by a copy in which markers are tokens and those includes name Catena's files.
class Sources {
 public:
  Sources(ScratchFolder& scratch, std::vector<std::filesystem::path> include_folders, Warnings& warnings);

  /// The file to preprocess in place of `source`, which may be `source` itself.
  std::filesystem::path prepare(const std::filesystem::path& source);

  /// Puts the users' own paths back into the preprocessor's output.
  [[nodiscard]] std::string restore_names(std::string text) const;
  /// The same for a list of dependencies, from which Catena's own files are dropped.
  [[nodiscard]] std::string restore_dependencies(std::string text) const;

 private:
  /// Each returns the new line, or nothing to keep the old one.
  std::optional<std::string> mark(const std::string& line, const Token& place);
  std::optional<std::string> redirect(const std::string& line, const std::filesystem::path& folder, bool& needs_copy);

  ScratchFolder& scratch_;
  std::vector<std::filesystem::path> include_folders_;
  Warnings& warnings_;
  std::map<std::filesystem::path, std::filesystem::path> prepared_;  ///< by canonical path
  std::map<std::string, std::string> originals_;                     ///< by the path of a copy
};

}  // namespace catena::cc

#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct zip;

namespace catena {

inline constexpr std::string_view kZipMagic = "PK";

/// A ZIP archive that is read into memory, a member at a time. Errors leave out the archive's name.
class ZipArchive {
 public:
  /// Refuses an archive whose members would expand past its Allowance.
  explicit ZipArchive(const std::filesystem::path& path);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::string read(const std::string& name) const;

 private:
  std::shared_ptr<zip> archive_;
  std::vector<std::string> names_;
};

}  // namespace catena

#include "host/formats/zip.hpp"

#include <zip.h>

#include "host/formats/allowance.hpp"

namespace catena {

ZipArchive::ZipArchive(const std::filesystem::path& path) {
  int code = 0;
  archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code), zip_discard);
  if (code == ZIP_ER_MEMORY) throw std::bad_alloc{};
  if (!archive_) fail("it begins as a ZIP archive, but is cut off or damaged");
  Allowance allowance{std::filesystem::file_size(path)};
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive_.get(), 0); ++index) {
    zip_stat_t member{};
    if (zip_stat_index(archive_.get(), index, 0, &member) != 0) fail("{}", zip_strerror(archive_.get()));
    allowance.take(member.size);
    names_.emplace_back(member.name);
  }
}

std::string ZipArchive::read(const std::string& name) const {
  zip_stat_t member{};
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file{zip_fopen(archive_.get(), name.c_str(), 0), zip_fclose};
  if (!file || zip_stat(archive_.get(), name.c_str(), 0, &member) != 0)
    fail("its member '{}' cannot be read: {}", name, zip_strerror(archive_.get()));
  // Asking for one byte more makes libzip reach the end and compare the checksum.
  std::string bytes(member.size + 1, '\0');
  const zip_int64_t count = zip_fread(file.get(), bytes.data(), bytes.size());
  bytes.pop_back();
  if (count != std::ssize(bytes) || zip_fread(file.get(), &member, 1) != 0)
    fail("its member '{}' is damaged: the size or the checksum is not the stated one", name);
  return bytes;
}

}  // namespace catena

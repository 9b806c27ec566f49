#include "host/formats/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "sim/error.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, std::error_code error = {errno, std::generic_category()}) {
  fail("cannot write {}: {}", path.string(), error.message());
}

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

OutputFile::OutputFile(const fs::path& path) : name_{path} {
  if (path == "-") return;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    target_ = fs::weakly_canonical(fs::absolute(path), error);
    if (error) cannot_write(name_, error);
    draft_ = target_.parent_path() / fmt::format(".catena.{}.{}.part", getpid(), static_cast<void*>(this));
    constexpr mode_t kReadWrite = 0666;
    unnamed_ = ::open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kReadWrite);
  }
  file_.open(unnamed_ >= 0 ? fs::path{path_of(unnamed_)} : (draft_.empty() ? name_ : draft_), std::ios::binary);
  if (file_) return;
  const std::error_code cause{errno, std::generic_category()};
  if (unnamed_ >= 0) close(unnamed_);
  cannot_write(name_, cause);
}

OutputFile::~OutputFile() {
  if (unnamed_ >= 0) close(unnamed_);
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

std::ostream& OutputFile::stream() { return name_ == "-" ? std::cout : file_; }

void OutputFile::check() {
  if (!stream()) cannot_write(name_);
}

void OutputFile::commit() {
  stream().flush();
  if (file_.is_open()) file_.close();
  check();
  // A link cannot replace a file, so the draft gets its name for a moment.
  if (unnamed_ >= 0 && linkat(AT_FDCWD, path_of(unnamed_).c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    cannot_write(name_);
  std::error_code error;
  if (!draft_.empty()) fs::rename(draft_, target_, error);
  if (error) cannot_write(name_, error);
  draft_.clear();
}

}  // namespace catena

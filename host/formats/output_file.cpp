#include "host/formats/output_file.hpp"

#include <unistd.h>

#include <iostream>

#include "sim/error.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, std::error_code error = {errno, std::generic_category()}) {
  fail("cannot write {}: {}", path.string(), error.message());
}

}  // namespace

OutputFile::OutputFile(const fs::path& path) : name_{path} {
  if (path == "-") return;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    target_ = fs::weakly_canonical(fs::absolute(path), error);
    if (error) cannot_write(name_, error);
    draft_ = target_.parent_path() / fmt::format(".{}.{}.part", target_.filename().string(), getpid());
  }
  open();
  if (draft_.empty()) return;
  // That was only a trial, so that a run which is interrupted leaves nothing behind.
  file_.close();
  fs::remove(draft_, error);
}

void OutputFile::open() {
  file_.open(draft_.empty() ? name_ : draft_, std::ios::binary);
  if (!file_) cannot_write(name_);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

std::ostream& OutputFile::stream() {
  if (name_ == "-") return std::cout;
  if (!file_.is_open()) open();
  return file_;
}

void OutputFile::commit() {
  const std::ostream& out = stream().flush();
  if (file_.is_open()) file_.close();
  if (!out) cannot_write(name_);
  std::error_code error;
  if (!draft_.empty()) fs::rename(draft_, target_, error);
  if (error) cannot_write(name_, error);
  draft_.clear();
}

}  // namespace catena

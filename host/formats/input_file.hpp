#pragma once

#include <filesystem>
#include <fstream>

#include "sim/error.hpp"

namespace catena {

/// Opens a regular file. The Error gives only the cause, for `about` to put the name before.
inline std::ifstream open_input(const std::filesystem::path& path) {
  std::error_code error;
  std::ignore = std::filesystem::file_size(path, error);
  if (error) fail("{}", error.message());
  std::ifstream in{path, std::ios::binary};
  if (!in) fail("{}", std::generic_category().message(errno));
  return in;
}

/// The file's first `most` bytes, or all of a shorter one.
inline std::string read_bytes(const std::filesystem::path& path, std::uintmax_t most = UINTMAX_MAX) {
  std::ifstream in = open_input(path);
  std::string bytes(std::min(std::filesystem::file_size(path), most), '\0');
  if (!in.read(bytes.data(), std::ssize(bytes))) fail("it could not be read to its end");
  return bytes;
}

/// A file that a model names. Throws an Error if the name, or a link on the way, leads out of the model's folder.
inline std::filesystem::path inside(const std::filesystem::path& folder, const std::filesystem::path& name) {
  std::error_code error;
  std::filesystem::path path = std::filesystem::canonical(folder / name, error);
  if (error) fail("{}", error.message());
  if (*path.lexically_relative(std::filesystem::canonical(folder)).begin() == "..")
    fail("it lies outside the model's folder\n  copy it in beside the model");
  return path;
}

/// Returns what `work` does, and puts `place` before the message of an Error from it.
template <class Work>
auto about(std::string_view place, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

}  // namespace catena

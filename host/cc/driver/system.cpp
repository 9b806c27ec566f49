#include "host/cc/driver/system.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>

#include "host/formats/output_file.hpp"
#include "sim/error.hpp"

namespace catena::cc {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  const std::ifstream in{path, std::ios::binary};
  if (!in) fail("cannot read {}: {}", path.string(), std::generic_category().message(errno));
  std::ostringstream text;
  text << in.rdbuf();
  return std::move(text).str();
}

void write_file(const fs::path& path, std::string_view text) {
  OutputFile file{path};
  file.stream() << text;
  file.commit();
}

int run_program(const std::vector<std::string>& command) {
  std::vector<std::string> copy = command;
  std::vector<char*> words;
  words.reserve(copy.size() + 1);
  for (std::string& word : copy) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ); error != 0) {
    fail("cannot run {}: {}", command[0], std::generic_category().message(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::absolute(fs::temp_directory_path() / "catena-XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr) fail("cannot create {}: {}", pattern, std::generic_category().message(errno));
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path ScratchFolder::fresh(const fs::path& name) {
  const fs::path folder = path_ / std::to_string(++count_);
  fs::create_directory(folder);
  return folder / name;
}

}  // namespace catena::cc

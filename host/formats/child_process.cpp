#include "host/formats/child_process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <system_error>

#include "sim/error.hpp"

namespace catena {
namespace {

enum class Outcome : std::uint64_t { kResult, kError, kNoMemory };

struct Header {
  Outcome outcome = Outcome::kResult;
  std::uint64_t bytes = 0;
};

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void serve(const std::function<std::string()>& work, unsigned seconds, std::FILE* out) noexcept {
  const rlimit time{seconds, seconds};
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &no_core);
  close(STDERR_FILENO);
  Header header;
  std::string text;
  try {
    text = work();
  } catch (const Error& error) {
    header.outcome = Outcome::kError;
    text = error.what();
  } catch (const std::bad_alloc&) {
    header.outcome = Outcome::kNoMemory;
  }
  header.bytes = text.size();
  std::fwrite(&header, sizeof header, 1, out);
  std::fwrite(text.data(), 1, text.size(), out);
  // Without the parent's exit handlers and buffers.
  _exit(std::fflush(out));
}

}  // namespace

std::optional<std::string> in_child_process(const std::function<std::string()>& work, unsigned seconds) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot make a pipe: {}", std::generic_category().message(errno));
  File in{fdopen(ends[0], "r"), std::fclose};
  File out{fdopen(ends[1], "w"), std::fclose};
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process: {}", std::generic_category().message(errno));
  if (child == 0) {
    in.reset();
    serve(work, seconds, out.get());
  }
  out.reset();
  // Closing the pipe ends a child that is still writing.
  const std::shared_ptr<void> reaper{nullptr, [&](void* /*nothing*/) {
                                       in.reset();
                                       waitpid(child, nullptr, 0);
                                     }};
  Header header;
  if (std::fread(&header, sizeof header, 1, in.get()) != 1) return {};
  if (header.outcome == Outcome::kNoMemory) throw std::bad_alloc{};
  std::string text(header.bytes, '\0');
  if (std::fread(text.data(), 1, text.size(), in.get()) != text.size()) return {};
  if (header.outcome == Outcome::kError) throw Error{text};
  return text;
}

}  // namespace catena

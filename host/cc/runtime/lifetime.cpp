#include "host/cc/runtime/lifetime.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "sim/error.hpp"

namespace catena::cc {
namespace {

constexpr int kCheckFailed = 1;
constexpr int kBadInput = 2;
/// How long a crashed thread waits for the summary, which may need a lock that it holds.
constexpr unsigned kGraceSeconds = 2;

/// A signal handler can do next to nothing, so it wakes a thread that prints the summary.
struct Ending {
  pid_t process = getpid();  ///< a forked child prints no summary
  sem_t wake{};
  std::atomic<int> signal = 0;
  std::atomic<bool> begun = false;
};

Ending& ending() {
  static Ending state;
  return state;
}

[[noreturn]] void leave(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  kill(getpid(), signal);
}

/// Returns if no check failed.
void finish(bool interrupted) {
  while (ending().begun.exchange(true)) pause();
  if (at_boundary([&] { return session().finish(interrupted); })) leave(kCheckFailed);
}

void on_signal(int signal) {
  const bool fault = signal == SIGSEGV || signal == SIGBUS;
  if (fault) resume_after_fault();
  if (getpid() != ending().process || ending().signal.exchange(signal) != 0) return die_of(signal);
  sem_post(&ending().wake);
  if (fault || signal == SIGABRT) {
    sleep(kGraceSeconds);  // NOLINT(concurrency-mt-unsafe)
    die_of(signal);
  }
}

void await_signal() {
  sigset_t all{};
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  while (sem_wait(&ending().wake) != 0) {
  }
  finish(true);
  sigemptyset(&all);
  pthread_sigmask(SIG_SETMASK, &all, nullptr);
  die_of(ending().signal);
}

void handle_signals() {
  sem_init(&ending().wake, 0, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_NODEFER | SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
  std::thread{await_signal}.detach();
}

/// The library's other objects are made first, so that they are still there at exit.
struct Start {
  Start() {
    at_boundary([] {
      session();
      handle_signals();
    });
    std::atexit([] {
      if (getpid() == ending().process) finish(false);
    });
  }
};
const Start kStart;

}  // namespace

Session& session() {
  // Never destroyed, since the program's threads may outlive `main`.
  static auto* const instance = new Session;
  return *instance;
}

void give_up(const std::exception& error) {
  std::fflush(stdout);
  fmt::print(stderr, "catena: {}\n", error.what());
  leave(kBadInput);
}

}  // namespace catena::cc

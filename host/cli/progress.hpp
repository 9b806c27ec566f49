#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>

namespace catena {

/// A bar on standard error, if that is a terminal. It appears only once the work has taken a while, and leaves no
/// trace.
class ProgressBar {
 public:
  explicit ProgressBar(std::string unit) : unit_{std::move(unit)} {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(std::int64_t done, std::int64_t all) {
    constexpr int kWidth = 30;
    const auto now = Clock::now();
    if (now - drawn_ < std::chrono::milliseconds{200} || isatty(STDERR_FILENO) == 0) return;
    drawn_ = now;
    const double share = static_cast<double>(done) / static_cast<double>(all);
    const double left = std::chrono::duration<double>(now - start_).count() * (1 - share) / share;
    fmt::print(stderr, "\r[{:<{}}] {} of {} {}, {:.0f} s left\x1b[K",
               std::string(static_cast<int>(share * kWidth), '#'), kWidth, done, all, unit_, left);
  }

  void clear() {
    if (std::exchange(drawn_, start_) != start_) std::fputs("\r\x1b[K", stderr);
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string unit_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace catena

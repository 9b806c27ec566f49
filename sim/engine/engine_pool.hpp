#pragma once

#include <mutex>

#include "sim/engine/vector_engine.hpp"

namespace catena {

/// Vector engines for one program, which outlive the devices that borrow them. Analysing a program takes longer than a
/// small kernel runs. Threads may share a pool, and it must outlive what it lends.
class EnginePool {
 public:
  std::shared_ptr<Engine> lend(const Program& program) {
    std::unique_ptr<Engine> engine;
    if (const std::lock_guard lock{mutex_}; !idle_.empty()) {
      engine = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!engine) engine = make_vector_engine(program);
    return {engine.release(), [this](Engine* used) {
              const std::scoped_lock lock{mutex_};
              idle_.emplace_back(used);
            }};
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Engine>> idle_;
};

}  // namespace catena

#pragma once

#include <tbb/task_arena.h>

namespace catena {

/// Lets the parallel loops in `work` use at most `threads`. The usual arena serves where it can, since its threads are
/// still awake from the last loop.
template <class Work>
void on_threads(int threads, const Work& work) {
  if (threads >= tbb::this_task_arena::max_concurrency()) return work();
  tbb::task_arena{threads}.execute(work);
}

}  // namespace catena

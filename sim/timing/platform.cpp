// SystemC elaborates once in a process and runs on one thread at a time. This file is the only one that knows.

#include "sim/timing/platform.hpp"

#include <mutex>

#include "sim/timing/modules.hpp"

namespace catena {
namespace {

struct Platform {
  Platform() {
    host.bus.bind(link.host);
    link.dma.bind(dma.commands);
    link.array.bind(array.commands);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }

  Unit dma{"dma"};
  Unit array{"array"};
  Link link{"link"};
  Host host{"host", dma, array};
};

}  // namespace

void run_on_platform(std::span<const Step> script, Elapsed& elapsed) {
  if (script.empty()) return;
  static std::mutex mutex;
  const std::lock_guard lock{mutex};
  // Never destroyed: a program built with catena cc still asks for its cycles while it exits.
  static auto* const platform = new Platform;
  platform->host.follow(script, elapsed);
  sc_core::sc_start();
}

}  // namespace catena

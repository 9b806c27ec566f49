// SystemC elaborates once in a process and runs on one thread at a time. This file is the only one that knows.

#include "sim/timing/platform.hpp"

#include <mutex>
#include <optional>

#include "sim/timing/modules.hpp"

namespace catena {
namespace {

struct Modules {
  Modules() {
    host.bus.bind(link.host);
    link.dma.bind(dma.commands);
    link.array.bind(array.commands);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
  }

  Unit dma{"dma"};
  Unit array{"array"};
  Link link{"link"};
  Host host{"host", dma.done(), array};
};

class HiddenPlatform final : public Platform {
 public:
  void follow(std::span<const Step> script, Elapsed& elapsed) override {
    const std::scoped_lock lock{mutex_};
    if (!modules_) modules_.emplace();
    modules_->host.follow(script, elapsed);
    sc_core::sc_start();
  }

 private:
  std::mutex mutex_;
  std::optional<Modules> modules_;
};

}  // namespace

Platform& hidden_platform() {
  // Never destroyed: a program built with catena cc still asks for its cycles while it exits.
  static auto* const platform = new HiddenPlatform;
  return *platform;
}

}  // namespace catena

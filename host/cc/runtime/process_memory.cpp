#include "host/cc/runtime/process_memory.hpp"

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstring>
#include <utility>

namespace catena::cc {
namespace {

/// No page is smaller.
constexpr std::size_t kPage = 4096;

[[gnu::tls_model("initial-exec")]] thread_local sigjmp_buf* landing = nullptr;

std::byte* pointer(Address address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Returns false if `work` faulted. It must own nothing.
template <class Work>
bool guarded(Work work) {
  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) return false;
  landing = &here;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  work();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  landing = nullptr;
  return true;
}

/// Tries work(offset, size) on the whole range and, if that faults, on each page. Pages that fault go to `missing`.
template <class Work, class Missing>
void by_pages(Address address, std::size_t size, Work work, Missing missing) {
  if (guarded([&] { work(0, size); })) return;
  for (std::size_t done = 0; done < size;) {
    const std::size_t count = std::min(size - done, kPage - (address + done) % kPage);
    if (!guarded([&] { work(done, count); })) missing(done, count);
    done += count;
  }
}

}  // namespace

void resume_after_fault() {
  if (sigjmp_buf* const target = std::exchange(landing, nullptr)) siglongjmp(*target, 1);
}

void ProcessMemory::read(Address address, Bytes into) const {
  by_pages(
      address, into.size(),
      [&](std::size_t at, std::size_t count) { std::memcpy(&into[at], pointer(address + at), count); },
      [&](std::size_t at, std::size_t count) { std::memset(&into[at], 0, count); });
}

void ProcessMemory::write(Address address, ConstBytes from) {
  by_pages(
      address, from.size(),
      [&](std::size_t at, std::size_t count) { std::memcpy(pointer(address + at), &from[at], count); },
      [](std::size_t /*at*/, std::size_t /*count*/) {});
}

bool ProcessMemory::equals(Address address, ConstBytes bytes) const {
  bool same = true;
  by_pages(
      address, bytes.size(),
      [&](std::size_t at, std::size_t count) { same &= std::memcmp(&bytes[at], pointer(address + at), count) == 0; },
      [&](std::size_t at, std::size_t count) {
        same &= std::ranges::all_of(bytes.subspan(at, count), [](std::byte byte) { return byte == std::byte{}; });
      });
  return same;
}

void ProcessMemory::call(Address function, const std::array<std::uint64_t, 4>& arguments) {
  using Function = void (*)(std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t);
  const auto target = reinterpret_cast<Function>(function);  // NOLINT(performance-no-int-to-ptr)
  if (target != nullptr) target(arguments[0], arguments[1], arguments[2], arguments[3]);
}

}  // namespace catena::cc

#pragma once
// Touching fresh memory page by page can cost more than computing with it.

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace catena {

inline constexpr std::size_t kHugePage = 2 << 20;

/// Only a hint, for the whole huge pages among bytes that have not been touched yet.
inline void prefer_huge_pages(void* data, std::size_t bytes) {
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % kHugePage;
  if (bytes >= skipped + kHugePage)
    madvise(static_cast<std::byte*>(data) + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

/// Zeros, for a tensor that may be large.
inline std::vector<float> zeroed_floats(std::size_t count) {
  std::vector<float> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(float));
  values.resize(count);
  return values;
}

}  // namespace catena

#pragma once
// What the targets share. Each defines `parse`; anything but a result or an Error is a finding.

#include <sys/mman.h>
#include <unistd.h>

#include "host/models/weights/weight_file.hpp"
#include "sim/error.hpp"

namespace catena {

void parse(std::string_view bytes);

/// The path of a file in memory that holds `bytes` until the next call.
inline std::filesystem::path as_file(std::string_view bytes) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
  return fmt::format("/proc/self/fd/{}", kFile);
}

/// Those of the network in tests/commands/model_files.py, under names that leave the order of their axes open.
inline WeightFile small_weights() {
  std::vector<std::pair<std::string, Tensor>> tensors{
      {"conv_W", random_tensor({3, 3, 2, 5}, 1)}, {"fc_W", random_tensor({20, 4}, 2)}, {"fc_b", random_tensor({4}, 3)}};
  for (const char* name : {"conv_b", "norm_gamma", "norm_beta", "norm_mean", "norm_variance"})
    tensors.emplace_back(name, random_tensor({5}, 4));
  return group_by_name(std::move(tensors));
}

}  // namespace catena

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's entry, once in each program
extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    catena::parse({data, size});
  } catch (const catena::Error&) {
  }
  return 0;
}

#include "sim/memory/local_memory.hpp"

#include <gtest/gtest.h>

#include <random>

namespace catena::test {
namespace {

constexpr std::uint32_t kSize = 4096;

TEST(LocalMemory, BehavesLikeAFlatDirectMappedArray) {
  std::mt19937 random{1};
  std::array<LocalMemory, 2> memories{LocalMemory{kSize}, LocalMemory{kSize}};
  std::array<std::array<std::byte, kSize>, 2> flat{};
  for (int round = 0; round < 20000; ++round) {
    const int quarters = 1 << random() % 3;
    const Partition partition{static_cast<int>(random() % 4) / quarters * quarters, quarters};
    const std::uint32_t capacity = kSize / 4 * quarters;
    const Address address = random();
    const std::size_t size = 1 + random() % (round / 5000 % 2 == 0 ? capacity : 3);
    const auto cell = [&](int unit, std::size_t i) -> std::byte& {
      return flat[unit][kSize / 4 * partition.first_quarter + (address + i) % capacity];
    };
    const int unit = static_cast<int>(random() % 2);
    switch (random() % 3) {
      case 0: {  // a broadcast, sometimes larger than the partition
        const Block block{random() % 50 == 0 && size > 3 ? size + capacity : size};
        for (std::size_t i = 0; i < block.size; ++i)
          cell(0, i) = cell(1, i) = block.bytes()[i] = static_cast<std::byte>(random());
        for (LocalMemory& memory : memories) memory.receive(partition, address, block);
        break;
      }
      case 1:
        cell(unit, size - 1) = memories[unit].edit(partition, {address, address + size})[size - 1] =
            static_cast<std::byte>(random());
        break;
      default: {
        const std::byte* const seen = memories[unit].view(partition, {address, address + size});
        for (std::size_t i = 0; i < size; ++i) ASSERT_EQ(seen[i], cell(unit, i)) << "round " << round;
      }
    }
  }
}

TEST(LocalMemory, NeverWritesToBorrowedBytes) {
  const std::array<std::byte, 8 + Block::kSlack> input{std::byte{7}};
  LocalMemory memory{kSize};
  memory.receive({}, 64, Block::borrowed(input.data(), 8));
  const std::byte* const own = memory.edit({}, {64, 72});
  EXPECT_NE(own, input.data());
  EXPECT_EQ(own[0], std::byte{7});
}

}  // namespace
}  // namespace catena::test

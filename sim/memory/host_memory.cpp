#include "sim/memory/host_memory.hpp"

#include <algorithm>
#include <cstring>

#include "sim/error.hpp"

namespace catena {

Address AddressSpace::reserve(std::size_t bytes) {
  constexpr Address kGap = 4096;
  return std::exchange(next_, (next_ + bytes) / kGap * kGap + 2 * kGap);
}

Address AddressSpace::map_input(ConstBytes buffer) {
  const Address address = reserve(buffer.size());
  mappings_.push_back({{address, address + buffer.size()}, buffer.data(), nullptr});
  return address;
}

Address AddressSpace::map_output(Bytes buffer) {
  const Address address = map_input(buffer);
  mappings_.back().writable = buffer.data();
  return address;
}

Address AddressSpace::map_result(Bytes buffer) {
  const Address address = map_output(buffer);
  mappings_.back().left_alone = true;
  return address;
}

bool AddressSpace::may_change(Interval addresses) const {
  return std::ranges::any_of(touching(addresses),
                             [](const Mapping& mapping) { return mapping.writable != nullptr && !mapping.left_alone; });
}

std::span<const AddressSpace::Mapping> AddressSpace::touching(Interval wanted) const {
  const auto first = std::ranges::partition_point(
      mappings_, [&](const Mapping& mapping) { return mapping.addresses.end <= wanted.begin; });
  return {first, std::find_if(first, mappings_.end(),
                              [&](const Mapping& mapping) { return mapping.addresses.begin >= wanted.end; })};
}

void AddressSpace::read(Address address, Bytes into) const {
  const Interval wanted{address, address + into.size()};
  auto out = into.begin();
  for (const Mapping& mapping : touching(wanted)) {
    const Interval part = mapping.addresses & wanted;
    const auto gap_end = into.subspan(part.begin - address).begin();
    std::fill(out, gap_end, std::byte{});
    out = std::copy_n(mapping.readable + (part.begin - mapping.addresses.begin), part.size(), gap_end);
  }
  std::fill(out, into.end(), std::byte{});
}

void AddressSpace::write(Address address, ConstBytes from) {
  const Interval wanted{address, address + from.size()};
  for (const Mapping& mapping : touching(wanted)) {
    if (mapping.writable == nullptr) continue;
    const Interval part = mapping.addresses & wanted;
    std::memcpy(mapping.writable + (part.begin - mapping.addresses.begin), &from[part.begin - address], part.size());
  }
}

bool AddressSpace::equals(Address address, ConstBytes bytes) const {
  const Interval wanted{address, address + bytes.size()};
  const auto found = touching(wanted);
  if (found.size() == 1 && (found[0].addresses & wanted) == wanted) {
    const std::byte* const own = found[0].readable + (address - found[0].addresses.begin);
    return own == bytes.data() || std::memcmp(own, bytes.data(), bytes.size()) == 0;
  }
  std::vector<std::byte> copy(bytes.size());
  read(address, copy);
  return std::ranges::equal(copy, bytes);
}

const std::byte* AddressSpace::constant(Interval addresses) const {
  const auto found = touching(addresses);
  if (found.empty() || found[0].writable != nullptr || (found[0].addresses & addresses) != addresses) return nullptr;
  return found[0].readable + (addresses.begin - found[0].addresses.begin);
}

void AddressSpace::call(Address /*function*/, const std::array<std::uint64_t, 4>& /*arguments*/) {
  fail("OP_TR calls a C function, so it runs only in a program built with catena cc");
}

}  // namespace catena

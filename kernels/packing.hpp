#pragma once
// The host's work on tensors, as data: it can be run, costed and written out as C.

#include <vector>

#include "kernels/shapes.hpp"
#include "sim/timing/costs.hpp"

namespace catena {

inline constexpr Index kFloatBytes = sizeof(float);
/// A word of signs uses every other bit, which leaves room to add three words before any carry.
inline constexpr Index kSignsPerWord = 16;

/// The Operands, the host's copies of them, and zeros for the rows that a last, short pass leaves over.
enum class Buffer : std::uint8_t {
  kFirst,
  kSecond,
  kBias,
  kOutput,
  kPackedFirst,
  kPackedSecond,
  kPackedBias,
  kPackedOutput,
  kZeros
};
inline constexpr std::array kBuffers{Buffer::kFirst,      Buffer::kSecond,       Buffer::kBias,
                                     Buffer::kOutput,     Buffer::kPackedFirst,  Buffer::kPackedSecond,
                                     Buffer::kPackedBias, Buffer::kPackedOutput, Buffer::kZeros};

inline constexpr std::size_t kOperandBuffers = 4;

template <class T>
struct PerBuffer {
  T& operator[](Buffer buffer) { return entries[static_cast<std::size_t>(buffer)]; }
  const T& operator[](Buffer buffer) const { return entries[static_cast<std::size_t>(buffer)]; }

  std::array<T, kBuffers.size()> entries{};
};

/// A copy between a tensor and a dense array in another order. Each axis of the array moves one coordinate of the
/// tensor. Where a coordinate leaves the tensor, packing writes `padding` and unpacking copies nothing.
struct Packing {
  enum class Kind : std::uint8_t {
    kPack,
    kFill,   ///< packs so few values that reading them is free
    kSigns,  ///< packs the last axis into one word: bit 2i is set if element i is negative
    kUnpack,
    kUnpackRelu,
  };
  struct Coordinate {
    Index size = 0;
    Index stride = 1;  ///< in floats
    Index start = 0;
  };
  struct Axis {
    Index count = 1;
    int coordinate = 0;
    Index step = 1;  ///< never negative
  };

  Buffer tensor = Buffer::kFirst;
  Buffer packed = Buffer::kPackedFirst;
  std::vector<Coordinate> coordinates;
  std::vector<Axis> axes;  ///< outermost first
  Kind kind = Kind::kPack;
  bool once = false;  ///< it packs weights, which a deployed model does once
  float padding = 0;

  [[nodiscard]] bool unpacks() const { return kind >= Kind::kUnpack; }
  [[nodiscard]] Index packed_floats() const;
};

/// Each element of the tensor is read once, however many copies are made of it.
HostWork packing_work(Packing::Kind kind, Index tensor_floats, Index packed_floats);

}  // namespace catena

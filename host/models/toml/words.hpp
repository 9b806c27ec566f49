#pragma once
// Words that the reader and the writer of architecture files share.

#include "host/graph/operations.hpp"

namespace catena {

/// The name of the network's input in `from`.
inline constexpr std::string_view kInputName = "input";

/// By op::Pad::Mode.
inline constexpr std::array<std::string_view, 3> kPadModes{"constant", "edge", "reflect"};

/// The keys for an activation's `a` and `b`; empty for one that it does not use.
constexpr std::pair<std::string_view, std::string_view> activation_keys(op::Activation::Kind kind) {
  using enum op::Activation::Kind;
  switch (kind) {
    case kClip: return {"min", "max"};
    case kLeakyRelu: return {"slope", ""};
    case kHardSigmoid: return {"slope", "offset"};
    case kSign: return {"zero", ""};
    case kPower: return {"exponent", ""};
    default: return {};
  }
}

}  // namespace catena

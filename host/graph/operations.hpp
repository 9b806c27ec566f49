#pragma once
// The operators of a network. Images have the axes batch, channels, height, width.

#include <memory>
#include <variant>

#include "host/formats/tensor.hpp"

namespace catena {

/// Shared, so that graphs are cheap to copy. Its `data` may be empty in a graph that is only timed.
using Weights = std::shared_ptr<const Tensor>;

inline Weights share(Tensor tensor) { return std::make_shared<const Tensor>(std::move(tensor)); }

namespace op {

struct Input {
  Dimensions shape;  ///< with the model's own batch axis, which is 1 unless the model fixes another size
};

struct Constant {
  Weights value;
};

/// How a filter or a pool moves over the image.
struct Window {
  Size2 stride;
  Size2 pad{0, 0};      ///< at the top and left
  Size2 pad_end{0, 0};  ///< at the bottom and right
  Size2 dilation;

  /// Pads so that the output has ⌈image / stride⌉ pixels. An odd pixel goes to the end, as in TensorFlow.
  void pad_to_keep(Size2 image, Size2 kernel);
};

/// A cross-correlation.
struct Conv {
  Weights weights;  ///< filters, channels in a group, height, width
  Weights bias;     ///< one for each filter, or null
  Window window;
  Index groups = 1;
  bool relu = false;
};

/// input × weights + bias, over the input's last axis.
struct Linear {
  Weights weights;      ///< inputs, outputs
  Weights bias;         ///< one for each output, or null
  bool binary = false;  ///< multiplies the signs of the input and of the weights, with zero as +1
  bool relu = false;
};

struct Pool {
  PoolShape::Kind kind = PoolShape::Kind::kMax;
  Size2 size;
  Window window;
  bool ceil = false;            ///< adds a last window that hangs over the edge, if it begins before the image ends
  bool counts_padding = false;  ///< in a mean. What a `ceil` window hangs over beyond the padding never counts.
};

/// input × scale + shift, with one of each for every index of axis 1: a batch norm at inference.
struct ScaleShift {
  Weights scale;
  Weights shift;
  bool relu = false;
};

/// +1 where input × direction ≥ level × direction, and otherwise −1, with one of each for every index of axis 1.
struct Threshold {
  Weights level;
  Weights direction;  ///< ±1
};

struct Activation {
  enum class Kind : std::uint8_t {
    kRelu,
    kClip,       ///< to [a, b]; ReLU6 is [0, 6]
    kLeakyRelu,  ///< with the slope a
    kSigmoid,
    kHardSigmoid,  ///< a × x + b, clipped to [0, 1]
    kTanh,
    kSilu,
    kHardSwish,
    kSign,   ///< with a at zero
    kRound,  ///< to the nearest whole number, and a half to the even one
    kPower,  ///< x to the power a
  };
  Kind kind = Kind::kRelu;
  float a = 0;
  float b = 0;
};

struct Softmax {
  Index axis = 1;
  bool log = false;
};

/// Of two inputs, which broadcast as in NumPy.
struct Arithmetic {
  enum class Kind : std::uint8_t { kAdd, kSubtract, kMultiply, kDivide };
  Kind kind = Kind::kAdd;
  bool relu = false;
};

struct Concat {
  Index axis = 1;
};

struct Pad {
  enum class Mode : std::uint8_t { kConstant, kEdge, kReflect };
  Dimensions before;  ///< for each axis; a negative count crops
  Dimensions after;
  Mode mode = Mode::kConstant;
  float value = 0;
};

struct Reshape {
  Dimensions shape;  ///< one size may be −1, for what is left
};

struct Transpose {
  Dimensions axes;  ///< axis i of the output is axes[i] of the input
};

}  // namespace op

using Operation =
    std::variant<op::Input, op::Constant, op::Conv, op::Linear, op::Pool, op::ScaleShift, op::Threshold, op::Activation,
                 op::Softmax, op::Arithmetic, op::Concat, op::Pad, op::Reshape, op::Transpose>;

/// Such as "conv", "max_pool" or "linear+relu".
std::string name_of(const Operation& operation);

/// scale × (x − mean) / √(variance + epsilon) + shift. `scale` and `shift` may be null, for 1 and 0.
op::ScaleShift batch_norm(const Tensor* scale, const Tensor* shift, const Tensor& mean, const Tensor& variance,
                          double epsilon);

}  // namespace catena

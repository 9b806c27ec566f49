#include "onednn.hpp"

#include <oneapi/dnnl/dnnl.hpp>

namespace catena {
namespace {

using dnnl::algorithm;
using dnnl::memory;
using Tag = memory::format_tag;

constexpr auto kInference = dnnl::prop_kind::forward_inference;

memory::desc floats(const memory::dims& dims, Tag tag = Tag::any) { return {dims, memory::data_type::f32, tag}; }
memory::dims both(Size2 size) { return {size.height, size.width}; }

/// Version 3 dropped the descriptors of operations.
template <class Primitive, class... Arguments>
Primitive::primitive_desc choose(const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
                                 const Arguments&... arguments) {
#if DNNL_VERSION_MAJOR < 3
  return {typename Primitive::desc{arguments...}, attributes, engine};
#else
  return {engine, arguments..., attributes};
#endif
}

dnnl::primitive_attr then_relu(bool relu) {
  dnnl::post_ops operations;
#if DNNL_VERSION_MAJOR < 3
  if (relu) operations.append_eltwise(1, algorithm::eltwise_relu, 0, 0);
#else
  if (relu) operations.append_eltwise(algorithm::eltwise_relu, 0, 0);
#endif
  dnnl::primitive_attr attributes;
  attributes.set_post_ops(operations);
  return attributes;
}

/// An operand as Catena holds it.
struct Input {
  int argument;
  memory::desc plain;
  std::span<const float> data;
};

Yardstick prepare(const dnnl::primitive_desc& chosen, const std::vector<Input>& inputs,
                  const memory::desc& plain_output, std::span<float> into) {
  const dnnl::engine engine = chosen.get_engine();
  dnnl::stream stream{engine};
  const auto wanted = [&](int argument) { return memory{chosen.query_md(dnnl::query::exec_arg_md, argument), engine}; };
  memory result = wanted(DNNL_ARG_DST);
  std::unordered_map<int, memory> arguments{{DNNL_ARG_DST, result}};
  for (const auto& [argument, plain, data] : inputs) {
    if (data.empty()) continue;
    memory source{plain, engine, const_cast<float*>(data.data())};  // NOLINT(*-const-cast): only read
    memory& target = arguments[argument] = wanted(argument);
    dnnl::reorder{source, target}.execute(stream, source, target);
    stream.wait();
  }
  memory output{plain_output, engine, into.data()};
  return {[engine, stream, arguments, kernel = dnnl::primitive{chosen}]() mutable {
            kernel.execute(stream, arguments);
            stream.wait();
          },
          [stream, result, output]() mutable {
            dnnl::reorder{result, output}.execute(stream, result, output);
            stream.wait();
          }};
}

Yardstick prepare(const dnnl::engine& engine, const ConvShape& shape, const Operands& operands) {
  const memory::dims x{shape.batch, shape.channels, shape.image.height, shape.image.width};
  memory::dims w{shape.filters / shape.groups, shape.channels / shape.groups, shape.kernel.height, shape.kernel.width};
  if (shape.groups > 1) w.insert(w.begin(), shape.groups);
  const memory::dims y{shape.batch, shape.filters, shape.output().height, shape.output().width};
  const memory::desc bias = shape.bias ? floats({shape.filters}, Tag::a) : memory::desc{};
  return prepare(choose<dnnl::convolution_forward>(engine, then_relu(shape.relu), kInference,
                                                   algorithm::convolution_direct, floats(x), floats(w), bias, floats(y),
                                                   both(shape.stride), both(shape.pad), both(shape.pad_after())),
                 {{DNNL_ARG_SRC, floats(x, Tag::nchw), operands.first},
                  {DNNL_ARG_WEIGHTS, floats(w, shape.groups > 1 ? Tag::goihw : Tag::oihw), operands.second},
                  {DNNL_ARG_BIAS, bias, operands.bias}},
                 floats(y, Tag::nchw), operands.output);
}

Yardstick prepare(const dnnl::engine& engine, const MatmulShape& shape, const Operands& operands) {
  const memory::desc a = floats({shape.rows, shape.depth}, Tag::ab);
  const memory::dims b{shape.depth, shape.columns};
  const memory::desc bias = shape.bias ? floats({1, shape.columns}, Tag::ab) : memory::desc{};
  const memory::desc c = floats({shape.rows, shape.columns}, Tag::ab);
  return prepare(choose<dnnl::matmul>(engine, then_relu(shape.relu), a, floats(b), bias, c),
                 {{DNNL_ARG_SRC, a, operands.first},
                  {DNNL_ARG_WEIGHTS, floats(b, Tag::ab), operands.second},
                  {DNNL_ARG_BIAS, bias, operands.bias}},
                 c, operands.output);
}

Yardstick prepare(const dnnl::engine& engine, const PoolShape& shape, const Operands& operands) {
  const memory::dims x{1, shape.planes, shape.image.height, shape.image.width};
  const memory::dims y{1, shape.planes, shape.output().height, shape.output().width};
  const algorithm kind =
      shape.kind == PoolShape::Kind::kMax ? algorithm::pooling_max : algorithm::pooling_avg_include_padding;
#if DNNL_VERSION_MAJOR < 3
  using Pooling = dnnl::pooling_v2_forward;
#else
  using Pooling = dnnl::pooling_forward;
#endif
  return prepare(
      choose<Pooling>(engine, {}, kInference, kind, floats(x, Tag::nChw8c), floats(y), both(shape.stride),
                      both(shape.window), memory::dims{0, 0}, both(shape.pad), both(shape.as_conv().pad_after())),
      {{DNNL_ARG_SRC, floats(x, Tag::nchw), operands.first}}, floats(y, Tag::nchw), operands.output);
}

Yardstick prepare(const dnnl::engine& engine, const ElementwiseShape& shape, const Operands& operands) {
  const memory::desc x = floats({shape.size}, Tag::a);
  const std::vector<Input> inputs{{DNNL_ARG_SRC_0, x, operands.first}, {DNNL_ARG_SRC_1, x, operands.second}};
  if (shape.kind == ElementwiseShape::Kind::kAdd)
    return prepare(choose<dnnl::binary>(engine, then_relu(shape.relu), algorithm::binary_add, x, x, x), inputs, x,
                   operands.output);
#if DNNL_VERSION_MAJOR < 3
  const auto relu = choose<dnnl::eltwise_forward>(engine, {}, kInference, algorithm::eltwise_relu, x, 0.0F, 0.0F);
#else
  const auto relu = choose<dnnl::eltwise_forward>(engine, {}, kInference, algorithm::eltwise_relu, x, x, 0.0F, 0.0F);
#endif
  return prepare(relu, inputs, x, operands.output);
}

}  // namespace

Yardstick onednn(const Kernel& kernel, const Operands& operands) {
  const dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  return std::visit([&](const auto& shape) { return prepare(engine, shape, operands); }, kernel);
}

}  // namespace catena

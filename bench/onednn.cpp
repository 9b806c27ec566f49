#include "onednn.hpp"

#include <oneapi/dnnl/dnnl.hpp>

namespace catena {
namespace {

using dnnl::memory;
using Tag = memory::format_tag;

memory::desc floats(const memory::dims& dims, Tag tag = Tag::any) { return {dims, memory::data_type::f32, tag}; }

/// `plain` describes the input, the weights and the output as Catena holds them.
template <class Description>
Yardstick prepare(const dnnl::engine& engine, const Description& chosen, const std::array<memory::desc, 3>& plain,
                  const Operands& operands) {
  dnnl::stream stream{engine};
  const auto reordered = [&](const memory::desc& from, const memory::desc& to, std::span<const float> data) {
    memory source{from, engine, const_cast<float*>(data.data())};  // NOLINT(*-const-cast): only read
    memory target{to, engine};
    dnnl::reorder{source, target}.execute(stream, source, target);
    stream.wait();
    return target;
  };
  memory result{chosen.dst_desc(), engine};
  const std::unordered_map<int, memory> arguments{
      {DNNL_ARG_SRC, reordered(plain[0], chosen.src_desc(), operands.first)},
      {DNNL_ARG_WEIGHTS, reordered(plain[1], chosen.weights_desc(), operands.second)},
      {DNNL_ARG_DST, result}};
  memory output{plain[2], engine, operands.output.data()};
  return {[engine, stream, arguments, kernel = dnnl::primitive{chosen}]() mutable {
            kernel.execute(stream, arguments);
            stream.wait();
          },
          [stream, result, output]() mutable {
            dnnl::reorder{result, output}.execute(stream, result, output);
            stream.wait();
          }};
}

Yardstick prepare(const ConvShape& shape, const Operands& operands) {
  const dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  const memory::dims x{shape.batch, shape.channels, shape.image.height, shape.image.width};
  const memory::dims w{shape.filters, shape.channels, shape.kernel.height, shape.kernel.width};
  const memory::dims y{shape.batch, shape.filters, shape.output().height, shape.output().width};
  const memory::dims stride{shape.stride.height, shape.stride.width};
  const memory::dims pad{shape.pad.height, shape.pad.width};
  constexpr auto kInference = dnnl::prop_kind::forward_inference;
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
#if DNNL_VERSION_MAJOR < 3
  const dnnl::convolution_forward::primitive_desc chosen{
      {kInference, kDirect, floats(x), floats(w), floats(y), stride, pad, pad}, engine};
#else
  const dnnl::convolution_forward::primitive_desc chosen{engine,    kInference, kDirect, floats(x), floats(w),
                                                         floats(y), stride,     pad,     pad};
#endif
  return prepare(engine, chosen, {floats(x, Tag::nchw), floats(w, Tag::oihw), floats(y, Tag::nchw)}, operands);
}

Yardstick prepare(const MatmulShape& shape, const Operands& operands) {
  const dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  const memory::desc a = floats({shape.rows, shape.depth}, Tag::ab);
  const memory::dims b{shape.depth, shape.columns};
  const memory::desc c = floats({shape.rows, shape.columns}, Tag::ab);
#if DNNL_VERSION_MAJOR < 3
  const dnnl::matmul::primitive_desc chosen{{a, floats(b), c}, engine};
#else
  const dnnl::matmul::primitive_desc chosen{engine, a, floats(b), c};
#endif
  return prepare(engine, chosen, {a, floats(b, Tag::ab), c}, operands);
}

}  // namespace

Yardstick onednn(const Workload& workload, const Operands& operands) {
  return std::visit([&](const auto& shape) { return prepare(shape, operands); }, workload);
}

}  // namespace catena

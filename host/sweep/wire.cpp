#include "host/sweep/wire.hpp"

#include <nlohmann/json.hpp>

#include "sim/error.hpp"

namespace catena {
namespace {

using Wire = nlohmann::json;

// A structured binding must name every field, so this stops compiling when one is added.
#define CATENA_FIELDS(Type, ...)                               \
  auto fields(Type& value) { /* NOLINT(*-macro-parentheses) */ \
    auto& [__VA_ARGS__] = value;                               \
    return std::tie(__VA_ARGS__);                              \
  }
CATENA_FIELDS(Size2, height, width)
CATENA_FIELDS(ConvShape, batch, channels, image, filters, kernel, stride, pad, dilation, groups, bias, relu, extra_pad)
CATENA_FIELDS(MatmulShape, rows, depth, columns, binary, bias, relu, weights)
CATENA_FIELDS(op::Input, shape)
CATENA_FIELDS(op::Constant, tensor)
CATENA_FIELDS(op::Window, stride, pad, pad_end, dilation)
CATENA_FIELDS(op::Conv, weights, bias, window, groups, relu)
CATENA_FIELDS(op::Linear, weights, bias, binary, relu)
CATENA_FIELDS(op::Pool, kind, size, window, ceil, counts_padding)
CATENA_FIELDS(op::ScaleShift, scale, shift, relu)
CATENA_FIELDS(op::Threshold, level, direction)
CATENA_FIELDS(op::Activation, kind, a, b)
CATENA_FIELDS(op::Softmax, axis, log)
CATENA_FIELDS(op::Arithmetic, kind, relu)
CATENA_FIELDS(op::Concat, axis)
CATENA_FIELDS(op::Pad, before, after, mode, filler)
CATENA_FIELDS(op::Reshape, shape)
CATENA_FIELDS(op::Transpose, axes)
CATENA_FIELDS(Node, name, operation, inputs, shape)
CATENA_FIELDS(SweepWorkload, title, work, batch, mapping)
CATENA_FIELDS(Counters, cycles, array, dma, launches, loaded, drained, loads, drains)
CATENA_FIELDS(Cost, macs, counters, setup_cycles, roofline_cycles, peak_cycles)
CATENA_FIELDS(LayerCost, name, op, cost)

template <class T>
concept Record = requires(T& value) { fields(value); };
template <class T>
concept Variant = requires(const T& value) { value.valueless_by_exception(); };
template <class T>
concept Records = Record<typename T::value_type>;

template <class T>
Wire encode(T value) {  // NOLINT(performance-unnecessary-value-param): `fields` needs one that it may change
  if constexpr (Record<T>) {
    return std::apply([](auto&... field) { return Wire::array({encode(std::move(field))...}); }, fields(value));
  } else if constexpr (Variant<T>) {
    return Wire::array({value.index(), std::visit([](auto& held) { return encode(std::move(held)); }, value)});
  } else if constexpr (Records<T>) {
    Wire list = Wire::array();
    for (auto& item : value) list.push_back(encode(std::move(item)));
    return list;
  } else if constexpr (std::is_same_v<T, Graph>) {
    return Wire::array({encode(value.nodes()), value.output()});
  } else if constexpr (std::is_same_v<T, Weights>) {
    return value ? Wire(value->shape) : Wire();
  } else if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<std::uint32_t>(value);  // JSON has no infinity
  } else {
    return value;
  }
}

template <class T>
void decode(const Wire& wire, T& value) {
  if constexpr (Record<T>) {
    std::size_t next = 0;
    std::apply([&](auto&... field) { (decode(wire.at(next++), field), ...); }, fields(value));
  } else if constexpr (Variant<T>) {
    [&]<std::size_t... Kind>(std::index_sequence<Kind...>) {
      ((wire.at(0) == Kind ? decode(wire.at(1), value.template emplace<Kind>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<T>>{});
  } else if constexpr (Records<T>) {
    for (const Wire& item : wire) decode(item, value.emplace_back());
  } else if constexpr (std::is_same_v<T, Graph>) {
    std::vector<Node> nodes;
    decode(wire.at(0), nodes);
    for (const Node& node : nodes) value.add(node.name, node.operation, node.inputs);
    value.set_output(wire.at(1));
  } else if constexpr (std::is_same_v<T, Weights>) {
    if (!wire.is_null()) value = share({wire.get<Dimensions>()});
  } else if constexpr (std::is_same_v<T, float>) {
    value = std::bit_cast<float>(wire.get<std::uint32_t>());
  } else {
    wire.get_to(value);
  }
}

std::string stamped(const Wire& wire) {
  return Wire::array({CATENA_VERSION, wire}).dump(-1, ' ', true, Wire::error_handler_t::replace);
}

template <class T>
T read(std::string_view text) {
  try {
    const Wire wire = Wire::parse(text);
    if (wire.at(0) != CATENA_VERSION) fail("Catena {} cannot work with Catena {}", CATENA_VERSION, wire[0].dump());
    T value;
    decode(wire.at(1), value);
    return value;
  } catch (const Wire::exception& error) {
    fail("this is no part of a sweep: {}", error.what());
  }
}

}  // namespace

std::string to_wire(const SweepWorkload& workload) { return stamped(encode(workload)); }
std::string to_wire(const LayerCosts& costs) { return stamped(encode(costs)); }
SweepWorkload workload_from_wire(std::string_view text) { return read<SweepWorkload>(text); }
LayerCosts costs_from_wire(std::string_view text) { return read<LayerCosts>(text); }

}  // namespace catena

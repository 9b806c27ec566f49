#include "host/models/onnx/file.hpp"

#include <onnx/onnx_pb.h>

#include <bit>
#include <charconv>
#include <set>

#include "host/formats/elements.hpp"
#include "host/formats/input_file.hpp"

namespace catena::onnx_file {
namespace {

namespace fs = std::filesystem;
using Proto = onnx::TensorProto;

/// NumPy's name for the type in which the numbers lie. A bfloat16 is the upper half of a float.
std::string_view storage_of(Index type) {
  static const std::map<Index, std::string_view> kNames{
      {Proto::FLOAT, "f4"}, {Proto::DOUBLE, "f8"}, {Proto::FLOAT16, "f2"}, {Proto::BFLOAT16, "u2"},
      {Proto::BOOL, "b1"},  {Proto::INT8, "i1"},   {Proto::INT16, "i2"},   {Proto::INT32, "i4"},
      {Proto::INT64, "i8"}, {Proto::UINT8, "u1"},  {Proto::UINT16, "u2"},  {Proto::UINT32, "u4"},
      {Proto::UINT64, "u8"}};
  const auto found = kNames.find(type);
  if (found == kNames.end()) fail("its elements have ONNX's type {}, which is not a plain integer or float", type);
  return found->second;
}

void read_external(const Proto& proto, const fs::path& model, ElementType type, Tensor& tensor) {
  std::map<std::string, std::string> entries;
  for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
  std::uint64_t offset = 0;
  if (const std::string& text = entries["offset"];
      !text.empty() && std::from_chars(text.data(), text.data() + text.size(), offset).ec != std::errc{})
    fail("its offset '{}' is not a number", text);
  about(entries["location"], [&] {
    const fs::path path = inside(fs::absolute(model).parent_path(), entries["location"]);
    std::ifstream in = open_input(path);
    need_bytes(tensor.shape, type, fs::file_size(path) - std::min(offset, fs::file_size(path)));
    tensor.data = zeroed_floats(count_elements(tensor.shape, "it"));
    type.read(in.seekg(static_cast<std::streamoff>(offset)), tensor.data);
  });
}

/// Of the typed fields, only the one for the tensor's type holds anything.
void read_fields(const Proto& proto, ElementType type, Tensor& tensor) {
  const auto append = [&](const auto& field) {
    for (const auto value : field) tensor.data.push_back(static_cast<float>(value));
  };
  append(proto.float_data());
  append(proto.double_data());
  append(proto.int64_data());
  append(proto.uint64_data());
  if (proto.data_type() == Proto::FLOAT16) {
    for (const std::int32_t& bits : proto.int32_data())
      type.convert(reinterpret_cast<const char*>(&bits), {&tensor.data.emplace_back(), 1});
  } else {
    append(proto.int32_data());
  }
  if (std::ssize(tensor.data) != count_elements(tensor.shape, "it"))
    fail("it has {} values for the shape {}", grouped(tensor.data.size()), describe(tensor.shape));
}

Array convert(const Proto& proto, const fs::path& model) {
  return about(fmt::format("tensor '{}'", proto.name()), [&] {
    Tensor tensor{{proto.dims().begin(), proto.dims().end()}};
    if (std::ranges::any_of(tensor.shape, [](Index size) { return size < 0; })) fail("it has a negative size");
    const ElementType type{storage_of(proto.data_type())};
    if (proto.data_location() == Proto::EXTERNAL) {
      read_external(proto, model, type, tensor);
    } else if (proto.has_raw_data()) {
      need_bytes(tensor.shape, type, proto.raw_data().size());
      tensor.data = zeroed_floats(count_elements(tensor.shape, "it"));
      type.convert(proto.raw_data().data(), tensor.data);
    } else {
      read_fields(proto, type, tensor);
    }
    if (proto.data_type() == Proto::BFLOAT16) {
      for (float& value : tensor.data)
        value = std::bit_cast<float>(static_cast<std::uint32_t>(std::llround(value)) << 16);
    }
    return Array{share(std::move(tensor)), is_integer(proto.data_type())};
  });
}

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

Node convert(const onnx::NodeProto& proto, const fs::path& model) {
  static const std::set<std::string> kQonnx{"onnx.brevitas", "qonnx.custom_op.general", "finn.custom_op.general"};
  const bool known = is_standard(proto.domain()) || kQonnx.contains(proto.domain());
  Node node{known ? proto.op_type() : proto.domain() + '.' + proto.op_type(),
            proto.name().empty() && proto.output_size() > 0 ? proto.output(0) : proto.name(),
            {proto.input().begin(), proto.input().end()},
            {proto.output().begin(), proto.output().end()}};
  for (const onnx::AttributeProto& given : proto.attribute()) {
    Attribute& attribute = node.attributes[given.name()] = {
        {given.ints().begin(), given.ints().end()}, {given.floats().begin(), given.floats().end()}, given.s()};
    // A writer may leave out a number that is zero.
    if (given.has_i() || given.type() == onnx::AttributeProto::INT) attribute.integers = {given.i()};
    if (given.has_f() || given.type() == onnx::AttributeProto::FLOAT) attribute.floats = {given.f()};
    if (given.has_t()) attribute.array = convert(given.t(), model);
  }
  return node;
}

Input convert(const onnx::ValueInfoProto& proto) {
  const auto& type = proto.type().tensor_type();
  if (!type.has_shape()) fail("its input '{}' is not a tensor with a known number of axes", proto.name());
  Input input{proto.name(), {}, is_integer(type.elem_type())};
  for (const auto& size : type.shape().dim()) input.shape.push_back(size.dim_value() > 0 ? size.dim_value() : -1);
  return input;
}

}  // namespace

bool is_integer(Index type) { return type != Proto::BFLOAT16 && !storage_of(type).starts_with('f'); }

Model read(const fs::path& path) {
  onnx::ModelProto proto;
  std::ifstream in = open_input(path);
  if (!proto.ParseFromIstream(&in) || !proto.has_graph())
    fail("it begins like an ONNX model, but is cut off or damaged");
  if (proto.opset_import().empty() && proto.ir_version() >= 3) fail("it is cut off: it names no operator set");
  Model model;
  for (const auto& set : proto.opset_import()) {
    if (is_standard(set.domain())) model.opset = set.version();
  }
  onnx::GraphProto& graph = *proto.mutable_graph();
  for (Proto& tensor : *graph.mutable_initializer()) {
    model.initializers[tensor.name()] = convert(tensor, path);
    Proto{}.Swap(&tensor);
  }
  for (const auto& input : graph.input()) {
    if (!model.initializers.contains(input.name())) model.inputs.push_back(convert(input));
  }
  for (const auto& output : graph.output()) model.outputs.push_back(output.name());
  for (const auto& node : graph.node()) model.nodes.push_back(convert(node, path));
  return model;
}

}  // namespace catena::onnx_file

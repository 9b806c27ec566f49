#include "host/trace/why.hpp"

#include "host/trace/cause_tree.hpp"
#include "sim/checks/second_opinion.hpp"
#include "sim/error.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

struct TensorName {
  std::string_view name;
  Dimensions shape;  ///< empty for a flat list
};

/// The first operand, the second and the bias.
std::array<TensorName, 3> operands_of(const TracedLayer& layer) {
  if (const auto* conv = std::get_if<ConvShape>(&layer.kernel)) {
    return {{{"input", {conv->batch, conv->channels, conv->image.height, conv->image.width}},
             {"weights", {conv->filters, conv->channels / conv->groups, conv->kernel.height, conv->kernel.width}},
             {"bias"}}};
  }
  if (const auto* matmul = std::get_if<MatmulShape>(&layer.kernel))
    return {{{"a", {matmul->rows, matmul->depth}}, {"b", {matmul->depth, matmul->columns}}, {"bias"}}};
  if (const auto* pool = std::get_if<PoolShape>(&layer.kernel)) {
    const Index batch = layer.output.size() == 4 ? layer.output.front() : 1;
    return {{{"input", {batch, pool->planes / batch, pool->image.height, pool->image.width}}, {"weights"}, {"bias"}}};
  }
  return {{{"a", layer.output}, {"b", layer.output}, {"bias"}}};
}

std::string element_name(const TensorName& tensor, Index index) {
  Dimensions indices(std::max<std::size_t>(tensor.shape.size(), 1));
  for (std::size_t axis = indices.size(); axis-- > 1; index /= tensor.shape[axis])
    indices[axis] = index % tensor.shape[axis];
  indices.front() = index;
  return fmt::format("{}[{}]", tensor.name, fmt::join(indices, ","));
}

/// One index counts through the whole tensor. Of several, those left out at the front are 0.
Index flat_index(const Dimensions& indices, const Dimensions& shape, std::string_view name) {
  const Dimensions sizes = indices.size() == 1 ? Dimensions{count_elements(shape, "the output")} : shape;
  Index flat = 0;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const Index size = indices.size() > sizes.size() ? 0 : sizes[sizes.size() - indices.size() + axis];
    if (indices[axis] >= size) {
      fail("why: there is no element [{}]: the output of {} has the shape {}\n  indices count from 0",
           fmt::join(indices, ","), printable(name), describe(shape));
    }
    flat = flat * size + indices[axis];
  }
  return flat;
}

/// A byte access counts bytes, and any other 4-byte words.
int element_bytes(const Mop& mop) { return info(mop.op).bytes == 1 ? 1 : 4; }

}  // namespace

Why::Why(std::string_view element, const ChosenWindow& window, const Journal& journal)
    : window_{window}, journal_{journal} {
  const std::size_t bracket = element.ends_with(']') ? element.rfind('[') : std::string_view::npos;
  if (bracket != std::string_view::npos) name_ = element.substr(0, bracket);
  const auto indices = parse_dimensions(element.substr(name_.size()));
  if (!indices) fail("why: '{}' is not an element such as 0,3,5,7 or 1234 or NAME[1234]", printable(element));
  indices_ = *indices;
}

void Why::begin_kernel(const KernelLayout& layout) {
  target_.reset();
  const auto& layer = journal_.layers.back().layer;
  const std::string& wanted = name_.empty() ? window_.layer : name_;
  if (!layer) return;
  if (journal_.kind == Journal::Kind::kNetwork && (wanted.empty() ? !layer->last : wanted != layer->name)) return;
  index_ = flat_index(indices_, layer->output, layer->name);
  element_ = element_name({journal_.kind == Journal::Kind::kNetwork ? layer->name : "output", layer->output}, index_);
  layout_ = layout;
  target_ = layout.output_address(index_);
  host_relu_ = host_relu_ || (target_ && layout.host_relu);
}

/// The element is counted from where the pointer stands when it is first used.
void Why::find_in_program(const LaunchEvent& event) {
  if (indices_.size() > 1) fail("why: an element of a program has one index, as in NAME[1234]");
  const Program& program = event.launch.program();
  for (const Statement& statement : program.statements) {
    const Mop* mop = std::get_if<Mop>(&statement.action);
    if (mop == nullptr || !info(mop->op).store || !info(mop->op).local) continue;
    for (const Value pointer : {mop->range.top, mop->base}) {
      if (!pointer || program[pointer].kind != ValueInfo::Kind::kArgument) continue;
      const std::string& name = program[pointer].name;
      pointers_.insert(printable(name));
      if (!name_.empty() && name != name_ && name != name_ + "[CHIP]") continue;
      target_ = event.launch.get(pointer, 0) + indices_.front() * element_bytes(*mop);
      element_ = fmt::format("{}[{}]", name, indices_.front());
      return;
    }
  }
}

bool Why::reaches(const LaunchEvent& event, int chip) const {
  if (!target_ || !event.chosen || (window_.launches_given && !window_.launches.contains(event.number))) return false;
  const std::vector<Area>& areas = event.launch.program().areas;
  for (int area = 0; area < std::ssize(areas); ++area) {
    if (areas[area].stored && !(event.descriptors.at(area, chip).range & Interval{*target_, *target_ + 1}).empty())
      return true;
  }
  return false;
}

Tracer::Interest Why::announce(const LaunchEvent& event) {
  const bool in_window = event.chosen && event.number >= window_.launches.first;
  if (journal_.kind == Journal::Kind::kProgram && !target_ && in_window) find_in_program(event);
  for (int chip = 0; chip < event.launch.program().chips; ++chip) {
    if (reaches(event, chip)) return {.operations = true};
  }
  return {};
}

std::uint64_t Why::begin(const LaunchEvent& event, int chip, std::uint64_t /*start*/) {
  if (!reaches(event, chip)) return 0;
  programs_.insert(event.launch.program_ptr());
  provenance_.begin(event, chip, target_.value_or(0),
                    [this, event, chip](const Mop& mop, Word low) { return locate(event, chip, mop, low); });
  return event.launch.iterations();
}

Provenance::Place Why::locate(const LaunchEvent& event, int chip, const Mop& mop, Word low) const {
  const Interval range = event.descriptors.at(mop.area, chip).range;
  if (range.empty()) return {fmt::format("local memory at {:#x}", low)};
  const Address address = near(range.begin, low);
  const std::string_view stray = address < range.begin || address >= range.end ? " (outside its range)" : "";
  if (journal_.layers.empty()) {
    const auto offset = static_cast<std::int64_t>(address - event.launch.get(mop.range.top, chip));
    return {fmt::format("{}[{}]{}", event.launch.program()[mop.range.top].name, offset / element_bytes(mop), stray),
            address == target_};
  }
  const auto& layer = journal_.layers.back().layer;
  const TensorElement element = layout_.element_at(address);
  if (element.kind == TensorElement::Kind::kPadding || !layer) return {"padding"};
  const bool output = element.kind == TensorElement::Kind::kOutput;
  const TensorName tensor =
      output ? TensorName{"output", layer->output} : operands_of(*layer).at(static_cast<std::size_t>(element.kind));
  return {fmt::format("{}{}{}", element.signs ? "signs from " : "", element_name(tensor, element.index), stray),
          output && element.index == index_};
}

std::string Why::answer() const {
  const bool program = journal_.kind == Journal::Kind::kProgram;
  if (const auto root = provenance_.root()) {
    return cause_tree(provenance_.causes(), *root, element_, !program) +
           (host_relu_ ? "The host then applies the ReLU.\n" : "");
  }
  if (!element_.empty()) {
    const bool lanes = journal_.machine.lanes > 1;
    fail("why: no launch{} stores to {}{}", window_.launches_given || !window_.layer.empty() ? " of the window" : "",
         printable(element_), lanes ? "\n  only one lane is followed; choose another with --trace-lane" : "");
  }
  if (program && pointers_.empty()) fail("why: no launch of the window stores anything");
  if (program) fail("why: no store goes through '{}'\n  these do: {}", printable(name_), fmt::join(pointers_, ", "));
  const std::string& wanted = name_.empty() ? window_.layer : name_;
  fail("why: no layer{} ran on the array\n  these did: {}", wanted.empty() ? "" : " named '" + printable(wanted) + "'",
       names_on_array(journal_.layers));
}

}  // namespace catena

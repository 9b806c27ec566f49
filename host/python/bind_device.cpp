// The exe/mop builder, and a device to launch its programs on.

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <nlohmann/json.hpp>

#include "host/python/binding.hpp"
#include "host/report/counters_report.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/program/builder.hpp"
#include "sim/program/listing.hpp"

namespace catena::python {
namespace {

using namespace nb::literals;

/// A Value is only an index, so it carries the program that it belongs to.
struct OwnedValue {
  Value value;
  std::shared_ptr<const Frame> owner;
};

struct BuiltProgram {
  ProgramPtr program;
  std::shared_ptr<const Frame> frame;
};

using Input = std::optional<std::variant<OwnedValue, std::uint64_t>>;
using Place = std::optional<std::pair<int, int>>;
using Name = std::string_view;

/// By its name in IMAX C, with or without the prefix.
template <const auto& Table>
auto code_named(Name name) {
  std::vector<Name> names;
  for (const auto& row : Table) {
    names.push_back(row.name.substr(row.name.find('_') + 1));
    if (name == row.name || name == names.back()) return row.code;
  }
  fail("'{}' is none of {}", name, fmt::join(names, ", "));
}

Feedback feedback_named(std::optional<Name> name) {
  if (!name) return Feedback::kNone;
  if (name != "launch" && name != "line") fail("feedback is launch or line, not '{}'", *name);
  return name == "line" ? Feedback::kLine : Feedback::kLaunch;
}

std::optional<Cell> cell_at(Place place) {
  return place ? std::optional{Cell{place->first, place->second}} : std::nullopt;
}

class Builder {
 public:
  Builder(std::string name, int units, int chips, bool outer_loop, int mapdist)
      : frame_{std::make_shared<const Frame>(Frame{std::move(name), units, chips, outer_loop, mapdist})},
        builder_{std::make_unique<ProgramBuilder>(*frame_)} {}

  OwnedValue argument(std::string name, bool per_chip) {
    return {per_chip ? open().chip_argument(std::move(name)) : open().argument(std::move(name)), frame_};
  }

  OwnedValue exe(Name op, const std::array<Input, 5>& in, const std::array<Name, 3>& expand, Name logic, Name shift,
                 std::optional<Name> feedback, bool first_only, Place cell) {
    const auto operand = [&](int i) { return Operand{value(in.at(i)), code_named<kExpands>(expand.at(i))}; };
    return {
        open().exe({code_named<kOps>(op), operand(0), operand(1), operand(2), code_named<kLogics>(logic), value(in[3]),
                    code_named<kShifts>(shift), value(in[4]), feedback_named(feedback), first_only, cell_at(cell)}),
        frame_};
  }

  OwnedValue cex(const std::array<Input, 4>& in, std::uint16_t pattern) {
    return {open().cex({value(in[0]), value(in[1]), value(in[2]), value(in[3])}, pattern), frame_};
  }

  OwnedValue mop(Name op, const Input& data, const Input& base, const Input& offset, Name mask, bool increment,
                 const Input& condition, const std::array<Input, 5>& range, Place cell, int port) {
    return {open().mop({code_named<kMemoryOps>(op),
                        {value(data)},
                        value(base),
                        value(offset),
                        code_named<kMasks>(mask),
                        increment,
                        value(condition),
                        {value(range[0]), value(range[1]), value(range[2]), value(range[3]), value(range[4])},
                        cell_at(cell),
                        port}),
            frame_};
  }

  void set_source(std::string source) { open().set_source(std::move(source)); }

  BuiltProgram build() {
    open();
    return {std::exchange(builder_, nullptr)->build(), frame_};
  }

 private:
  ProgramBuilder& open() {
    if (!builder_) fail("{}: the program has been built already", frame_->name);
    return *builder_;
  }

  Value value(const Input& input) {
    if (!input) return {};
    if (const auto* number = std::get_if<std::uint64_t>(&*input)) return open().literal(*number);
    const auto& owned = std::get<OwnedValue>(*input);
    if (owned.owner != frame_) fail("{}: this value belongs to another program, {}", frame_->name, owned.owner->name);
    return owned.value;
  }

  std::shared_ptr<const Frame> frame_;
  std::unique_ptr<ProgramBuilder> builder_;
};

class MappedDevice {
 public:
  using Arguments = std::vector<std::pair<OwnedValue, std::vector<std::uint64_t>>>;
  using Buffer = nb::ndarray<std::uint8_t, nb::c_contig, nb::device::cpu>;
  using ConstBuffer = nb::ndarray<const std::uint8_t, nb::c_contig, nb::device::cpu>;

  explicit MappedDevice(const PlannedMachine& planned) : device_{planned.machine, space_} {}

  /// The caller keeps the buffers alive.
  Address map_output(const Buffer& buffer) {
    return locked([&] { return space_.map_output(std::as_writable_bytes(std::span{buffer.data(), buffer.size()})); });
  }
  Address map_input(const ConstBuffer& buffer) {
    return locked([&] { return space_.map_input(std::as_bytes(std::span{buffer.data(), buffer.size()})); });
  }

  void launch(const BuiltProgram& built, const Arguments& arguments, std::uint64_t outer, std::uint64_t inner) {
    const Program& program = *built.program;
    Launch launch{built.program};
    launch.set_loops(outer, inner);
    for (const auto& [argument, numbers] : arguments) {
      if (argument.owner != built.frame || argument.value.slot < 0)
        fail("{}: a value that is set is not one of its arguments", program.name);
      if (std::ssize(numbers) != argument.value.chips) {
        fail("{}: {} takes {}, not {}", program.name, program[argument.value].name,
             counted(argument.value.chips, "number"), numbers.size());
      }
      for (int chip = 0; chip < argument.value.chips; ++chip) launch.set(argument.value, numbers[chip], chip);
    }
    locked([&] { device_.launch(launch); });
  }

  void drain() {
    locked([&] { device_.drain(); });
  }

  Report finish() {
    return locked([&] {
      device_.finish();
      const Counters counters = device_.counters();
      Json json = start_json(device_.machine());
      add_counters(json, device_.machine(), counters);
      add_hazards(json, device_.hazards());
      std::string text = fmt::format("{}\n\n{}", describe(device_.machine()), phase_table(device_.machine(), counters));
      for (const Hazard& hazard : device_.hazards().entries()) text += hazard.describe();
      return Report{dump(json), errors_in(device_.hazards()), [text] { return text; }};
    });
  }

 private:
  template <class Work>
  std::invoke_result_t<Work> locked(Work work) {
    const nb::gil_scoped_release released;
    const std::scoped_lock lock{mutex_};
    return work();
  }

  std::mutex mutex_;
  AddressSpace space_;
  Device device_;
};

}  // namespace

void bind_device(nb::module_& module) {
  const nb::class_<OwnedValue> value{module, "Value", "A 64-bit value of a program: an argument, or a result."};
  nb::class_<BuiltProgram>(module, "Program", "A verified stage program. `str` gives its listing.")
      .def_prop_ro("rows", [](const BuiltProgram& self) { return self.program->rows; })
      .def("__str__", [](const BuiltProgram& self) { return listing(*self.program); });
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<std::string, int, int, bool, int>(), "name"_a, "units"_a, "chips"_a, "outer_loop"_a, "mapdist"_a)
      .def("set_source", &Builder::set_source, "source"_a)
      .def("argument", &Builder::argument, "name"_a, "per_chip"_a)
      .def("exe", &Builder::exe, "op"_a, "inputs"_a, "expand"_a, "logic"_a, "shift"_a, "feedback"_a.none(),
           "first_only"_a, "cell"_a.none())
      .def("cex", &Builder::cex, "inputs"_a, "pattern"_a)
      .def("mop", &Builder::mop, "op"_a, "data"_a.none(), "base"_a.none(), "offset"_a.none(), "mask"_a, "increment"_a,
           "condition"_a.none(), "range"_a, "cell"_a.none(), "port"_a)
      .def("build", &Builder::build);
  nb::class_<MappedDevice>(module, "Device")
      .def(nb::init<const PlannedMachine&>(), "machine"_a)
      .def("map_input", &MappedDevice::map_input, "buffer"_a.noconvert())
      .def("map_output", &MappedDevice::map_output, "buffer"_a.noconvert())
      .def("launch", &MappedDevice::launch, "program"_a, "arguments"_a, "outer"_a, "inner"_a)
      .def("drain", &MappedDevice::drain)
      .def("finish", &MappedDevice::finish);
}

}  // namespace catena::python

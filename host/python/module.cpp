#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "host/python/binding.hpp"
#include "host/report/counters_report.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena::python {
namespace {

using namespace nb::literals;

void bind_error(nb::module_& module) {
  PyObject* const type = PyErr_NewExceptionWithDoc(
      "catena.Error", "Bad input of any kind. The message names the place and the cause.", PyExc_ValueError, nullptr);
  module.attr("Error") = nb::handle{type};
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* error_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          PyErr_SetObject(static_cast<PyObject*>(error_type), to_python(error.what()).ptr());
        }
      },
      type);
}

void bind_machine(nb::module_& module) {
  using Settings = const std::vector<std::string>&;
  nb::class_<PlannedMachine>(module, "Machine")
      .def_static(
          "load",
          [](const std::filesystem::path& name, Settings settings) {
            return new PlannedMachine{load_machine(name.string(), settings)};
          },
          "name"_a, "settings"_a)
      .def_static(
          "parse",
          [](std::string_view toml, Settings settings) {
            return new PlannedMachine{with_settings(parse_machine(toml), settings)};
          },
          "toml"_a, "settings"_a)
      .def("toml", [](const PlannedMachine& self) { return to_python(to_toml(self.machine)); })
      .def("describe", [](const PlannedMachine& self) { return to_python(describe(self.machine)); });
  module.def("presets", preset_names, "The names of the machines that Catena knows.");
}

void bind_report(nb::module_& module) {
  nb::class_<Report>(module, "Report")
      .def_ro("json", &Report::json)
      .def("failures", [](const Report& self) { return to_python(fmt::to_string(fmt::join(self.failures, "\n"))); })
      .def("text", [](const Report& self) { return to_python(self.text()); })
      .def("page", [](const Report& self) {
        return to_python(interruptible([&](const Poll&) { return self.page ? self.page() : ""; }));
      });
}

}  // namespace

nb::str to_python(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

std::vector<std::string> errors_in(const HazardLog& log) {
  std::vector<std::string> lines;
  for (const Hazard& hazard : log.entries()) {
    if (!is_error(hazard.kind)) continue;
    lines.push_back(hazard.describe());
    lines.back().pop_back();
  }
  return lines;
}

}  // namespace catena::python

NB_MODULE(_core, module) {  // NOLINT
  using namespace catena::python;
  module.attr("__version__") = CATENA_VERSION;
  bind_error(module);
  bind_machine(module);
  bind_report(module);
  bind_kernels(module);
  bind_device(module);
  bind_networks(module);
  bind_sweeps(module);
}

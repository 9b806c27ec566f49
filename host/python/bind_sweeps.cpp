#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "host/options/kernel_job.hpp"
#include "host/python/binding.hpp"
#include "host/sweep/page.hpp"
#include "host/sweep/tables.hpp"
#include "host/sweep/wire.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena::python {
namespace {

using namespace nb::literals;
using Axes = std::vector<std::pair<std::string, std::vector<std::string>>>;
using Path = const std::optional<std::filesystem::path>&;

Sweep* make_sweep(std::string_view workload, const PlannedMachine& base, const Axes& varied, Path csv, Path json,
                  Path layers, Path report) {
  std::vector<Axis> axes;
  for (const auto& [key, values] : varied) axes.push_back({key, values});
  return new Sweep{workload_from_wire(workload),
                   {base.machine, {}, std::move(axes)},
                   {csv.value_or(""), json.value_or(""), layers.value_or(""), report.value_or("")}};
}

std::string time_point(std::string_view workload, std::string_view machine) {
  return interruptible(
      [&](const Poll& poll) { return to_wire(evaluate(workload_from_wire(workload), parse_machine(machine), poll)); });
}

}  // namespace

void bind_sweeps(nb::module_& module) {
  module.def(
      "kernel_workload",
      [](const KernelJob& job, std::string_view mapping) {
        return to_wire(SweepWorkload{job.title, job.workload, 1, mapping_named(mapping)});
      },
      "kernel"_a, "mapping"_a);
  module.def("time_point", time_point, "workload"_a, "machine"_a);
  nb::class_<Sweep>(module, "Sweep")
      .def(nb::new_(&make_sweep), "workload"_a, "base"_a, "axes"_a, "csv"_a.none(), "json"_a.none(), "layers"_a.none(),
           "report"_a.none())
      .def("size", [](const Sweep& self) { return self.grid().points.size(); })
      .def("pending", &Sweep::pending)
      .def(
          "machine", [](const Sweep& self, std::size_t point) { return to_toml(self.grid().points.at(point).machine); },
          "point"_a)
      .def(
          "run",
          [](Sweep& self, const ComparisonOptions& options, const Sweep::Progress& progress) {
            interruptible([&](const Poll& poll) { self.run(options.run.threads, progress, poll); });
          },
          "options"_a, "progress"_a)
      .def(
          "record",
          [](Sweep& self, std::size_t point, std::string_view costs) { self.record(point, costs_from_wire(costs)); },
          "point"_a, "costs"_a)
      .def("record_error", &Sweep::record_error, "point"_a, "message"_a, "passing"_a)
      .def("finish", &Sweep::finish)
      .def("rows", rows_json, "layers"_a)
      .def("text", [](const Sweep& self) { return to_python(summary_text(self)); })
      .def("page", [](const Sweep& self) {
        std::ostringstream page;
        write_page(page, self);
        return to_python(page.str());
      });
}

}  // namespace catena::python

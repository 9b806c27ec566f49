#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "host/options/kernel_job.hpp"
#include "host/python/binding.hpp"
#include "host/report/comparison_report.hpp"
#include "sim/error.hpp"

namespace catena::python {
namespace {

using namespace nb::literals;
using Pair = std::array<Index, 2>;
using Output = nb::ndarray<float, nb::c_contig, nb::device::cpu>;

constexpr std::size_t kMostPlans = 256;
constexpr int kMostThreads = 1024;

NamedShape named(std::string_view name, const Dimensions& shape) {
  return {fmt::format("{} ({})", name, describe(shape)), shape};
}

KernelJob make_conv(const Dimensions& input, const Dimensions& weights, const std::optional<Dimensions>& bias,
                    Pair stride, Pair pad, Pair dilation, Index groups, bool relu) {
  return conv_job(named("x", input), named("weights", weights), bias ? named("bias", *bias) : NamedShape{},
                  {.stride = {stride[0], stride[1]},
                   .pad = {pad[0], pad[1]},
                   .dilation = {dilation[0], dilation[1]},
                   .groups = groups,
                   .relu = relu});
}

std::string page_of(const KernelJob& job, const Comparison& done) {
  const Simulation& array = done.array.value();
  return recorded_page(verdict_of(job.title, done), [&](Recording& recording) {
    recording.start(Journal::Kind::kKernel, array.machine);
    Tracer* const tracer = recording.begin_layer(traced_layer(job.workload, job.output_shape));
    run(*array.plan, array.machine, {}, {.values = false, .trace = tracer});
  });
}

Report run_job(const KernelJob& job, PlannedMachine& planned, const Floats& first, const Floats& second,
               const Floats& bias, const Output& output, ComparisonOptions options, std::string_view mapping) {
  const Operands operands{{first.data(), first.size()},
                          {second.data(), second.size()},
                          {bias.data(), bias.size()},
                          {output.data(), output.size()}};
  options.mapping = mapping_named(mapping);
  return interruptible([&](const Poll& poll) {
    const auto prepared = planned.prepared(job.workload, options.mapping);
    options.prepared = prepared.get();
    options.run.poll = poll;
    const auto done = std::make_shared<const Comparison>(compare(job.workload, planned.machine, operands, options));
    Report report{comparison_json(planned.machine, *done), errors_in(done->array->outcome.hazards),
                  [done, title = job.title] { return comparison_text(title, *done); },
                  [done, job] { return page_of(job, *done); }};
    std::ranges::move(done->disagreements(), std::back_inserter(report.failures));
    return report;
  });
}

}  // namespace

std::shared_ptr<const Simulation> PlannedMachine::prepared(const Workload& workload, Mapping mapping) {
  const std::scoped_lock lock{mutex_};
  const auto known = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return entry.workload == workload && entry.mapping == mapping; });
  if (known != entries_.end()) {
    std::rotate(known, known + 1, entries_.end());
  } else {
    entries_.push_back({workload, mapping, std::make_shared<const Simulation>(prepare(workload, machine, mapping))});
    if (entries_.size() > kMostPlans) entries_.erase(entries_.begin());
  }
  return entries_.back().simulation;
}

std::string recorded_page(const RunVerdict& verdict, const std::function<void(Recording&)>& repeat) {
  Recording recording{{.timing_only = true}, /*keep_page=*/true};
  repeat(recording);
  std::ostringstream unused;
  recording.finish(verdict, unused);
  return recording.page();
}

Mapping mapping_named(std::string_view name) {
  if (name != "auto" && name != "classic") fail("mapping is auto or classic, not '{}'", name);
  return name == "auto" ? Mapping::kAuto : Mapping::kClassic;
}

ComparisonOptions comparison_options(const std::vector<std::string>& checks, double tolerance, int threads,
                                     bool values) {
  for (const std::string& check : checks) {
    if (check != "cpu" && check != "cudnn") fail("check takes cpu and cudnn, not '{}'", check);
  }
  if (!(tolerance >= 0)) fail("tolerance must be 0 or more, not {}", tolerance);
  if (threads < 1 || threads > kMostThreads) fail("threads must be from 1 to {}, not {}", kMostThreads, threads);
  return {.checks = checks, .tolerance = tolerance, .run = {.values = values, .threads = threads}};
}

void bind_kernels(nb::module_& module) {
  nb::class_<ComparisonOptions>(module, "Options")
      .def(nb::new_(&comparison_options), "checks"_a, "tolerance"_a, "threads"_a, "values"_a);
  nb::class_<KernelJob>(module, "Kernel")
      .def_static("conv", make_conv, "x"_a, "weights"_a, "bias"_a.none(), "stride"_a, "pad"_a, "dilation"_a, "groups"_a,
                  "relu"_a)
      .def_static(
          "matmul",
          [](const Dimensions& a, const Dimensions& b, bool binary) {
            return matmul_job(named("a", a), named("b", b), binary);
          },
          "a"_a, "b"_a, "binary"_a)
      .def_ro("output_shape", &KernelJob::output_shape)
      .def("run", run_job, "machine"_a, "first"_a.noconvert(), "second"_a.noconvert(), "bias"_a.noconvert(),
           "output"_a.noconvert(), "options"_a, "mapping"_a);
}

}  // namespace catena::python

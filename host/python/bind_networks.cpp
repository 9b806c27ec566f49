#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "host/formats/input_file.hpp"
#include "host/graph/simplify.hpp"
#include "host/models/model.hpp"
#include "host/network/network.hpp"
#include "host/network/network_report.hpp"
#include "host/python/binding.hpp"
#include "host/sweep/wire.hpp"

namespace catena::python {
namespace {

using namespace nb::literals;
using Pixels = nb::ndarray<const std::uint8_t, nb::c_contig, nb::device::cpu>;
using Array = std::variant<Floats, Pixels>;
using OwnedArray = nb::ndarray<nb::numpy, float>;

/// The array must outlive them.
Samples samples_of(std::string name, const Array& array) {
  const Dimensions shape =
      std::visit([](const auto& held) { return Dimensions(held.shape_ptr(), held.shape_ptr() + held.ndim()); }, array);
  if (const auto* floats = std::get_if<Floats>(&array))
    return view_samples(std::move(name), shape, {floats->data(), floats->size()});
  return {std::move(name), "u1", shape, false, [next = std::get<Pixels>(array).data()](std::span<float> out) mutable {
            std::copy_n(std::exchange(next, next + out.size()), out.size(), out.begin());
          }};
}

OwnedArray to_numpy(Tensor tensor) {
  auto* const values = new std::vector<float>{std::move(tensor.data)};
  const nb::capsule owner{values, [](void* held) noexcept { delete static_cast<std::vector<float>*>(held); }};
  const std::vector<std::size_t> shape(tensor.shape.begin(), tensor.shape.end());
  return {values->data(), shape.size(), shape.data(), owner};
}

/// A network on one machine, which keeps its plans and packed weights and serves one thread at a time.
struct Deployed {
  Deployed(std::shared_ptr<PlannedMachine> on, const Graph& graph)
      : planned{std::move(on)}, network{graph, planned->machine} {}

  std::shared_ptr<PlannedMachine> planned;
  Network network;
  std::mutex mutex;
};

class Model {
 public:
  Model(const std::filesystem::path& path, const std::optional<std::filesystem::path>& arch, const Dimensions& input,
        const std::string& axes, const std::string& flatten, std::optional<bool> theano, bool values)
      : title_{path.string()} {
    const nb::gil_scoped_release released;
    const Graph read = read_model(
        path, {.arch = arch.value_or(""), .input = input, .values = values, .conventions = {axes, flatten, theano}});
    graph_ = about(title_, [&] { return simplify(read); });
  }

  [[nodiscard]] std::vector<Dimensions> input_shapes() const {
    std::vector<Dimensions> shapes;
    for (const NodeId id : graph_.inputs()) shapes.push_back(graph_[id].shape);
    return shapes;
  }

  [[nodiscard]] std::string workload(Index batch) const {
    if (batch < 1) fail("batch must be 1 or more, not {}", batch);
    return to_wire(SweepWorkload{title_, graph_, batch});
  }

  std::pair<Report, OwnedArray> run(const std::shared_ptr<PlannedMachine>& planned, const std::optional<Array>& data,
                                    const std::optional<Array>& classes, const FeedOptions& feeding, Index batch,
                                    ComparisonOptions options) {
    if (batch < 0) fail("batch must be 1 or more, not {}", batch);
    if (classes && !(data && options.run.values)) fail("labels need x, and do not go with timing_only");
    if (!last_ || last_->planned != planned) last_ = std::make_shared<Deployed>(planned, graph_);
    Tensor output{{0}};
    Report report = interruptible([&, deployed = last_](const Poll& poll) {
      const std::scoped_lock lock{deployed->mutex};
      const auto feed = data ? std::make_shared<Feed>(graph_, samples_of("x", *data), feeding) : nullptr;
      std::optional<Samples> labels;
      NetworkJob job{.feed = feed.get(), .batch = batch};
      if (classes) job.labels = &labels.emplace(samples_of("labels", *classes));
      if (options.run.values) {
        output.shape = deployed->network.output_shape(job);
        output.data.reserve(count_elements(output.shape, "the output"));
        job.output = [&](std::span<const float> more) {
          output.data.insert(output.data.end(), more.begin(), more.end());
        };
      }
      options.run.poll = poll;
      const auto done = std::make_shared<const NetworkResult>(deployed->network.run(job, options));
      Report made{network_json(*done, feed.get()), errors_in(done->hazards),
                  [title = title_, done, feed] { return network_text(title, *done, feed.get()); },
                  [title = title_, done, deployed] { return page_of(title, *done, *deployed); }};
      std::ranges::move(done->disagreements(), std::back_inserter(made.failures));
      return made;
    });
    return {std::move(report), to_numpy(std::move(output))};
  }

 private:
  static std::string page_of(const std::string& title, const NetworkResult& result, Deployed& deployed) {
    const std::scoped_lock lock{deployed.mutex};
    return recorded_page(verdict_of(title, result), [&](Recording& recording) {
      deployed.network.run({.batch = std::min(result.batch, result.images), .recording = &recording},
                           {.checks = {}, .run = {.values = false}});
    });
  }

  std::string title_;
  Graph graph_;
  std::shared_ptr<Deployed> last_;  ///< guarded by the GIL
};

FeedOptions feed_options(std::optional<double> scale, std::vector<double> mean, std::vector<double> deviation,
                         std::string layout, bool bgr) {
  if (!layout.empty() && layout != "nchw" && layout != "nhwc") fail("layout is nchw or nhwc, not '{}'", layout);
  return {scale, std::move(mean), std::move(deviation), std::move(layout), bgr};
}

}  // namespace

void bind_networks(nb::module_& module) {
  nb::class_<FeedOptions>(module, "Feeding")
      .def(nb::new_(&feed_options), "scale"_a.none(), "mean"_a, "std"_a, "layout"_a, "bgr"_a);
  nb::class_<Model>(module, "Model")
      .def(nb::init<const std::filesystem::path&, const std::optional<std::filesystem::path>&, const Dimensions&,
                    const std::string&, const std::string&, std::optional<bool>, bool>(),
           "path"_a, "arch"_a.none(), "input"_a, "axes"_a, "flatten"_a, "theano"_a.none(), "values"_a)
      .def("input_shapes", &Model::input_shapes)
      .def("workload", &Model::workload, "batch"_a)
      .def("run", &Model::run, "machine"_a, "x"_a.noconvert().none(), "labels"_a.noconvert().none(), "feeding"_a,
           "batch"_a, "options"_a);
}

}  // namespace catena::python

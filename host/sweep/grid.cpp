#include "host/sweep/grid.hpp"

#include <charconv>
#include <limits>

#include "sim/error.hpp"
#include "sim/machine/estimates.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

constexpr std::string_view kMachineAxis = "machine";

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else if (letter != ' ' || !parts.back().empty()) {
      parts.back() += letter;
    }
  }
  for (std::string& part : parts) part.erase(part.find_last_not_of(' ') + 1);
  return parts;
}

void add_range(Axis& axis, const std::string& range, std::string_view place) {
  std::vector<std::int64_t> numbers;
  for (const std::string& part : split(range, ':')) {
    int number = 0;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), number);
    if (error != std::errc{} || end != part.data() + part.size())
      fail("{}: a range takes whole numbers, not '{}'", place, part);
    numbers.push_back(number);
  }
  const std::int64_t step = numbers.size() > 2 ? numbers[2] : 1;
  if (numbers.size() > 3 || step < 1 || numbers[1] < numbers[0])
    fail("{}: a range is FIRST:LAST or FIRST:LAST:STEP, and goes upwards", place);
  for (std::int64_t value = numbers[0]; value <= numbers[1] && axis.values.size() <= kMostPoints; value += step)
    axis.values.push_back(std::to_string(value));
}

std::size_t count_points(std::vector<Axis>& axes) {
  std::size_t count = 1;
  for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
    const std::string place = "--vary " + axis->key;
    axis->key = sets_key(axis->key, kMachineAxis) ? std::string{kMachineAxis} : machine_key(axis->key, place);
    if (std::ranges::contains(axes.begin(), axis, axis->key, &Axis::key)) fail("{}: it is varied twice", place);
    if (axis->values.empty()) fail("{}: there are no values", place);
    count *= axis->values.size();
    if (count > kMostPoints) fail("a sweep has at most {} machines", grouped(kMostPoints));
  }
  return count;
}

/// `price` gives what a point pays for its speed, or nothing if that is unknown.
template <class Price>
void mark_front(std::vector<Point>& points, bool Point::* mark, Price price) {
  std::vector<std::pair<std::pair<double, double>, Point*>> ranked;
  for (Point& point : points) {
    if (!point.layers) continue;
    const std::uint64_t cycles = point.total().counters.total();
    if (const std::optional<double> paid = price(point.machine, cycles))
      ranked.push_back({{point.machine.seconds(cycles), *paid}, &point});
  }
  std::ranges::sort(ranked);
  std::pair best{0.0, std::numeric_limits<double>::infinity()};
  for (const auto& [place, point] : ranked) {
    if (place.second < best.second) best = place;
    point->*mark = place == best;
  }
}

}  // namespace

Axis parse_axis(std::string_view text) {
  const std::string place = fmt::format("--vary {}", text);
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) fail("{}: expected KEY=VALUES, such as chips=1,2,4", place);
  Axis axis{std::string{text.substr(0, equals)}};
  for (const std::string& value : split(text.substr(equals + 1), ',')) {
    if (value.contains(':') && !sets_key(text, kMachineAxis)) {
      add_range(axis, value, place);
    } else if (!value.empty()) {
      axis.values.push_back(value);
    }
  }
  return axis;
}

Cost Point::total() const {
  Cost sum;
  if (layers) {
    for (const LayerCost& layer : *layers) sum += layer.cost;
  }
  return sum;
}

SweepGrid::SweepGrid(const Machine& base, const std::vector<std::string>& settings, std::vector<Axis> varied)
    : axes{std::move(varied)}, points(count_points(axes)) {
  std::map<std::string, Machine> named;
  for (std::size_t index = 0; index < points.size(); ++index) {
    Point& point = points[index];
    point.machine = base;
    std::vector<std::string> changes;
    std::size_t run = points.size();
    for (const Axis& axis : axes) {
      run /= axis.values.size();
      const std::string& value = point.values.emplace_back(axis.values[index / run % axis.values.size()]);
      if (axis.key == kMachineAxis) {
        if (!named.contains(value)) named.emplace(value, load_machine(value, settings));
        point.machine = named.at(value);
      } else {
        changes.push_back(axis.key + '=' + value);
      }
    }
    try {
      point.machine = with_settings(point.machine, changes, "--vary");
    } catch (const Error& error) {
      point.error = error.what();
    }
  }
}

std::string SweepGrid::label(const Point& point) const {
  std::vector<std::string> words;
  words.reserve(axes.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) words.push_back(axes[axis].key + '=' + point.values[axis]);
  return axes.empty() ? point.machine.name : fmt::to_string(fmt::join(words, " "));
}

bool SweepGrid::has_areas() const {
  return std::ranges::all_of(points, [](const Point& point) { return !point.layers || estimated_mm2(point.machine); });
}

void SweepGrid::mark_fronts() {
  mark_front(points, &Point::pareto, [areas = has_areas()](const Machine& machine, std::uint64_t /*cycles*/) {
    return areas ? estimated_mm2(machine) : reference_chips(machine);
  });
  mark_front(points, &Point::pareto_energy, estimated_joules);
}

}  // namespace catena

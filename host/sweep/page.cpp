#include "host/sweep/page.hpp"

#include <cmath>

#include "host/report/html.hpp"
#include "host/report/table.hpp"
#include "host/sweep/tables.hpp"
#include "sim/error.hpp"
#include "sim/machine/estimates.hpp"

namespace catena {
namespace {

constexpr auto kEmbedded = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "sweep_page.inc"
});

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";

constexpr double kLeft = 70;
constexpr double kRight = 580;
constexpr double kTop = 15;
constexpr double kBottom = 350;

/// Logarithmic, with a margin round the values.
class Scale {
 public:
  Scale(double least, double most, double from, double to) : from_{from}, to_{to} {
    const double margin = std::max(0.08 * std::log10(most / least), 0.01);
    low_ = std::log10(least) - margin;
    high_ = std::log10(most) + margin;
  }

  double operator()(double value) const { return from_ + (to_ - from_) * (std::log10(value) - low_) / (high_ - low_); }

  /// The roundest values of which several are in range.
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<int> hundredths{100};
    if (high_ - low_ < 3) hundredths = {100, 200, 500};
    if (high_ - low_ < 1.1) hundredths = {100, 150, 200, 300, 400, 500, 700};
    std::vector<double> values;
    if (high_ - low_ < 0.5) {
      const double span = std::pow(10, high_) - std::pow(10, low_);
      const double decade = std::pow(10, std::floor(std::log10(span / 1.5)));
      const double step = span / decade > 6 ? 2 * decade : span / decade > 3 ? decade : decade / 2;
      for (auto n = std::llround(std::ceil(std::pow(10, low_) / step)); std::log10(n * step) <= high_; ++n)
        values.push_back(n * step);
      return values;
    }
    for (int power = static_cast<int>(std::floor(low_)); power <= high_; ++power) {
      for (const int digits : hundredths) {
        const double value = digits * std::pow(10, power - 2);
        if (std::log10(value) >= low_ && std::log10(value) <= high_) values.push_back(value);
      }
    }
    return values;
  }

 private:
  double from_;
  double to_;
  double low_;
  double high_;
};

struct Dot {
  double price;
  double seconds;
  std::size_t point;
  bool front;
};

struct Chart {
  std::string title;
  std::string price;  ///< what the horizontal axis shows
  std::string (*format)(double);
  std::vector<Dot> dots;
};

void write_axes(std::ostream& out, const Chart& chart, const Scale& x, const Scale& y) {
  for (const double tick : x.ticks()) {
    out << fmt::format(R"(<line x1="{0:.1f}" x2="{0:.1f}" y1="{1}" y2="{2}"/>)"
                       R"(<text x="{0:.1f}" y="{2}" dy="16" text-anchor="middle">{3}</text>)",
                       x(tick), kTop, kBottom, chart.format(tick));
  }
  for (const double tick : y.ticks()) {
    out << fmt::format(R"(<line y1="{0:.1f}" y2="{0:.1f}" x1="{1}" x2="{2}"/>)"
                       R"(<text y="{0:.1f}" x="{1}" dx="-6" dy="4" text-anchor="end">{3}</text>)",
                       y(tick), kLeft, kRight, format_seconds(tick));
  }
  out << fmt::format(R"(<text x="{}" y="{}" dy="38" text-anchor="middle">{}</text>)", (kLeft + kRight) / 2, kBottom,
                     chart.price);
}

/// The steps of the front, and the values of as many of its points as have room.
void write_front(std::ostream& out, const SweepGrid& grid, const Chart& chart, const Scale& x, const Scale& y) {
  constexpr double kLine = 14;
  std::string path;
  std::string labels;
  double labelled = -kLine;
  for (const Dot& dot : chart.dots) {
    if (!dot.front) continue;
    path += fmt::format(fmt::runtime(path.empty() ? "M{:.1f},{:.1f}" : "H{:.1f}V{:.1f}"), x(dot.price), y(dot.seconds));
    if (y(dot.seconds) < labelled + kLine) continue;
    labelled = y(dot.seconds);
    labels += fmt::format(R"(<text class="front" x="{:.1f}" y="{:.1f}" dx="-6" dy="16" text-anchor="{}">{}</text>)",
                          x(dot.price), labelled, x(dot.price) < 2 * kLeft ? "middle" : "end",
                          escape_html(fmt::to_string(fmt::join(grid.points[dot.point].values, ", "))));
  }
  out << R"(<path d=")" << path << R"("/>)" << labels;
}

void write_chart(std::ostream& out, const SweepGrid& grid, Chart chart) {
  if (chart.dots.empty()) return;
  std::ranges::stable_sort(chart.dots, {}, [](const Dot& dot) { return std::pair{dot.front, dot.price}; });
  const auto [cheapest, dearest] = std::ranges::minmax_element(chart.dots, {}, &Dot::price);
  const auto [fastest, slowest] = std::ranges::minmax_element(chart.dots, {}, &Dot::seconds);
  const Scale x{cheapest->price, dearest->price, kLeft, kRight};
  const Scale y{fastest->seconds, slowest->seconds, kBottom, kTop};
  out << fmt::format(R"(<figure><h2>{0}</h2><svg viewBox="0 0 600 400" aria-label="{0}">)", chart.title);
  write_axes(out, chart, x, y);
  write_front(out, grid, chart, x, y);
  for (const Dot& dot : chart.dots) {
    out << fmt::format(R"(<a href="#point{}"><circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4.5">)"
                       "<title>{}: {}, {}</title></circle></a>\n",
                       dot.point, dot.front ? "front" : "", x(dot.price), y(dot.seconds),
                       escape_html(grid.label(grid.points[dot.point])), format_seconds(dot.seconds),
                       chart.format(dot.price));
  }
  out << "</svg></figure>\n";
}

void write_charts(std::ostream& out, const SweepGrid& grid) {
  const bool areas = grid.has_areas();
  Chart size{"Modelled time against size", areas ? "estimated area in mm²" : "estimated size in reference chips",
             [](double value) { return fmt::format("{:.4g}", value); }};
  Chart energy{"Modelled time against energy", "estimated energy", format_joules};
  for (std::size_t index = 0; index < grid.points.size(); ++index) {
    const Point& point = grid.points[index];
    const std::uint64_t cycles = point.total().counters.total();
    if (cycles == 0) continue;
    const double seconds = point.machine.seconds(cycles);
    const double price = areas ? estimated_mm2(point.machine).value() : reference_chips(point.machine);
    size.dots.push_back({price, seconds, index, point.pareto});
    if (const auto joules = estimated_joules(point.machine, cycles))
      energy.dots.push_back({*joules, seconds, index, point.pareto_energy});
  }
  out << R"(<div class="charts">)";
  write_chart(out, grid, size);
  write_chart(out, grid, energy);
  out << "</div>\n";
}

void write_table(std::ostream& out, const SweepGrid& grid) {
  const auto rows = summary_rows(grid);
  out << R"(<div class="scroll"><table><tr>)";
  for (const std::string& name : rows[0]) out << "<th>" << escape_html(name) << "</th>";
  out << "</tr>\n";
  for (std::size_t index = 0; index < grid.points.size(); ++index) {
    const Point& point = grid.points[index];
    const std::vector<std::string>& row = rows[index + 1];
    out << fmt::format(R"(<tr id="point{}" class="{}">)", index, point.pareto || point.pareto_energy ? "front" : "");
    for (const std::string& cell : row) {
      const bool runs_on = !point.layers && &cell == &row.back();
      out << (runs_on ? fmt::format(R"(<td colspan="{}">)", rows[0].size() - row.size() + 1) : "<td>")
          << escape_html(cell) << "</td>";
    }
    out << "</tr>\n";
  }
  out << "</table></div>\n";
}

}  // namespace

void write_page(std::ostream& out, const Sweep& sweep) {
  const SweepGrid& grid = sweep.grid();
  std::vector<std::string> keys;
  keys.reserve(grid.axes.size());
  for (const Axis& axis : grid.axes) keys.push_back(axis.key);
  out << kHead << "<style>" << page_file("style") << kEmbedded[0].second << "</style>\n"
      << fmt::format(
             "<title>{0}: sweep</title>\n<main>\n<h1>{0}</h1>\n<p class=\"muted\">On {1}. The Pareto front is in blue, "
             "labelled with {2}. "
             "Lower and further left is better, and both axes are logarithmic.</p>\n",
             escape_html(sweep.workload().title), counted(grid.points.size(), "machine"), fmt::join(keys, ", "));
  write_charts(out, grid);
  write_table(out, grid);
  std::string note = summary_note(grid);
  std::ranges::replace(note, '\n', ' ');
  out << R"(<p class="muted">)" << escape_html(note) << "</p>\n</main>\n</html>\n";
}

}  // namespace catena

#include "host/report/page.hpp"

#include <algorithm>

#include "host/report/advice.hpp"
#include "host/report/counters_report.hpp"
#include "host/report/html.hpp"
#include "host/report/page_data.hpp"
#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/machine/estimates.hpp"

namespace catena {
namespace {

constexpr std::size_t kMostHazards = 20;
constexpr std::array kStyles{"style", "charts"};
constexpr std::array kScripts{"common", "cycles", "roofline", "timeline", "launch", "grid", "player", "main"};

std::string joined(std::span<const char* const> stems) {
  std::string text;
  for (const char* stem : stems) text += page_file(stem);
  return text;
}

std::string figure(std::string_view label, const std::string& value, const std::string& remark) {
  return fmt::format("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>\n", label, escape_html(value), escape_html(remark));
}

/// The cycles that the multiply-adds would take at the peak, which is higher for signs.
double cycles_at_peak(const RunVerdict& verdict, const Journal& journal) {
  if (journal.kind == Journal::Kind::kKernel && !journal.layers.empty()) return journal.layers.front().roofline.compute;
  return static_cast<double>(verdict.macs) / journal.machine.peak_macs();
}

std::string figures(const RunVerdict& verdict, const Journal& journal) {
  const Counters& counters = verdict.counters;
  const double seconds = journal.machine.seconds(counters.total());
  std::string html = figure("Modelled time", format_seconds(seconds), counted(counters.total(), "cycle"));
  if (verdict.images > 1) {
    html += figure("Each image", format_seconds(seconds / static_cast<double>(verdict.images)),
                   counted(verdict.images, "image"));
  }
  if (verdict.accuracy) html += figure("Accuracy", format_share(*verdict.accuracy, 1), "against the labels");
  if (verdict.macs > 0) {
    html += figure("Share of the peak",
                   format_share(cycles_at_peak(verdict, journal), static_cast<double>(counters.total())),
                   format_count(verdict.macs) + " MACs");
  }
  if (const auto joules = estimated_joules(journal.machine, counters.total()))
    html += figure("Energy, estimated", format_joules(*joules), "of the chips alone");
  html += figure("Moved", format_bytes(counters.bytes_loaded + counters.bytes_drained),
                 "in " + counted(counters.launches, "launch", "es"));
  for (const auto& [backend, check] : verdict.checks) {
    if (!check.measurement || check.measurement->seconds <= 0) continue;
    html += figure(backend == "cudnn" ? "GPU, measured" : "CPU, measured", format_seconds(check.measurement->seconds),
                   check.measurement->device);
  }
  return html;
}

std::string steps(const RunVerdict& verdict, const Journal& journal) {
  std::string html;
  for (const std::string& step : next_steps(verdict, journal)) {
    html += "<li>";
    bool in_code = false;
    for (const char letter : escape_html(step)) {
      in_code = in_code != (letter == '`');
      const char* const tag = in_code ? "<code>" : "</code>";
      html += letter == '`' ? tag : std::string(1, letter);
    }
    html += "</li>\n";
  }
  return html;
}

std::string hazards(const HazardLog& log) {
  std::vector<Hazard> list = log.entries();
  if (list.empty()) return "";
  std::ranges::stable_partition(list, [](const Hazard& hazard) { return is_error(hazard.kind); });
  std::string html = "<section><h2>What the checks found</h2>\n";
  for (const Hazard& hazard : std::span{list}.first(std::min(list.size(), kMostHazards))) {
    const std::size_t cure = std::min(hazard.message.find('\n'), hazard.message.size());
    html += fmt::format("<p class=\"hazard {0}\"><b>{0}, {1}</b> {2}: {3}<br><span class=\"muted\">{4}</span></p>\n",
                        is_error(hazard.kind) ? "error" : "warning", name_of(hazard.kind),
                        escape_html(hazard.site.describe()), escape_html(hazard.message.substr(0, cure)),
                        escape_html(hazard.message.substr(std::min(cure + 1, hazard.message.size()))));
  }
  if (list.size() > kMostHazards)
    html += fmt::format("<p>And {} more; <code>--json</code> lists them all.</p>\n", list.size() - kMostHazards);
  return html + "</section>\n";
}

/// In JSON a `<` can only be in a string, where its escape keeps a name from ending the element.
std::string for_script(const std::string& json) {
  std::string text;
  text.reserve(json.size());
  for (const char letter : json) letter == '<' ? text += "\\u003c" : text += letter;
  return text;
}

}  // namespace

std::string report_page(const RunVerdict& verdict, const Journal& journal, const Snapshots& snapshots,
                        std::uint64_t batch) {
  using fmt::arg;
  return fmt::format(
      fmt::runtime(page_file("report")), arg("title", escape_html(verdict.title)),
      arg("machine", escape_html(describe(journal.machine))), arg("outcome", went_wrong(verdict) ? "wrong" : "fine"),
      arg("verdict", escape_html(verdict_sentence(verdict, journal))), arg("figures", figures(verdict, journal)),
      arg("steps", steps(verdict, journal)), arg("hazards", hazards(verdict.hazards)), arg("style", joined(kStyles)),
      arg("data", for_script(page_data(verdict, journal, snapshots, batch))), arg("script", joined(kScripts)));
}

}  // namespace catena

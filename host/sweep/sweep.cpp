#include "host/sweep/sweep.hpp"

#include <tbb/parallel_for.h>

#include <mutex>

#include "host/sweep/page.hpp"
#include "host/sweep/tables.hpp"
#include "host/sweep/wire.hpp"
#include "kernels/threads.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {

namespace fs = std::filesystem;

Sweep::Sweep(SweepWorkload workload, SweepGrid grid, const SweepFiles& files)
    : workload_{std::move(workload)}, grid_{std::move(grid)} {
  const std::vector<std::pair<fs::path, Writer>> wanted{
      {files.csv, write_csv}, {files.json, write_json}, {files.layers, write_layers_csv}, {files.report, write_page}};
  for (const auto& [path, writer] : wanted) {
    if (path.empty()) continue;
    if (std::ranges::count(wanted, path, &std::pair<fs::path, Writer>::first) > 1)
      fail("two outputs would both go to {}", path.string());
    outputs_.emplace_back(path, writer);
    const bool is_file = path != "-" && !fs::is_symlink(path) && (!fs::exists(path) || fs::is_regular_file(path));
    if (is_file && journal_path_.empty()) journal_path_ = fs::absolute(path).concat(".resume");
  }
  if (!journal_path_.empty()) resume();
}

std::string Sweep::key(const Point& point) const {
  return fmt::format("{:x}-{:x}", workload_hash_, std::hash<std::string>{}(to_toml(point.machine)));
}

void Sweep::resume() {
  workload_hash_ = std::hash<std::string>{}(to_wire(workload_));
  std::map<std::string, std::string> known;
  std::ifstream in{journal_path_};
  for (std::string line; std::getline(in, line);) {
    const std::size_t space = line.find(' ');
    if (space != std::string::npos) known[line.substr(0, space)] = line.substr(space + 1);
  }
  if (known.empty()) return;
  for (const std::size_t index : pending()) {
    const auto entry = known.find(key(grid_.points[index]));
    if (entry == known.end()) continue;
    try {
      grid_.points[index].layers = costs_from_wire(entry->second);
      ++resumed_;
    } catch (const Error&) {
      continue;  // the kill cut this line short
    }
  }
}

std::vector<std::size_t> Sweep::pending() const {
  std::vector<std::size_t> indexes;
  for (std::size_t index = 0; index < grid_.points.size(); ++index) {
    if (!grid_.points[index].layers && grid_.points[index].error.empty()) indexes.push_back(index);
  }
  return indexes;
}

void Sweep::record(std::size_t point, LayerCosts layers) {
  if (!journal_path_.empty()) {
    if (!journal_.is_open()) journal_.open(journal_path_, std::ios::app);
    // The newline comes first, to end a line that was cut short.
    if (!(journal_ << '\n' + key(grid_.points.at(point)) + ' ' + to_wire(layers) << std::flush))
      fail("cannot write {}: {}", journal_path_.string(), std::generic_category().message(errno));
  }
  grid_.points.at(point).layers = std::move(layers);
}

void Sweep::record_error(std::size_t point, std::string message, bool passing) {
  grid_.points.at(point).error = std::move(message);
  keep_journal_ = keep_journal_ || passing;
}

void Sweep::run(int threads, const Progress& progress, const std::function<void()>& poll) {
  const std::vector<std::size_t> points = pending();
  std::size_t done = grid_.points.size() - points.size();
  std::mutex mutex;
  const auto time_point = [&](std::size_t index) {
    std::optional<LayerCosts> layers;
    std::string message;
    try {
      layers = evaluate(workload_, grid_.points[points[index]].machine, poll);
    } catch (const Error& error) {
      message = error.what();
    }
    const std::scoped_lock lock{mutex};
    layers ? record(points[index], std::move(*layers)) : record_error(points[index], message, false);
    if (progress) progress(++done, grid_.points.size());
  };
  on_threads(threads, [&] { tbb::parallel_for(std::size_t{0}, points.size(), time_point, tbb::simple_partitioner{}); });
}

void Sweep::finish() {
  grid_.mark_fronts();
  for (auto& [file, write] : outputs_) write(file.stream(), *this);
  for (auto& [file, write] : outputs_) file.commit();
  outputs_.clear();
  journal_.close();
  if (!journal_path_.empty() && !keep_journal_) fs::remove(journal_path_);
}

}  // namespace catena

#include "host/trace/cause_tree.hpp"

#include <algorithm>
#include <set>

#include "host/report/table.hpp"
#include "sim/error.hpp"
#include "sim/program/listing.hpp"
#include "sim/trace/printable.hpp"

namespace catena {
namespace {

constexpr std::size_t kDeepestIndent = 100;
/// A ReLU reaches its input by ways that differ by this many operations.
constexpr int kDetour = 2;

const Mop* mop_of(const Cause& cause) {
  return cause.statement == nullptr ? nullptr : std::get_if<Mop>(&cause.statement->action);
}

/// Nothing says what type a register holds. A float operation's inputs and result are floats, as is what is stored from
/// one, and what passes unchanged into one.
bool holds_float(const std::vector<Cause>& causes, const Cause& cause, bool wanted) {
  const bool stores = mop_of(cause) != nullptr && !cause.inputs.empty();
  const Statement* maker = stores ? causes[cause.inputs.front()].statement : cause.statement;
  return wanted || (maker != nullptr && is_float(*maker));
}

std::string number(Word bits, bool real) {
  return real ? fmt::format("{}", lane::real(bits)) : fmt::format("{}", static_cast<std::int32_t>(bits));
}

struct Line {
  int cause;
  bool real;
  std::string indent;
  std::string_view branch;  ///< empty where a chain goes on
};

class TreeWriter {
 public:
  explicit TreeWriter(const std::vector<Cause>& causes) : causes_{causes}, states_(causes.size()) {
    table_.add({"launch", "chip", "cycle", "row", "col", "value", "bits", "operation"});
  }

  void write(Line first) {
    for (pending_.push_back(std::move(first)); !pending_.empty();) {
      const Line line = std::move(pending_.back());
      pending_.pop_back();
      write_line(line);
    }
  }

  [[nodiscard]] std::string summary() const {
    return fmt::format("{} and {} in {}", counted(operations_, "operation"), counted(loads_, "load"),
                       counted(launches_.size(), "launch", "es"));
  }
  [[nodiscard]] std::string text() const { return table_.text(); }

 private:
  void write_line(const Line& line) {
    const Cause& cause = causes_[line.cause];
    const bool real = holds_float(causes_, cause, line.real);
    State& state = states_[line.cause];
    const bool later = state == State::kDue && !line.branch.empty();
    const bool again = state == State::kShown || later;
    if (!later) state = State::kShown;
    const std::string_view elsewhere = later ? "  (see below)" : "  (see above)";
    std::vector<std::string> cells(5);
    std::string text = printable(cause.text);
    if (const Statement* statement = cause.statement) {
      cells = {fmt::to_string(cause.launch), fmt::to_string(cause.chip), fmt::to_string(cause.cycle),
               fmt::to_string(statement->site.cell.row), fmt::to_string(statement->site.cell.column)};
      text = mnemonic(*statement) + ' ' + text;
      // A generated program has no lines.
      if (statement->site.source.contains(':')) text += "  " + printable(statement->site.source);
      if (!again) count(cause);
    }
    cells.push_back(cause.bits ? number(*cause.bits, real) : "");
    cells.push_back(cause.bits ? fmt::format("{:08x}", *cause.bits) : "");
    cells.push_back(fmt::format("{}{}{}{}", line.indent, line.branch, text, again ? elsewhere : ""));
    table_.add(std::move(cells));
    if (!again && !cause.inputs.empty()) add_inputs(line, cause, real);
  }

  void count(const Cause& cause) {
    launches_.insert(cause.launch);
    const Mop* mop = mop_of(cause);
    if (mop == nullptr) ++operations_;
    if (mop != nullptr && !info(mop->op).store) ++loads_;
  }

  void add_inputs(const Line& line, const Cause& cause, bool real) {
    std::string indent = line.indent;
    if (!line.branch.empty() && indent.size() < kDeepestIndent) indent += "│  ";
    // The chain goes on through the first input, as a sum does, unless another's way is clearly longer.
    std::vector<int> inputs = cause.inputs;
    const auto chain = std::ranges::find_if(
        inputs, [&](int input) { return causes_[input].height >= std::max(1, cause.height - 1 - kDetour); });
    const bool goes_on = chain != inputs.end();
    if (goes_on) {
      std::rotate(chain, chain + 1, inputs.end());
      if (states_[inputs.back()] == State::kNew) states_[inputs.back()] = State::kDue;
    }
    for (auto input = inputs.rbegin(); input != inputs.rend(); ++input) {
      const std::string_view last = goes_on ? "" : "└─ ";
      const bool passes = real && causes_[*input].bits == cause.bits;
      pending_.push_back(
          {*input, passes || is_float(*cause.statement), indent, input == inputs.rbegin() ? last : "├─ "});
    }
  }

  enum class State : std::uint8_t { kNew, kDue, kShown };

  const std::vector<Cause>& causes_;
  std::vector<State> states_;
  std::vector<Line> pending_;
  Table table_{"rrrrrrll"};
  std::uint64_t operations_ = 0;
  std::uint64_t loads_ = 0;
  std::set<std::uint64_t> launches_;
};

}  // namespace

std::string cause_tree(const std::vector<Cause>& causes, int root, std::string_view element, bool floats) {
  const bool real = holds_float(causes, causes[root], floats);
  TreeWriter tree{causes};
  tree.write({root, real});
  return fmt::format("{} = {}, from {}\n{}", printable(element), number(causes[root].bits.value_or(0), real),
                     tree.summary(), tree.text());
}

}  // namespace catena

#include "host/trace/provenance.hpp"

#include <algorithm>

#include "host/trace/dataflow.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

/// A trail ends this many operations back in a launch, and at this many causes in earlier launches.
constexpr std::uint64_t kMostRecords = 1 << 19;
constexpr int kMostLanes = 8;

Word half_of(std::uint64_t value, int half) { return half == 0 ? split(value).low : split(value).high; }

/// An ALU that computes each lane together with the input lanes that it depends on. What a choice passes over is none.
struct Dependence {
  struct Lane {
    Word value = 0;
    unsigned inputs = 0;  ///< bit 2 × input + half
  };
  static Lane constant(Word word) { return {word}; }
  Lane operator()(Primitive primitive, Lane a, Lane b, Lane c) const {
    if (primitive == Primitive::kSelect) ((a.value & 1) != 0 ? c : b).inputs = 0;
    if (primitive == Primitive::kFadIf && (c.value & 1) == 0) b.inputs = 0;
    return {Evaluator{}(primitive, a.value, b.value, c.value), a.inputs | b.inputs | c.inputs};
  }
};

unsigned lanes_used(const Exe& exe, std::span<const std::uint64_t> operands, int half) {
  if (info(exe.function.op).wiring == Wiring::kStochastic) return ~0U;
  Inputs<Pair<Dependence::Lane>> inputs;
  for (std::size_t input = 0, operand = 0; input < inputs.size(); ++input) {
    const Pair<Word> value = split(exe.in.at(input) ? operands[operand++] : 0);
    inputs.at(input) = {{value.low, 1U << 2 * input}, {value.high, 2U << 2 * input}};
  }
  Dependence alu;
  const auto result = execute(alu, exe.function, inputs);
  return (half == 0 ? result.low : result.high).inputs;
}

}  // namespace

void Provenance::begin(const LaunchEvent& event, int chip, Address target, Locate locate) {
  launch_ = &event.launch;
  number_ = event.number;
  chip_ = chip;
  target_ = target;
  locate_ = std::move(locate);
  makers_ = makers_of(launch_->program());
  records_.resize(std::min(kMostRecords, launch_->iterations() * launch_->program().statements.size()));
  next_ = 0;
  stores_.clear();
  known_.clear();
  earlier_root_ = causes_.size() < kMostRecords ? root_ : std::nullopt;
  uses_earlier_ = false;
  earlier_causes_ = causes_.size();
}

const Statement& Provenance::statement_at(Position position) const {
  const std::vector<Statement>& statements = launch_->program().statements;
  return statements[position % statements.size()];
}

Word Provenance::address_of(Lane lane) const {
  const Mop& mop = std::get<Mop>(statement_at(lane.position).action);
  const auto address = static_cast<Word>(at(lane.position).operands[0]);
  return mop.op == MemoryOp::kLdr ? address + 4 * lane.lane : lane_address(info(mop.op), address, lane.lane);
}

/// A unit sees only its own stores.
std::uint64_t Provenance::key_of(Lane lane) const {
  return join({address_of(lane), static_cast<Word>(statement_at(lane.position).site.cell.row)});
}

void Provenance::observe(const TracedOperation& operation) {
  if (next_ == 0) start_ = operation.cycle - delay_of(launch_->program(), operation.statement);
  if (unexplained_ && next_ - unexplained_->position >= kMostRecords / 2) explain_store();
  Record& record = records_[next_ % records_.size()];
  record = {};
  std::ranges::copy(operation.operands, record.operands.begin());
  std::ranges::copy(operation.results, record.results.begin());
  const Mop* mop = std::get_if<Mop>(&operation.statement.action);
  if (mop != nullptr && info(mop->op).store && info(mop->op).local && !operation.results.empty()) note_store(*mop);
  ++next_;
}

void Provenance::note_store(const Mop& mop) {
  const Position first = next_ - next_ % launch_->program().statements.size();
  const std::uint64_t enabled = mop.condition ? at(first + makers_[mop.condition.id]).results[0] : ~std::uint64_t{0};
  for (int index = 0; index < info(mop.op).lanes(); ++index) {
    if ((half_of(enabled, index % 2) & 1) == 0) continue;
    const Lane lane{next_, index};
    if (launch_->program().areas[mop.area].loaded) stores_[key_of(lane)].push_back(lane);
    if (static_cast<Word>(target_) - address_of(lane) < std::min<Word>(info(mop.op).bytes, 4)) unexplained_ = lane;
  }
}

void Provenance::end() {
  explain_store();
  if (uses_earlier_ || causes_.size() == earlier_causes_) return;
  // The element was overwritten, so its past no longer matters.
  const auto dropped = static_cast<int>(earlier_causes_);
  causes_.erase(causes_.begin(), causes_.begin() + dropped);
  for (Cause& cause : causes_) {
    for (int& input : cause.inputs) input -= dropped;
  }
  root_ = root_.value_or(0) - dropped;
}

void Provenance::explain_store() {
  if (!unexplained_) return;
  found_.clear();
  root_ = cause_of(*unexplained_);
  unexplained_.reset();
  // Following one cause adds others to the list.
  for (std::size_t done = 0; done < found_.size(); ++done) {  // NOLINT(modernize-loop-convert)
    const auto [lane, index] = found_[done];
    const Statement& statement = statement_at(lane.position);
    std::string text;
    std::vector<int> inputs;
    if (const Exe* exe = std::get_if<Exe>(&statement.action)) {
      inputs = follow(lane, *exe, text);
    } else if (const Mop* mop = std::get_if<Mop>(&statement.action)) {
      inputs = follow(lane, *mop, text);
    } else {
      text = launch_->program()[results_of(statement).at(lane.lane / 2)].name;
    }
    causes_[index].text = std::move(text);
    causes_[index].inputs = std::move(inputs);
  }
  std::ranges::sort(found_, {}, [](const auto& entry) { return entry.first.position; });
  for (const auto& entry : found_) {
    Cause& cause = causes_[entry.second];
    for (const int input : cause.inputs) cause.height = std::max(cause.height, causes_[input].height + 1);
  }
}

int Provenance::leaf(std::string text, std::optional<Word> bits) {
  causes_.push_back({.text = std::move(text), .bits = bits});
  return static_cast<int>(causes_.size()) - 1;
}

int Provenance::cause_of(Lane lane) {
  const std::uint64_t key = lane.position * kMostLanes + lane.lane;
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  if (next_ - lane.position > records_.size()) return leaf("earlier iterations, too far back to follow", {});
  const Program& program = launch_->program();
  const Statement& statement = statement_at(lane.position);
  const std::uint64_t iteration = lane.position / program.statements.size();
  const Mop* mop = std::get_if<Mop>(&statement.action);
  const Word bits = half_of(at(lane.position).results.at(lane.lane / 2), lane.lane % 2);
  const auto index = static_cast<int>(causes_.size());
  causes_.push_back({.statement = &statement,
                     .bits = mop != nullptr && mop->op == MemoryOp::kStbr ? bits & 0xff : bits,
                     .launch = number_,
                     .chip = chip_,
                     .cycle = start_ + iteration * kCyclesPerIteration + delay_of(program, statement)});
  found_.emplace_back(lane, index);
  return known_[key] = index;
}

bool Provenance::is_one_lane(Value value) const {
  const Program& program = launch_->program();
  return program[value].kind == ValueInfo::Kind::kLoad && info(program.mop(makers_[value.id]).op).lanes() == 1;
}

int Provenance::cause_of(Value value, std::uint64_t iteration, int half) {
  const Program& program = launch_->program();
  const std::string name = program[value].name + (half == 1 ? " (high lane)" : "");
  if (program[value].constant()) return leaf(name, half_of(launch_->get(value, chip_), half));
  if (half == 1 && is_one_lane(value)) return leaf(name, 0);
  const int maker = makers_[value.id];
  const std::vector<Value> results = results_of(program.statements[maker]);
  const auto result = static_cast<int>(std::ranges::find(results, value) - results.begin());
  return cause_of({iteration * program.statements.size() + maker, 2 * result + half});
}

std::vector<int> Provenance::follow(Lane lane, const Exe& exe, std::string& text) {
  const Program& program = launch_->program();
  const std::uint64_t iteration = lane.position / program.statements.size();
  const bool line_start = iteration % launch_->inner() == 0;
  const bool fed_back =
      exe.feedback == Feedback::kLaunch ? iteration > 0 : exe.feedback == Feedback::kLine && !line_start;
  const unsigned used = lanes_used(exe, at(lane.position).operands, lane.lane);
  std::vector<int> inputs;
  std::vector<std::string_view> names;
  for (int input = 0; input < std::ssize(exe.in); ++input) {
    const bool own = input == 0 && fed_back;
    const Value value = own ? exe.fed_back : exe.in.at(input);
    if (!value || (input == 1 && exe.first_only && !line_start)) continue;
    const unsigned halves = used >> 2 * input & (is_one_lane(value) ? 1 : 3);
    if (halves == 0) continue;
    names.emplace_back(program[value].name);
    // An integer literal's name says it all.
    if (program[value].kind == ValueInfo::Kind::kLiteral && !is_float(statement_at(lane.position))) continue;
    for (const int half : {0, 1}) {
      if ((halves >> half & 1) != 0) inputs.push_back(cause_of(value, own ? iteration - 1 : iteration, half));
    }
  }
  text = fmt::format("{} ← {}", program[exe.out].name, fmt::join(names, ", "));
  return inputs;
}

std::vector<int> Provenance::follow(Lane lane, const Mop& mop, std::string& text) {
  const Program& program = launch_->program();
  const Value data = mop.data.at(lane.lane / 2);
  const Place place = info(mop.op).local ? locate_(mop, address_of(lane)) : Place{"host memory"};
  if (info(mop.op).store) {
    text = fmt::format("{} ← {}", place.name, program[data].name);
    return {cause_of(data, lane.position / program.statements.size(), lane.lane % 2)};
  }
  text = fmt::format("{} ← {}", program[data].name, place.name);
  // A store is the cause only if the load really got its value: it may have been overwritten, or never have arrived.
  const Word bits = half_of(at(lane.position).results.at(lane.lane / 2), lane.lane % 2);
  const std::vector<Lane>& stores = stores_[key_of(lane)];
  auto store = std::ranges::lower_bound(stores, lane.position, {}, &Lane::position);
  // A folded store lands after the next iteration's loads.
  for (int tries = 0; tries < 2 && store != stores.begin(); ++tries) {
    const int cause = cause_of(*--store);
    if (causes_[cause].bits.value_or(bits) == bits) return {cause};
  }
  if (!place.sought || !earlier_root_ || causes_[*earlier_root_].bits != bits) return {};
  uses_earlier_ = true;
  return {*earlier_root_};
}

}  // namespace catena

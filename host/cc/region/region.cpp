#include "host/cc/region/region.hpp"

#include <algorithm>

#include "host/cc/region/call_reader.hpp"

namespace catena::cc {
namespace {

/// Far beyond any array, so that a wild index is refused by the placer and not by an overflow.
int small(std::uint64_t index) { return static_cast<int>(std::min<std::uint64_t>(index, 1 << 20)); }

/// The cell of `AR[r][c]` or `BR[r][c][s]`.
std::optional<Cell> cell_of(const Term& term, std::string_view root) {
  if (term.root != root || term.indices.size() != (root == "AR" ? 2 : 3)) return {};
  return Cell{small(term.indices[0]), small(term.indices[1])};
}

class Translator {
 public:
  Translator(const Outline& outline, int units, Warnings& warnings)
      : outline_{outline},
        warnings_{warnings},
        builder_{{outline.name, units, outline.chips.value_or(1), outline.outer.has_value(), outline.mapdist,
                  outline.marker->place()}},
        names_{builder_, outline, warnings} {}

  Region translate() {
    for (const Call& call : outline_.calls) {
      const Token& function = *call.function;
      builder_.set_source(function.place());
      if (!call.innermost)
        warnings_.add(function, "this call stands outside the inner loop, but the array runs it in every iteration");
      if (function == "exe") exe({call, 12, warnings_});
      if (function == "ex4") ex4({call, 12, warnings_});
      if (function == "cex") cex({call, 7, warnings_});
      if (function == "mex") mex({call, 11, warnings_});
      if (function == "mop" || function == "mo4") mop({call, 12, warnings_}, function == "mo4");
    }
    Region region{outline_, builder_.build(), names_.host_values(), names_.variables(), stepped_};
    check_conditions(*region.program);
    return region;
  }

 private:
  /// What a store's source says about its condition.
  struct Store {
    const Token* call;
    Cell cell;
    Value condition;
  };

  /// A variable that the array carries from one iteration to the next starts afresh on each chip and, with INIT0?,
  /// in each line. In C only a `for` can restart it.
  void check_carried(const Token& call, const Term& term, Feedback feedback) {
    if (names_.written(term)) {
      // An accumulator that starts from a load is right as long as its address stays put, which the run checks.
      if (feedback == Feedback::kLine || builder_.program()[names_.read(call, term)].kind == ValueInfo::Kind::kLoad)
        return;
      return warnings_.add(
          call, fmt::format("{0} is both the first input and the result, so after the first iteration the array "
                            "accumulates and ignores the earlier {0}\n  give the result another name",
                            term.name));
    }
    const bool restarts = outline_.inner.started.name == term.name;
    if (outline_.outer && restarts != (feedback == Feedback::kLine)) {
      warnings_.add(
          call, restarts
                    ? fmt::format("the inner for restarts {0}, but the array restarts only INIT0?{0}:{0}", term.name)
                    : fmt::format("the array restarts {} in each line, but in C the inner for does not", term.name));
    }
    if (outline_.chips > 1 && !term.per_chip && !restarts &&
        !(outline_.outer && outline_.outer->started.name == term.name)) {
      warnings_.add(
          call,
          fmt::format("every chip starts {} from the same value, but in C it carries on from chip to chip", term.name));
    }
  }

  /// The call for element `index` of arrays or, below zero, for scalars.
  ExeCall alu_call(const CallReader& call, const Term& target, int index) {
    const OpInfo& op = call.code<kOps>(0, "an operation of the ALU's first stage");
    const auto pick = [&](const Term& term) { return index < 0 ? term : term.element(index); };
    const auto expand = [&](int position) { return call.code<kExpands>(position, "one of EXP_*").code; };
    const auto read = [&](bool used, const Term& term) { return used ? names_.read(call.token(), term) : Value{}; };
    ExeCall exe{.op = op.code,
                .logic = call.code<kLogics>(8, "an operation of the ALU's second stage").code,
                .shift = call.code<kShifts>(10, "an operation of the ALU's third stage").code};

    const Term& first = call[2].first ? call[2] : call.plain(2);
    const Term a = op.code == Op::kSfma ? first : pick(first);
    if (call[2].first && (a.constant || call[2].first->name != first.name))
      call.refuse(2, "must name one variable twice: INIT0?x:x");
    if (a.name == target.name) exe.feedback = call[2].first ? Feedback::kLine : Feedback::kLaunch;
    if (exe.feedback != Feedback::kNone && (index <= 0 || op.code != Op::kSfma))
      check_carried(call.token(), a, exe.feedback);
    exe.a = {names_.read(call.token(), a, exe.feedback != Feedback::kNone), expand(3)};

    exe.first_only = call[4].first.has_value();
    if (exe.first_only && call[4].constant != 0) call.refuse(4, "must end in 0: INIT0?k:0");
    exe.b = {read(op.inputs > 1, pick(exe.first_only ? *call[4].first : call.plain(4))), expand(5)};
    exe.c = {read(op.inputs > 2, pick(call.plain(6))), expand(7)};
    exe.d = read(exe.logic != Logic::kNop || op.code == Op::kSfma, call.plain(9));
    exe.e = read(exe.shift != Shift::kNop, call.plain(11));
    return exe;
  }

  void exe(const CallReader& call) {
    const Term& target = call.target(1);
    if (target.root == "BR") call.refuse(1, "must be a variable or AR[r][c]");
    ExeCall exe = alu_call(call, target, -1);
    if (exe.op == Op::kSfma) call.refuse(0, "runs only in ex4");
    exe.cell = cell_of(target, "AR");
    names_.write(call.token(), target, builder_.exe(exe));
  }

  void ex4(const CallReader& call) {
    const bool chained = call.constant(0) == static_cast<unsigned>(Op::kSfma);
    const Term& target = call.target(1, !chained);
    std::array<ExeCall, kColumns> exes;
    for (int i = 0; i < kColumns; ++i) exes[i] = alu_call(call, chained ? target : target.element(i), i);
    const bool fixed = target.root == "AR" && !target.indices.empty();
    const auto results = builder_.ex4(exes, fixed ? std::optional{small(target.indices[0])} : std::nullopt);
    if (chained) return names_.write(call.token(), target, results.back());
    for (int i = 0; i < kColumns; ++i) names_.write(call.token(), target.element(i), results[i]);
  }

  void cex(const CallReader& call) {
    if (call.constant(0) != kCexe) call.refuse(0, "must be OP_CEXE");
    const Term& target = call.target(1);
    if (target.name.size() != 3 || !target.name.starts_with("ex") || std::isdigit(target.name[2]) == 0) {
      call.refuse(1, "must be one of &ex0 to &ex9");
    }
    std::array<Value, 4> in;
    for (int i = 0; i < 4; ++i) {
      if (call.plain(2 + i).per_chip) call.refuse(2 + i, "cannot differ by chip");
      in[i] = names_.read(call.token(), call.plain(2 + i));
    }
    if (call.constant(6) > 0xffff) call.refuse(6, "must fit 16 bits");
    names_.write(call.token(), target, builder_.cex(in, static_cast<std::uint16_t>(call.constant(6))));
  }

  void mex(const CallReader& call) {
    Merge merge{.limit = static_cast<Word>(small(call.constant(8)))};
    std::array<Value, 2> start;
    const std::optional<Cell> cell = cell_of(call.plain(9), "BR");
    for (const int port : {1, 0}) {
      const int at = port == 1 ? 0 : 4;
      const Argument& pointer = call[at + 2];
      const Argument& step = call[at + 3];
      const Term& key = call.plain(10 - port);
      if (!pointer.first || pointer.name != call.target(at + 1).name)
        call.refuse(at + 2, "must be INIT0?start:p, with the p that it sets");
      if (!step.first || step.first->constant != 0 || !step.constant) call.refuse(at + 3, "must be INIT0?0:step");
      if (!cell || cell_of(key, "BR") != cell || key.indices[2] != static_cast<unsigned>(port)) {
        call.refuse("its last two arguments must be BR[r][c][1] and BR[r][c][0] of one cell");
      }
      merge.advance[port] = call.code<kAdvances>(at, "an operation of mex").code;
      merge.step[port] = static_cast<Word>(small(*step.constant));
      start[port] = names_.read(call.token(), *pointer.first, pointer.first->name == pointer.name);
    }
    const auto pointers = builder_.mex(*cell, merge, start);
    names_.write(call.token(), call.target(1), pointers[1]);
    names_.write(call.token(), call.target(5), pointers[0]);
  }

  Range range(const CallReader& call) {
    const auto value = [&](int index) { return names_.at_launch(call.token(), call.plain(index)); };
    for (const int top : {6, 10}) {
      if (call.plain(top).constant > 0) call.refuse(top, "must be a variable or NULL");
    }
    const bool other = !call.plain(10).constant;
    if (other && call.plain(9).constant > 0) {
      warnings_.add(call.token(),
                    "with force 1 and a ptop, the driver makes no transfer for ptop, and with mapdist=0 none at all");
    }
    if (call.constant(8) != 0) call.refuse(8, "selects a gather mode of EMAX5, which IMAX does not have");
    return {.top = value(6),
            .length = value(7),
            .force = value(9),
            .other_top = other ? value(10) : Value{},
            .other_length = other ? value(11) : Value{}};
  }

  void address(const CallReader& call, MopCall& mop) {
    const Term& base = call[3].increment ? call[3] : call.plain(3);
    for (const int index : {3, 4}) {
      if (call[index].root == "AR") call.refuse(index, "cannot be an address; give the exe's result a name");
    }
    mop.increment = base.increment;
    if (base.increment) {
      check_carried(call.token(), base, Feedback::kLaunch);
      stepped_.push_back({base.expression(), info(mop.op).bytes, &call.token()});
    }
    mop.base = names_.read(call.token(), base, base.increment);
    mop.offset = names_.read(call.token(), call.plain(4));
    mop.mask = call.code<kMasks>(5, "one of MSK_*").code;
  }

  /// The array ignores a constant `ex`.
  Value store_condition(const CallReader& call, const MemoryOpInfo& op) {
    const Term& ex = call.plain(1);
    if (!ex.constant) {
      const Value value = names_.written(ex) ? names_.read(call.token(), ex) : Value{};
      if (!value || builder_.program()[value].kind != ValueInfo::Kind::kCex)
        call.refuse(1, "must be a constant or the result of an earlier cex");
      return value;
    }
    const std::uint64_t all = op.code == MemoryOp::kStr ? 3 : op.code == MemoryOp::kStrq ? 0 : 1;
    if (op.store && (*ex.constant & all) != all) {
      warnings_.add(
          call.token(),
          fmt::format("the array ignores the constant ex of {}, and stores everything\n  use a cex in the store's cell",
                      *ex.constant));
    }
    return {};
  }

  void mop(const CallReader& call, bool quad) {
    const MemoryOpInfo& op = call.code<kMemoryOps>(0, "a load or a store");
    if ((op.registers() > 1) != quad) call.refuse(0, quad ? "needs mop" : "needs mo4");
    if (!op.local)
      warnings_.add(call.token(),
                    fmt::format("the authors' driver never serves {}, so a board cannot run this region", op.name));
    const Term& data = call.target(2, quad);
    if (!op.store && data.root == "AR") call.refuse(2, "must be a variable or BR[r][c][s]");
    MopCall mop{.op = op.code, .condition = op.store || !op.local ? store_condition(call, op) : Value{}};
    address(call, mop);
    mop.range = range(call);
    const Term first = quad ? data.element(0) : data;
    mop.cell = cell_of(first, op.store ? "AR" : "BR");
    if (mop.cell && op.store && quad) mop.cell->column = -1;
    if (mop.cell && !op.store && !quad) mop.port = small(data.indices[2]);
    for (int i = 0; i < op.registers() && op.store; ++i)
      mop.data[i] = names_.read(call.token(), quad ? data.element(i) : data, true);

    const std::array<Value, 4> results = builder_.mo4(mop);
    for (int i = 0; i < op.registers() && !op.store; ++i)
      names_.write(call.token(), quad ? data.element(i) : data, results[i]);
    if (op.store && op.code != MemoryOp::kStrq)
      stores_.push_back({&call.token(), builder_.program().statements.back().site.cell, mop.condition});
  }

  void check_conditions(const Program& program) {
    for (const Statement& statement : program.statements) {
      const Mop* mop = std::get_if<Mop>(&statement.action);
      const auto store = std::ranges::find(stores_, statement.site.cell, &Store::cell);
      if (mop == nullptr || mop->port != 0 || store == stores_.end() || store->condition == mop->condition) continue;
      const auto name = [&](Value value) { return value ? program[value].name : "no cex"; };
      warnings_.add(*store->call,
                    fmt::format("row {}, column {}: this store names {}, but a store obeys its own cell, which has {}",
                                store->cell.row, store->cell.column, name(store->condition), name(mop->condition)));
    }
  }

  const Outline& outline_;
  Warnings& warnings_;
  ProgramBuilder builder_;
  Names names_;
  std::vector<SteppedPointer> stepped_;
  std::vector<Store> stores_;
};

}  // namespace

Region translate(Tokens tokens, int units, Warnings& warnings) {
  const Outline outline = parse_outline(tokens, warnings);
  return Translator{outline, units, warnings}.translate();
}

}  // namespace catena::cc

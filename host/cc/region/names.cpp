#include "host/cc/region/names.hpp"

namespace catena::cc {

Value Names::at_launch(const Token& call, const Term& term) {
  if (term.constant) return builder_.literal(*term.constant);
  if (term.name == outline_.inner.counter || term.root == "LOOP0" || term.root == "LOOP1" || term.root == "INIT0" ||
      term.root == "INIT1") {
    fail_at(call, "{} controls a loop, and has no path to an operand\n  count in an accumulator of your own",
            term.name);
  }
  Value& argument = arguments_[term.expression()];
  if (!argument) {
    argument = term.per_chip ? builder_.chip_argument(term.expression()) : builder_.argument(term.expression());
    host_values_.push_back({term.expression(), argument, &call});
  }
  return argument;
}

Value Names::read(const Token& call, const Term& term, bool carried) {
  if (const auto found = latest_.find(term.name); found != latest_.end()) return found->second;
  if (!term.constant && (term.root == "AR" || term.root == "BR") && !carried) {
    warnings_.add(call, fmt::format("no earlier statement of the region writes {}", term.name));
  } else if (!term.constant && !carried) {
    read_early_.try_emplace(term.name, &call);
  }
  return at_launch(call, term);
}

void Names::write(const Token& call, const Term& term, Value value) {
  if (const auto early = read_early_.extract(term.name)) {
    warnings_.add(*early.mapped(),
                  fmt::format("{} is read here and written later, at {}, but the array gives it its starting value in "
                              "every iteration\n  only an exe's first input can carry a value to the next iteration",
                              term.name, call.place()));
  }
  variables_.try_emplace(term.root, &call);
  latest_[term.name] = value;
  builder_.set_name(value, term.name);
}

}  // namespace catena::cc

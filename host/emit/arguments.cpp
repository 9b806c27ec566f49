#include "host/emit/arguments.hpp"

#include <algorithm>
#include <set>

#include "kernels/sequencer.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

using Numbers = std::vector<std::uint64_t>;

/// Beyond these, the recording would not fit memory and the program would not be one to read.
constexpr Index kMostRecorded = Index{1} << 25;
constexpr Index kMostTableEntries = Index{1} << 20;
constexpr std::size_t kLineLength = 110;
/// A second recording moves each buffer by its own multiple of 2^this, which shows what points where.
constexpr int kTagShift = 40;

/// An index of an array of numbers.
struct Dimension {
  std::string variable;
  Index count;
  Index stride = 0;
};

/// Arguments whose names differ only in an index.
struct Family {
  std::string name;
  bool indexed = false;
  bool per_chip = false;
  std::vector<int> slots;
};

std::string number(std::uint64_t value) {
  const auto small = static_cast<std::int64_t>(value);
  return small == static_cast<std::int32_t>(small) ? std::to_string(small) : fmt::format("{:#x}ULL", value);
}

/// Each launch's slots, followed by its two loop counts and whether a drain comes first.
Numbers record(const Plan& plan, const Machine& machine, const Addresses& addresses) {
  Numbers numbers;
  Sequencer sequencer{plan, machine, addresses};
  for (Index index = 0; index < plan.launches(); ++index) {
    const auto [launch, drain_first] = sequencer.at(index);
    numbers.insert(numbers.end(), launch.slots().begin(), launch.slots().end());
    numbers.insert(numbers.end(), {launch.outer(), launch.inner(), drain_first ? 1U : 0U});
  }
  return numbers;
}

std::vector<Family> families_of(const Program& program) {
  std::vector<Family> families;
  int slot = 0;
  for (const ValueInfo& value : program.values) {
    if (value.kind != ValueInfo::Kind::kArgument) continue;
    const std::string name = value.name.substr(0, value.name.find('['));
    auto family = std::ranges::find(families, name, &Family::name);
    if (family == families.end()) family = families.insert(family, {name, name != value.name, value.per_chip});
    for (int chip = 0; chip < (value.per_chip ? program.chips : 1); ++chip) family->slots.push_back(slot++);
  }
  for (const char* name : {"outer_count", "inner_count", "drain_first"})
    families.push_back({.name = name, .slots = {slot++}});
  return families;
}

class ArgumentsWriter {
 public:
  ArgumentsWriter(const Plan& plan, const Machine& machine, const Addresses& addresses)
      : plan_{plan}, addresses_{addresses}, values_{record(plan, machine, addresses)} {
    Addresses moved = addresses;
    for (const Buffer buffer : kBuffers) moved[buffer] += (static_cast<Address>(buffer) + 1) << kTagShift;
    moved_ = record(plan, machine, moved);
  }

  ArgumentsText write() {
    for (const Family& family : families_of(plan_.program())) assign(family);
    return std::move(text_);
  }

 private:
  void assign(const Family& family) {
    const Index width = std::ssize(values_) / plan_.launches();
    Numbers values;
    std::set<std::uint64_t> tags;
    for (Index launch = 0; launch < plan_.launches(); ++launch) {
      for (const int slot : family.slots) {
        values.push_back(values_[launch * width + slot]);
        tags.insert((moved_[launch * width + slot] - values.back()) >> kTagShift);
      }
    }
    if (family.name == "drain_first") {
      text_.drains = std::ranges::contains(values, 1U);
      if (!text_.drains) return;
    }
    std::vector<Dimension> dimensions;
    for (const Loop& loop : plan_.outline().loops) dimensions.push_back({loop_variable(loop), loop.count});
    const Index chips = family.per_chip ? plan_.program().chips : 1;
    std::string loops;
    std::string target = family.name;
    text_.declarations += "  Ull " + family.name;
    for (const auto& [present, dimension] :
         {std::pair{family.indexed, Dimension{"n", std::ssize(family.slots) / chips}},
          {family.per_chip, {"chip", chips}}}) {
      if (!present) continue;
      dimensions.push_back(dimension);
      if (dimension.count > 1)
        loops += fmt::format("for ({0} = 0; {0} < {1}; {0}++) ", dimension.variable, dimension.count);
      target += fmt::format("[{}]", dimension.count > 1 ? dimension.variable : "0");
      text_.declarations += fmt::format("[{}]", dimension.count);
    }
    text_.declarations += ";\n";

    std::string_view form = "{}";
    if (tags.size() > 1) form = "address_or_null({})";
    std::string origin;
    if (tags.size() == 1 && *tags.begin() != 0) {
      const Buffer buffer = kBuffers[*tags.begin() - 1];
      for (std::uint64_t& value : values) value -= addresses_[buffer];
      origin = fmt::format("(Ull){}", kBufferNames[buffer]);
    }
    text_.assignments += fmt::format("  {}{} = {};\n", loops, target,
                                     fmt::format(fmt::runtime(form), formula(family.name, origin, values, dimensions)));
  }

  /// Whether a step along `dimension` adds the same, wherever the other indices stand.
  static bool separable(const Numbers& values, const Dimension& dimension) {
    for (Index at = 0; at < std::ssize(values); ++at) {
      const Index along = at / dimension.stride % dimension.count * dimension.stride;
      if (values[at] - values[at - along] != values[along] - values[0]) return false;
    }
    return true;
  }

  std::string formula(const std::string& name, const std::string& origin, const Numbers& values,
                      std::vector<Dimension> dimensions) {
    Index stride = std::ssize(values);
    for (Dimension& dimension : dimensions) dimension.stride = stride /= dimension.count;
    std::vector<std::string> terms;
    if (!origin.empty()) terms.push_back(origin);
    std::vector<Dimension> entangled;
    for (const Dimension& dimension : dimensions) {
      if (dimension.count == 1) continue;
      if (!separable(values, dimension)) {
        entangled.push_back(dimension);
        continue;
      }
      const std::uint64_t step = values[dimension.stride] - values[0];
      Index even = 1;
      while (even < dimension.count && values[even * dimension.stride] - values[0] == even * step) ++even;
      if (even < dimension.count) {
        terms.push_back(table(fmt::format("{}_by_{}", name, dimension.variable), values, values[0], {dimension}));
      } else if (step != 0) {
        terms.push_back(fmt::format("{} * {}", number(step), dimension.variable));
      }
    }
    if (!entangled.empty()) {
      terms.push_back(table(name + "_table", values, 0, entangled));
    } else if (values[0] != 0 || terms.empty()) {
      terms.push_back(number(values[0]));
    }
    return fmt::format("{}", fmt::join(terms, " + "));
  }

  /// Adds a table of the values, less `base`, along `dimensions`, and returns the expression that reads it.
  std::string table(const std::string& name, const Numbers& values, std::uint64_t base,
                    const std::vector<Dimension>& dimensions) {
    std::vector<Index> places{0};
    std::string index;
    for (const Dimension& dimension : dimensions) {
      std::vector<Index> nested;
      for (const Index place : places) {
        for (Index step = 0; step < dimension.count; ++step) nested.push_back(place + step * dimension.stride);
      }
      places = std::move(nested);
      if (index.contains('+')) index = fmt::format("({})", index);
      index =
          index.empty() ? dimension.variable : fmt::format("{} * {} + {}", index, dimension.count, dimension.variable);
    }
    entries_ += std::ssize(places);
    if (entries_ > kMostTableEntries) {
      fail("--emit-c: this plan's {} launches need tables of over {} entries\n  use a smaller batch",
           grouped(plan_.launches()), grouped(kMostTableEntries));
    }
    std::string line = fmt::format("  static const Ull {}[] = {{", name);
    for (const Index place : places) {
      if (line.size() > kLineLength) text_.tables += std::exchange(line, "   ") + '\n';
      line += fmt::format(" {},", number(values[place] - base));
    }
    text_.tables += line + " };\n";
    return fmt::format("{}[{}]", name, index);
  }

  const Plan& plan_;
  const Addresses& addresses_;
  Numbers values_;
  Numbers moved_;
  Index entries_ = 0;
  ArgumentsText text_;
};

}  // namespace

std::string loop_variable(const Loop& loop) { return "i_" + loop.name; }

ArgumentsText arguments_text(const Plan& plan, const Machine& machine, const Addresses& addresses) {
  if (plan.launches() > kMostRecorded / plan.program().argument_slots) {
    fail("--emit-c: this plan's {} launches are too many to write out\n  use a smaller batch",
         grouped(plan.launches()));
  }
  return ArgumentsWriter{plan, machine, addresses}.write();
}

}  // namespace catena

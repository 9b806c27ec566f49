#include "sim/machine/machine_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "sim/error.hpp"
#include "sim/machine/keys.hpp"

namespace catena {
namespace {

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr auto kPresets = std::to_array<Preset>({
#include "presets.inc"
});

constexpr int kFormat = 1;
constexpr std::uintmax_t kLargestFile = 1 << 20;

/// Names are matched without regard to case or spaces, and with - for _.
std::string canonical(std::string_view name) {
  std::string result;
  for (const unsigned char letter : name) {
    if (letter != ' ') result += letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  }
  return result;
}

const Preset* find_preset(std::string_view name) {
  const auto* found =
      std::ranges::find(kPresets, canonical(name), [](const Preset& preset) { return canonical(preset.name); });
  return found == kPresets.end() ? nullptr : found;
}

void check_range(const MachineKey& key, double value, std::string_view place) {
  if (!(value >= key.least && value <= key.most)) {
    fail("{}: {} must be from {} to {}, not {}", place, key.name, key.least, key.most, value);
  }
  if (key.name == "lmm_kib" && !std::has_single_bit(static_cast<unsigned>(value))) {
    fail("{}: lmm_kib must be a power of two, not {}", place, value);
  }
}

MachineKey find_key(Machine& machine, std::string_view name, std::string_view place) {
  const std::vector<MachineKey> keys = keys_of(machine);
  const auto found = std::ranges::find(keys, canonical(name), &MachineKey::name);
  if (found == keys.end()) {
    fail(
        "{}: a machine has no key '{}'\n  the usual keys are chips, lanes, units, lmm_kib, clock_mhz and driver; "
        "`catena machines {}` shows them all",
        place, name, kDefaultMachine);
  }
  return *found;
}

void assign(const MachineKey& key, std::string_view text, std::string_view place) {
  if (std::string* const* field = std::get_if<std::string*>(&key.field)) {
    **field = text;
    return;
  }
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size())
    fail("{}: {} takes a number, not '{}'", place, key.name, text);
  check_range(key, value, place);
  if (int* const* field = std::get_if<int*>(&key.field)) {
    **field = static_cast<int>(value);
    if (**field != value) fail("{}: {} takes a whole number, not {}", place, key.name, text);
  } else {
    *std::get<double*>(key.field) = value;
  }
}

std::string place_of(const toml::source_region& source) {
  return fmt::format("{}:{}", source.path ? *source.path : "", source.begin.line);
}

std::string text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto number = node.value<double>()) return fmt::format("{}", *number);
  std::ostringstream stream;
  stream << toml::node_view{node};
  return stream.str();
}

void apply_table(Machine& machine, const toml::table& table, const std::string& prefix) {  // NOLINT(misc-no-recursion)
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string{key.str()};
    if (canonical(name) == "base" || canonical(name) == "format") continue;
    if (const toml::table* inner = node.as_table()) {
      apply_table(machine, *inner, name + ".");
    } else {
      const std::string place = place_of(node.source());
      assign(find_key(machine, name, place), text_of(node), place);
    }
  }
}

const toml::node* top_level(const toml::table& table, std::string_view name) {
  for (const auto& [key, node] : table) {
    if (canonical(key.str()) == name) return &node;
  }
  return nullptr;
}

/// A file changes its `base` preset; every preset but the default does too.
Machine from_table(const toml::table& table, const std::string& name, bool root) {  // NOLINT(misc-no-recursion)
  if (const toml::node* format = top_level(table, "format"); format != nullptr && format->value<double>() != kFormat) {
    fail("{}: this version of Catena reads machine files of format {}, not {}", place_of(format->source()), kFormat,
         text_of(*format));
  }
  Machine machine;
  if (!root) {
    const toml::node* named = top_level(table, "base");
    const Preset* base = find_preset(named == nullptr ? std::string{kDefaultMachine} : text_of(*named));
    if (base == nullptr) {
      fail("{}: base must be one of the presets: {}", place_of(named->source()), fmt::join(preset_names(), ", "));
    }
    machine = from_table(toml::parse(base->text, base->name), name, base->name == kDefaultMachine);
  }
  machine.name = name;
  machine.description.clear();
  apply_table(machine, table, "");
  return machine;
}

Machine from_file(const std::filesystem::path& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) fail("machine '{}' is neither a file nor a preset ({})", path.string(), fmt::join(preset_names(), ", "));
  if (size > kLargestFile) fail("{}: a machine file has at most {} bytes", path.string(), grouped(kLargestFile));
  try {
    std::ifstream in{path, std::ios::binary};
    if (!in) fail("{}: {}", path.string(), std::generic_category().message(errno));
    const std::string text{std::istreambuf_iterator{in}, {}};
    need_few_dots(text, path.string());
    const toml::table table = toml::parse(text, path.string());
    if (table.empty()) fail("{}: the machine file has no keys", path.string());
    return from_table(table, path.stem().string(), false);
  } catch (const toml::parse_error& problem) {
    fail("{}: {}\n  a machine file is TOML in UTF-8, with lines such as: chips = 4", place_of(problem.source()),
         problem.description());
  }
}

}  // namespace

void need_few_dots(std::string_view toml, std::string_view name) {
  constexpr std::ptrdiff_t kMostDots = 5'000;
  if (std::ranges::count(toml, '.') > kMostDots) fail("{}: it has more than {} dots", name, grouped(kMostDots));
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names(kPresets.size());
  std::ranges::transform(kPresets, names.begin(), [](const Preset& preset) { return std::string{preset.name}; });
  return names;
}

bool is_preset(std::string_view name) { return find_preset(name) != nullptr; }

bool sets_key(std::string_view setting, std::string_view key) {
  return canonical(setting.substr(0, setting.find('='))) == key;
}

Machine load_machine(std::string_view name_or_path, std::span<const std::string> settings) {
  const Preset* preset = find_preset(name_or_path);
  return with_settings(preset == nullptr ? from_file(name_or_path)
                                         : from_table(toml::parse(preset->text, preset->name),
                                                      std::string{preset->name}, preset->name == kDefaultMachine),
                       settings);
}

Machine parse_machine(std::string_view toml) { return from_table(toml::parse(toml), "", true); }

std::string machine_key(std::string_view name, std::string_view place) {
  Machine machine;
  return find_key(machine, name, place).name;
}

Machine with_settings(Machine machine, std::span<const std::string> settings, std::string_view option) {
  for (const std::string_view setting : settings) {
    const std::string place = fmt::format("{} {}", option, setting);
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos) fail("{}: expected KEY=VALUE, such as chips=4", place);
    assign(find_key(machine, setting.substr(0, equals), place), setting.substr(equals + 1), place);
  }
  return machine;
}

void validate(const Machine& machine) {
  Machine copy = machine;
  for (const MachineKey& key : keys_of(copy)) {
    if (int* const* whole = std::get_if<int*>(&key.field)) check_range(key, **whole, "machine " + machine.name);
    if (double* const* real = std::get_if<double*>(&key.field)) check_range(key, **real, "machine " + machine.name);
  }
}

std::string to_toml(const Machine& machine) {
  Machine copy = machine;
  std::ostringstream text;
  text << "format = " << kFormat << '\n';
  std::string table;
  for (const MachineKey& key : keys_of(copy)) {
    const std::size_t leaf = key.name.rfind('.') + 1;
    if (leaf > 0 && key.name.substr(0, leaf - 1) != table) {
      table = key.name.substr(0, leaf - 1);
      text << "\n[" << table << "]\n";
    }
    text << key.name.substr(leaf) << " = ";
    if (std::string* const* field = std::get_if<std::string*>(&key.field)) {
      text << toml::value<std::string>{**field} << '\n';
    } else {
      text << std::visit([](const auto* number) { return fmt::format("{}\n", *number); }, key.field);
    }
  }
  return text.str();
}

}  // namespace catena

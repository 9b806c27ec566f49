#include "host/cc/driver/headers.hpp"

#include <algorithm>
#include <map>

#include "host/cc/driver/system.hpp"
#include "sim/error.hpp"
#include "sim/isa/opcodes.hpp"

namespace catena::cc {
namespace {

constexpr auto kEmbedded = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "headers.inc"
});

/// The macros come from the operation table, so the two cannot disagree.
std::string opcode_macros() {
  std::string text = fmt::format("#define OP_CEXE {}\n", kCexe);
  const auto define = [&](const auto&... tables) {
    const auto each = [&](const auto& row) {
      text += fmt::format("#define {} {}\n", row.name, static_cast<int>(row.code));
    };
    (std::ranges::for_each(tables, each), ...);
  };
  define(kOps, kLogics, kShifts, kMemoryOps, kExpands, kMasks, kAdvances);
  return text;
}

const std::map<std::string, std::string, std::less<>>& headers() {
  static const auto kHeaders = [] {
    std::map<std::string, std::string, std::less<>> files{{"catena_opcodes.h", opcode_macros()}};
    for (const auto& [stem, text] : kEmbedded) files[fmt::format("{}.h", stem)] = text;
    for (const int version : {6, 7}) {
      const auto wrapper = [&](std::string_view inner) {
        return fmt::format("#define CATENA_EMAX {}\n#include \"{}\"\n", version, inner);
      };
      files[fmt::format("emax{}.h", version)] = wrapper("catena_machine.h");
      files[fmt::format("emax{}lib.h", version)] = files[fmt::format("emax{}lib.c", version)] =
          wrapper("catena_library.h");
    }
    return files;
  }();
  return kHeaders;
}

}  // namespace

std::vector<std::string> supplied_headers() {
  std::vector<std::string> names;
  for (const auto& [name, text] : headers()) names.push_back(name);
  return names;
}

bool is_supplied_header(std::string_view name) { return headers().contains(name); }

void write_headers(const std::filesystem::path& folder) {
  for (const auto& [name, text] : headers()) write_file(folder / name, text);
}

}  // namespace catena::cc

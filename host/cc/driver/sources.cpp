#include "host/cc/driver/sources.hpp"

#include <regex>
#include <sstream>

#include "host/cc/driver/convert.hpp"
#include "host/cc/driver/headers.hpp"
#include "host/cc/region/outline.hpp"

namespace catena::cc {
namespace {

namespace fs = std::filesystem;

/// Markers and includes are short, and std::regex needs stack in proportion to its input.
constexpr std::size_t kLongestMatch = 2000;

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  return result.append(text, done);
}

}  // namespace

Sources::Sources(ScratchFolder& scratch, std::vector<fs::path> include_folders, Warnings& warnings)
    : scratch_{scratch}, include_folders_{std::move(include_folders)}, warnings_{warnings} {
  write_headers(scratch.path());
}

std::optional<std::string> Sources::mark(const std::string& line, const Token& place) {
  static const std::regex kAny{R"(^\s*//\s*EMAX5A\s+(begin|end|drain_dirty_lmm)\b)", std::regex::icase};
  static const std::regex kExact{
      R"(^//EMAX5A\s+(?:(end)\b|(drain_dirty_lmm)\b|begin\s+(\w+)\s+mapdist\s*=\s*(\d+)\b))"};
  if (!line.contains("5A") && !line.contains("5a")) return {};
  const std::string start = line.substr(0, kLongestMatch);
  std::smatch match;
  if (std::regex_search(start, match, kExact)) {
    if (match[3].matched) return fmt::format("{} \"{}\" {}", kBeginToken, match.str(3), match.str(4));
    return std::string{match[1].matched ? kEndToken : kDrainToken};
  }
  if (line.starts_with("//EMAX5A ") || line.starts_with("//EMAX5A\t")) {
    return "#error \"expected //EMAX5A begin NAME mapdist=NUMBER, //EMAX5A end or //EMAX5A drain_dirty_lmm\"";
  }
  if (std::regex_search(start, kAny))
    warnings_.add(place, "this is only a comment: a marker is //EMAX5A, just so, in column 0");
  return {};
}

// NOLINTNEXTLINE(misc-no-recursion)
std::optional<std::string> Sources::redirect(const std::string& line, const fs::path& folder, bool& needs_copy) {
  static const std::regex kInclude{R"(^\s*#\s*include\s*(["<])([^">]+)[">])"};
  if (!line.contains("include")) return {};
  const std::string start = line.substr(0, kLongestMatch);
  std::smatch match;
  if (!std::regex_search(start, match, kInclude)) return {};
  const fs::path name = match.str(2);
  const auto include = [&](const fs::path& path) {
    return fmt::format("#include \"{}\"{}", path.string(), line.substr(match.length()));
  };
  if (is_supplied_header(name.filename().string())) {
    needs_copy = true;
    return include(scratch_.path() / name.filename());
  }
  std::vector<fs::path> folders = include_folders_;
  if (match[1] == '"') folders.insert(folders.begin(), folder);
  for (const fs::path& candidate : folders) {
    std::error_code ignored;
    if (!fs::is_regular_file(candidate / name, ignored)) continue;
    const fs::path prepared = prepare(candidate / name);
    if (prepared != candidate / name) needs_copy = true;
    // A copy lies in another folder, from which its neighbours are not found.
    if (prepared != candidate / name || (match[1] == '"' && &candidate == folders.data()))
      return include(fs::absolute(prepared));
    break;
  }
  return {};
}

fs::path Sources::prepare(const fs::path& source) {  // NOLINT(misc-no-recursion)
  std::string text = read_file(source);
  const auto [entry, fresh] = prepared_.try_emplace(fs::weakly_canonical(source));
  if (!fresh) return entry->second.empty() ? source : entry->second;

  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  const std::string name = source.string();
  std::string copy = fmt::format("#line 1 {}\n", c_string(name));
  bool needs_copy = false;
  std::istringstream lines{text};
  Token place{.file = name, .line = 1};
  for (std::string line; std::getline(lines, line); ++place.line) {
    std::optional<std::string> changed = mark(line, place);
    needs_copy = needs_copy || changed;
    if (!changed) changed = redirect(line, source.parent_path(), needs_copy);
    copy += changed.value_or(line) + '\n';
  }
  if (!needs_copy) return source;
  entry->second = scratch_.fresh("source.c");
  write_file(entry->second, copy);
  originals_[entry->second.string()] = name;
  return entry->second;
}

std::string Sources::restore_names(std::string text) const {
  for (const auto& [copy, original] : originals_) text = replace_all(text, c_string(copy), c_string(original));
  return replace_all(text, '"' + scratch_.path().string() + '/', "\"");
}

std::string Sources::restore_dependencies(std::string text) const {
  for (const auto& [copy, original] : originals_) text = replace_all(text, copy, replace_all(original, " ", "\\ "));
  for (const std::string& header : supplied_headers()) {
    const std::string path = (scratch_.path() / header).string();
    text = replace_all(replace_all(text, fmt::format("{}:", path), ""), path, "");
  }
  return text;
}

}  // namespace catena::cc

#include "host/cc/driver/compiler.hpp"

#include <algorithm>
#include <iostream>
#include <set>

#include "host/cc/driver/convert.hpp"
#include "host/cc/driver/sources.hpp"
#include "host/installation.hpp"
#include "host/report/mapping_drawing.hpp"
#include "sim/trace/printable.hpp"

namespace catena::cc {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::string_view kHelp = R"(Usage: catena cc [the options and files of cc]

Builds IMAX C so that its //EMAX5A regions run on the simulator. The system's compiler, or $CATENA_CC, does the rest.
The program prints its cycles when it ends, and takes options from $CATENA_OPTS:

  catena cc -O2 -DEMAX6 prog.c -o prog
  CATENA_OPTS='--machine imax2-vu440 --json cycles.json' ./prog
  CATENA_OPTS=--help ./prog
)";

void append(Words& to, const Words& more) { to.insert(to.end(), more.begin(), more.end()); }

void print(const Warnings& warnings) {
  for (const std::string& line : warnings.lines()) std::cerr << line;
}

/// Options for the board's ARM processor, and those that would keep the runtime library out or lose line numbers.
bool dropped(std::string_view option) {
  constexpr std::array<std::string_view, 7> kPrefixes{"-mstrict-align", "-march=arm",   "-mcpu=",    "-mtune=cortex",
                                                      "-mfpu=",         "-mfloat-abi=", "-mabi=lp64"};
  return option == "-static" || option == "-P" ||
         std::ranges::any_of(kPrefixes, [&](auto prefix) { return option.starts_with(prefix); });
}

bool takes_value(std::string_view option) {
  static const std::set<std::string_view> kOptions{
      "-o",      "-I",         "-D",        "-U",       "-L",          "-l",       "-x",       "-u",
      "-T",      "-z",         "-MF",       "-MT",      "-MQ",         "-include", "-imacros", "-isystem",
      "-iquote", "-idirafter", "-isysroot", "-Xlinker", "-Xassembler", "--param"};
  return kOptions.contains(option);
}

/// A command line of cc, sorted by which of its two runs needs what.
struct Invocation {
  explicit Invocation(const Words& arguments) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      if (takes_value(word) && i + 1 == arguments.size()) fail("cc: {} needs a value", word);
      if (takes_value(word)) {
        add_option(word, {word, arguments[++i]});
      } else if (word.starts_with('-') && word != "-") {
        if (!dropped(word)) add_option(word, {word});
      } else {
        if (word.ends_with(".c") || word.ends_with(".i")) sources.push_back(final.size());
        final.push_back(word);
        has_input = true;
      }
    }
  }

  void add_option(const std::string& name, const Words& words) {
    const auto value = [&](std::string_view prefix) {
      return words.size() > 1 ? words[1] : name.substr(prefix.size());
    };
    for (const std::string_view prefix : {"-I", "-iquote"}) {
      if (name.starts_with(prefix)) include_folders.emplace_back(value(prefix));
    }
    if (name.starts_with("-o")) {
      output = value("-o");
    } else if (name == "-E" || name == "-M" || name == "-MM") {
      preprocess_only = true;
      if (name != "-E") preprocess.push_back(name);
    } else if (name.starts_with("-MF")) {
      dependency_file = value("-MF");
    } else if (name.starts_with("-M") || name == "-include" || name == "-imacros") {
      append(preprocess, words);
    } else {
      links = links && name != "-c" && name != "-S" && name != "-fsyntax-only";
      append(final, words);
      if (name != "-c" && name != "-S" && !name.starts_with("-l") && !name.starts_with("-L") &&
          !name.starts_with("-Wl,"))
        append(preprocess, words);
    }
    // Programs for the board clear memory with a type that is a number only on ARM.
    if (name.starts_with("-D") && (value("-D").starts_with("ARMZYNQ") || value("-D").starts_with("ARMSIML")))
      preprocess.emplace_back("-D__AARCH64EL__=1");
  }

  [[nodiscard]] bool has(std::string_view prefix) const {
    return std::ranges::any_of(preprocess, [&](const std::string& word) { return word.starts_with(prefix); });
  }

  Words preprocess;
  Words final;
  std::vector<std::size_t> sources;  ///< where the C files stand in `final`
  std::vector<fs::path> include_folders;
  std::string output;
  std::string dependency_file;
  bool has_input = false;
  bool links = true;
  bool preprocess_only = false;
};

/// The compiler, with what the old C of IMAX programs needs. The user's own options come later, and win.
Words base_command(const Invocation& invocation) {
  const char* const chosen = std::getenv("CATENA_CC");  // NOLINT(concurrency-mt-unsafe)
  Words command{chosen != nullptr ? chosen : "cc",
                "-fcommon",
                "-fno-strict-aliasing",
                "-ffp-contract=off",
                "-Wno-error=implicit-int",
                "-Wno-error=implicit-function-declaration",
                "-Wno-error=int-conversion",
                "-Wno-error=incompatible-pointer-types",
                "-Wno-error=return-mismatch",
                "-fpermissive"};
  if (!invocation.has("-std=")) append(command, {"-std=gnu17", "-fgnu89-inline"});
  return command;
}

/// Returns nothing if the preprocessor failed, having said why.
std::optional<std::string> preprocess(const Invocation& invocation, const fs::path& source, ScratchFolder& scratch) {
  if (source.extension() == ".i") return read_file(source);
  Warnings warnings;
  Sources sources{scratch, invocation.include_folders, warnings};
  const fs::path text = scratch.fresh("text");
  const fs::path dependencies = scratch.fresh("dependencies");
  Words command = base_command(invocation);
  append(command, invocation.preprocess);
  append(command, {"-I", scratch.path(), "-E", sources.prepare(source), "-o", text});
  print(warnings);

  const bool lists_only =
      std::ranges::contains(invocation.preprocess, "-M") || std::ranges::contains(invocation.preprocess, "-MM");
  const bool lists_too = invocation.has("-MD") || invocation.has("-MMD");
  const fs::path object =
      invocation.output.empty() || lists_only ? source.filename().replace_extension(".o") : fs::path{invocation.output};
  if (lists_too) append(command, {"-MF", dependencies});
  if ((lists_too || lists_only) && !invocation.has("-MT") && !invocation.has("-MQ")) append(command, {"-MQ", object});
  if (run_program(command) != 0) return {};
  if (lists_too) {
    const fs::path target = invocation.dependency_file.empty() ? fs::path{object}.replace_extension(".d")
                                                               : fs::path{invocation.dependency_file};
    write_file(target, sources.restore_dependencies(read_file(dependencies)));
  }
  return lists_only ? sources.restore_dependencies(read_file(text)) : sources.restore_names(read_file(text));
}

Words runtime_library() {
  const fs::path folder = library_folder();
  // It is linked even if nothing calls it, so that a program can say that no region ran.
  return {"-Wl,--push-state,--no-as-needed",
          folder / "libcatena-runtime.so",
          "-Wl,--pop-state",
          "-Xlinker",
          "-rpath",
          "-Xlinker",
          folder};
}

}  // namespace

std::string convert_and_warn(std::string_view preprocessed, std::optional<int> units) {
  Warnings warnings;
  try {
    std::string converted = convert(preprocessed, units, warnings);
    print(warnings);
    return converted;
  } catch (const Error&) {
    print(warnings);
    throw;
  }
}

std::string describe_source(const fs::path& source, const Words& compiler_options) {
  ScratchFolder scratch;
  const std::optional<std::string> preprocessed = preprocess(Invocation{compiler_options}, source, scratch);
  if (!preprocessed)
    fail("{}: the preprocessor failed\n  give it the -D and -I options of your build", source.string());
  Warnings warnings;
  std::vector<std::string> drawings;
  for (const ProgramPtr& program : programs_of(*preprocessed, warnings))
    drawings.push_back(fmt::format("{}: {}", printable(program->source), draw_mapping(*program)));
  print(warnings);
  if (drawings.empty()) {
    fail("{}: there is no region\n  most sources need -DEMAX6 or -DEMAX7, and //EMAX5A begin must start in column 0",
         source.string());
  }
  return fmt::format("{}\n{}", fmt::join(drawings, "\n"), kMappingKey);
}

int compile(const Words& arguments) {
  if (arguments.empty() || arguments[0] == "--help" || arguments[0] == "-h") {
    (arguments.empty() ? std::cerr : std::cout) << kHelp;
    return arguments.empty() ? 2 : 0;
  }
  Invocation invocation{arguments};
  ScratchFolder scratch;
  std::string preprocessed;
  for (const std::size_t index : invocation.sources) {
    const fs::path source = invocation.final[index];
    std::error_code ignored;
    if (fs::equivalent(source, invocation.output, ignored)) fail("cc: the output would overwrite {}", source.string());
    const std::optional<std::string> text = preprocess(invocation, source, scratch);
    if (!text) return 1;
    if (invocation.preprocess_only) {
      preprocessed += *text;
      continue;
    }
    // The stem decides the name of an object file.
    invocation.final[index] = scratch.fresh(source.filename().replace_extension(".i"));
    write_file(invocation.final[index], convert_and_warn(*text, {}));
  }
  if (invocation.preprocess_only && !invocation.sources.empty()) {
    write_file(invocation.output.empty() ? "-" : invocation.output, preprocessed);
    return 0;
  }
  Words command = base_command(invocation);
  append(command, invocation.final);
  if (invocation.preprocess_only) command.emplace_back("-E");
  if (!invocation.output.empty()) append(command, {"-o", invocation.output});
  if (invocation.links && invocation.has_input && !invocation.preprocess_only) append(command, runtime_library());
  return run_program(command);
}

}  // namespace catena::cc

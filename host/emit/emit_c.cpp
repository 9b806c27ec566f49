#include "host/emit/emit_c.hpp"

#include <algorithm>
#include <cmath>

#include "host/emit/arguments.hpp"
#include "host/emit/region_text.hpp"
#include "sim/error.hpp"
#include "sim/machine/machine_file.hpp"

namespace catena {
namespace {

using Kind = Packing::Kind;

/// Of the authors' converter.
constexpr int kMostChips = 4;
constexpr int kMostUnits = 64;
/// Everything must lie between the place that the program maps its memory at and 2 GiB.
constexpr Address kMostBytes = 0x70000000;

constexpr std::string_view kPrologue = R"(#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include "emax6.h"
#include "emax6lib.c"

static char *memory; /* holds every buffer */

/* A top or ptop of 0 suppresses a transfer. The authors' driver keeps ptop as a 32-bit distance from top, so it sees
 * a 0 only if the buffers lie below 2 GiB. */
static void open_array(size_t bytes, int units)
{
#ifdef ARMZYNQ
  if (!emax6_open()) exit(2);
  memory = mremap((void *)emax_info.ddr_mmap, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)0x10000000);
  if (memory == MAP_FAILED) { perror("mremap"); exit(2); }
#else
  if (posix_memalign((void **)&memory, 4096, bytes)) { fputs("out of memory\n", stderr); exit(2); }
#endif
  memset(memory, 0, bytes);
  EMAX_DEPTH = units;
#ifdef ARMSIML
  emax_info.dma_mmap = emax_info.dma_phys = DMA_BASE2_PHYS;
  emax_info.reg_mmap = emax_info.reg_phys = REG_BASE2_PHYS;
  emax_info.lmm_mmap = emax_info.lmm_phys = LMM_BASE2_PHYS;
  emax_info.ddr_phys = (Ull)memory;
#endif
#if defined(ARMZYNQ) || defined(ARMSIML)
  emax_info.ddr_mmap = (Ull)memory;
  emax6.dma_ctrl = emax_info.dma_mmap;
  emax6.reg_ctrl = emax_info.reg_mmap;
  ((struct reg_ctrl *)emax6.reg_ctrl)->i[0].cmd = CMD_RESET;
  ((struct reg_ctrl *)emax6.reg_ctrl)->i[0].adtr = emax_info.ddr_mmap - emax_info.lmm_phys;
  ((struct reg_ctrl *)emax6.reg_ctrl)->i[0].dmrp = 0;
#endif
}

#define address_or_null(offset) ((offset) ? (Ull)memory + (offset) : 0)

/* Values in [-1, 1) from the Mersenne Twister, as Catena draws them. */
static void fill(float *tensor, long count, Uint seed)
{
  Uint state[624], y;
  long i;

  for (state[0] = seed, i = 1; i < 624; i++) state[i] = 1812433253u * (state[i - 1] ^ state[i - 1] >> 30) + i;
  for (i = 0; i < count; i++) {
    y = (state[i % 624] & 0x80000000u) | (state[(i + 1) % 624] & 0x7fffffffu);
    y = state[i % 624] = state[(i + 397) % 624] ^ y >> 1 ^ (y & 1 ? 0x9908b0dfu : 0);
    y ^= y >> 11;
    y ^= y << 7 & 0x9d2c5680u;
    y ^= y << 15 & 0xefc60000u;
    y ^= y >> 18;
    tensor[i] = (float)(y >> 8) / 8388608 - 1;
  }
}
)";

constexpr std::string_view kCheck = R"(
/* Returns the exit status. With a path, also writes the output there as raw floats. */
static int check(long count, const char *path)
{
  double error = 0, largest = 0;
  Uint checksum = 2166136261u, bits;
  FILE *file;
  long i;

  for (i = 0; i < count; i++) {
    double wanted = definition(i), difference = output_tensor[i] - wanted;

    if (difference != difference) difference = 1e300;
    if (abs(difference) > error) error = abs(difference);
    if (abs(wanted) > largest) largest = abs(wanted);
    memcpy(&bits, output_tensor + i, sizeof bits);
    checksum = (checksum ^ bits) * 16777619u;
  }
  if (error > 0) error /= largest;
  printf("%s: max error %.1e, checksum %08x\n", error <= 1e-4 ? "passed" : "FAILED", error, checksum);
  if (path && (!(file = fopen(path, "wb")) || fwrite(output_tensor, sizeof(float), count, file) != count || fclose(file))) {
    perror(path);
    return 2;
  }
  return error > 1e-4;
}
)";

std::string title(const ConvShape& shape) {
  return fmt::format("Convolution of {}x{}x{}x{} with {}x{}x{}x{}", shape.batch, shape.channels, shape.image.height,
                     shape.image.width, shape.filters, shape.channels / shape.groups, shape.kernel.height,
                     shape.kernel.width);
}

std::string title(const MatmulShape& shape) {
  return fmt::format("{0} of {1}x{2} and {2}x{3}", shape.binary ? "Binary product" : "Product", shape.rows, shape.depth,
                     shape.columns);
}

std::string definition(const ConvShape& shape) {
  return fmt::format(
      R"(  long image = at / {image_outputs}, filter = at / {pixels} % {filters}, group = filter / {group_filters}, channel, tap;
  double sum = {bias};

  for (channel = 0; channel < {channels}; channel++)
    for (tap = 0; tap < {taps}; tap++) {{
      long y = at % {pixels} / {output_width} * {stride_y} + tap / {kernel_width} * {dilation_y} - {pad_y};
      long x = at % {output_width} * {stride_x} + tap % {kernel_width} * {dilation_x} - {pad_x};

      if (y >= 0 && y < {height} && x >= 0 && x < {width})
        sum += (double)first_tensor[(((image * {groups} + group) * {channels} + channel) * {height} + y) * {width} + x] *
               second_tensor[(filter * {channels} + channel) * {taps} + tap];
    }}
  return {result};
)",
      fmt::arg("image_outputs", shape.filters * shape.output().area()), fmt::arg("pixels", shape.output().area()),
      fmt::arg("filters", shape.filters), fmt::arg("group_filters", shape.filters / shape.groups),
      fmt::arg("bias", shape.bias ? "bias_tensor[filter]" : "0"), fmt::arg("channels", shape.channels / shape.groups),
      fmt::arg("taps", shape.kernel.area()), fmt::arg("output_width", shape.output().width),
      fmt::arg("stride_y", shape.stride.height), fmt::arg("stride_x", shape.stride.width),
      fmt::arg("kernel_width", shape.kernel.width), fmt::arg("dilation_y", shape.dilation.height),
      fmt::arg("dilation_x", shape.dilation.width), fmt::arg("pad_y", shape.pad.height),
      fmt::arg("pad_x", shape.pad.width), fmt::arg("height", shape.image.height), fmt::arg("width", shape.image.width),
      fmt::arg("groups", shape.groups), fmt::arg("result", shape.relu ? "sum < 0 ? 0 : sum" : "sum"));
}

std::string definition(const MatmulShape& shape) {
  return fmt::format(R"(  double sum = {3};
  long k;

  for (k = 0; k < {0}; k++) {{
    double a = first_tensor[at / {1} * {0} + k], b = second_tensor[k * {1} + at % {1}];

    sum += {2};
  }}
  return {4};
)",
                     shape.depth, shape.columns, shape.binary ? "(a < 0) == (b < 0) ? 1 : -1" : "a * b",
                     shape.bias ? fmt::format("bias_tensor[at % {}]", shape.columns) : "0",
                     shape.relu ? "sum < 0 ? 0 : sum" : "sum");
}

std::string function_name(const Packing& packing, std::string_view suffix) {
  return fmt::format("{}_{}{}", packing.unpacks() ? "read" : "write", kBufferNames[packing.packed], suffix);
}

std::string packing_statement(const Packing& packing, const std::string& inside, const std::string& element) {
  const std::string guard = inside.empty() ? "" : fmt::format("if ({}) ", inside);
  const std::string_view packed = kBufferNames[packing.packed];
  switch (packing.kind) {
    case Kind::kSigns:
      return fmt::format("{}((Uint *){})[n / {}] |= (Uint)({} < 0) << n % {} * 2", guard, packed, kSignsPerWord,
                         element, kSignsPerWord);
    case Kind::kUnpack: return fmt::format("{}{} = {}[n]", guard, element, packed);
    case Kind::kUnpackRelu: return fmt::format("{0}{1} = {2}[n] <= 0 ? 0 : {2}[n]", guard, element, packed);
    default:
      return fmt::format("{}[n] = {}", packed,
                         inside.empty() ? element : fmt::format("{} ? {} : {}", inside, element, packing.padding));
  }
}

std::string packing_text(const Packing& packing, std::string_view suffix) {
  std::string variables;
  std::string loops;
  std::vector<std::vector<std::string>> terms(packing.coordinates.size());
  std::vector<Index> reach(packing.coordinates.size());
  int depth = 0;
  for (const auto& [count, coordinate, step] : packing.axes) {
    if (count == 1) continue;
    variables += fmt::format(", i{}", depth);
    loops += fmt::format("  for (i{0} = 0; i{0} < {1}; i{0}++)\n", depth, count);
    if (step > 0)
      terms[coordinate].push_back(step == 1 ? fmt::format("i{}", depth) : fmt::format("{} * i{}", step, depth));
    reach[coordinate] += (count - 1) * step;
    ++depth;
  }
  std::string body;
  std::vector<std::string> inside;
  std::vector<std::string> place;
  for (std::size_t index = 0; index < terms.size(); ++index) {
    const auto [size, stride, start] = packing.coordinates[index];
    if (terms[index].empty() && start == 0 && size > 0) continue;
    if (start != 0 || terms[index].empty()) terms[index].insert(terms[index].begin(), std::to_string(start));
    body += fmt::format("    long c{} = {};\n", index, fmt::join(terms[index], " + "));
    if (start < 0) inside.push_back(fmt::format("c{} >= 0", index));
    if (start + reach[index] >= size) inside.push_back(fmt::format("c{} < {}", index, size));
    place.push_back(stride == 1 ? fmt::format("c{}", index) : fmt::format("{} * c{}", stride, index));
  }
  if (place.empty()) place.emplace_back("0");
  const std::string element = fmt::format("{}[{}]", kBufferNames[packing.tensor], fmt::join(place, " + "));
  return fmt::format("\n{}static void {}(void)\n{{\n  long n = 0{};\n\n{}  {{\n{}\n    {};\n    n++;\n  }}\n}}\n",
                     packing.once ? "/* A deployed model does this once. */\n" : "", function_name(packing, suffix),
                     variables, loops, body,
                     packing_statement(packing, fmt::format("{}", fmt::join(inside, " && ")), element));
}

/// A stage of the plan, with what tells its functions from those of the others.
struct Stage {
  const Plan& plan;
  Addresses addresses;
  std::string suffix;
};

std::string driver_text(const Stage& stage, const Machine& machine) {
  const auto& [plan, addresses, suffix] = stage;
  const ArgumentsText arguments = arguments_text(plan, machine, addresses);
  const RegionText region = region_text(plan.program(), suffix);
  std::string variables;
  std::string loops;
  for (const Loop& loop : plan.outline().loops) {
    if (loop.count == 1) continue;
    variables += ", " + loop_variable(loop);
    loops += fmt::format("  for ({0} = 0; {0} < {1}; {0}++)\n", loop_variable(loop), loop.count);
  }
  // The authors' converter gives a drain the chips of the region above it, so none stands above the region.
  return fmt::format(
      "\nstatic void drain{0}(void);\n\nstatic void run_array{0}(void)\n{{\n{1}{2}{3}  long n, chip{4};\n\n{5}  "
      "{{\n{6}{7}{8}  }}\n"
      "  drain{0}();\n}}\n\nstatic void drain{0}(void)\n{{\n//EMAX5A drain_dirty_lmm\n}}\n",
      suffix, arguments.tables, region.declarations, arguments.declarations, variables, loops, arguments.assignments,
      arguments.drains ? fmt::format("  if (drain_first) drain{}();\n", suffix) : "", region.region);
}

std::string header_text(const Plan& plan, const Workload& workload, const Machine& machine) {
  std::string text = fmt::format("/* {}, as mapped by Catena.\n *\n * {}\n",
                                 std::visit([](const auto& shape) { return title(shape); }, workload), plan.describe());
  for (const std::string& line : plan.outline().details) text += fmt::format(" *   {}\n", line);
  text += fmt::format(
      " *\n * It fills its operands with random values, runs the array and checks the result. To simulate it:\n"
      " *   catena cc -O2 -DEMAX6 program.c -o program\n"
      " *   CATENA_OPTS='{}--set units={} --set lmm_kib={} --set driver={}' ./program [OUTPUT.raw]\n"
      " * For a board, convert it with the IMAX authors' conv-c2c and add -DARMZYNQ -DFPDDMA.\n */\n",
      is_preset(machine.name) ? fmt::format("--machine {} --set chips={} ", machine.name, machine.chips) : "",
      machine.units, machine.lmm_kib, machine.driver);
  // The authors' converter reads ASCII.
  for (auto at = text.find("×"); at != std::string::npos; at = text.find("×"))
    text.replace(at, std::string_view{"×"}.size(), "x");
  return text;
}

std::string pointers_text(const Stage& stage, std::span<const Buffer> buffers) {
  std::string text;
  for (const Buffer buffer : buffers) {
    if (stage.plan.outline().floats[buffer] > 0)
      text += fmt::format("  {} = (float *)(memory + {});\n", kBufferNames[buffer], stage.addresses[buffer]);
  }
  return text;
}

std::string calls_text(const Stage& stage) {
  std::string text = '\n' + pointers_text(stage, std::span{kBuffers}.subspan(kOperandBuffers));
  for (const bool unpack : {false, true}) {
    for (const Packing& packing : stage.plan.outline().packings) {
      if (packing.unpacks() == unpack) text += fmt::format("  {}();\n", function_name(packing, stage.suffix));
    }
    if (!unpack) text += fmt::format("  run_array{}();\n", stage.suffix);
  }
  return text;
}

std::string main_text(const std::vector<Stage>& stages, const Machine& machine, Address bytes, std::uint32_t seed) {
  const Outline& outline = stages.front().plan.outline();
  std::string text =
      fmt::format("\nint main(int argc, char **argv)\n{{\n  open_array({}, {});\n", bytes, machine.units) +
      pointers_text(stages.front(), std::span{kBuffers}.first(kOperandBuffers));
  for (const Buffer buffer : {Buffer::kFirst, Buffer::kSecond, Buffer::kBias}) {
    if (outline.floats[buffer] > 0)
      text += fmt::format("  fill({}, {}, {}u);\n", kBufferNames[buffer], outline.floats[buffer], seed);
    ++seed;
  }
  for (const Stage& stage : stages) text += calls_text(stage);
  return text + fmt::format("  return check({}, argc > 1 ? argv[1] : NULL);\n}}\n", outline.floats[Buffer::kOutput]);
}

void check_fits(const Plan& plan) {
  if (plan.program().chips > kMostChips)
    fail("--emit-c: the plan uses {} chips, but IMAX C takes at most {}\n  use --set chips={}", plan.program().chips,
         kMostChips, kMostChips);
  if (plan.outline().lanes > 1)
    fail("--emit-c: the plan uses {} lanes, but the program drives one\n  use --set lanes=1", plan.outline().lanes);
}

}  // namespace

std::string emit_c(const Plan& plan, const Workload& workload, const Machine& machine, std::uint32_t seed) {
  if (machine.units > kMostUnits) fail("--emit-c: IMAX C takes at most {} units, not {}", kMostUnits, machine.units);
  AddressSpace space;
  std::vector<Stage> stages;
  for (const Plan* stage : plan.stages()) {
    check_fits(*stage);
    stages.push_back(stages.empty() ? Stage{*stage, place(*stage, space)}
                                    : Stage{*stage, place_copies(*stage, space, stages.front().addresses),
                                            fmt::format("_{}", stages.size() + 1)});
  }
  const Address bytes = space.reserve(0);
  if (bytes > kMostBytes)
    fail("--emit-c: the buffers take {} bytes, but the program has room for {}", grouped(bytes), grouped(kMostBytes));

  std::string text = header_text(plan, workload, machine) + std::string{kPrologue} + '\n';
  for (const Buffer buffer : kBuffers) {
    const auto used = [&](const Stage& stage) { return stage.plan.outline().floats[buffer] > 0; };
    if (buffer <= Buffer::kOutput || std::ranges::any_of(stages, used))
      text += fmt::format("static float *{};\n", kBufferNames[buffer]);
  }
  for (const Stage& stage : stages) {
    for (const Packing& packing : stage.plan.outline().packings) text += packing_text(packing, stage.suffix);
    text += driver_text(stage, machine);
  }
  text += fmt::format("\nstatic double definition(long at)\n{{\n{}}}\n",
                      std::visit([](const auto& shape) { return definition(shape); }, workload));
  return text + std::string{kCheck} + main_text(stages, machine, bytes, seed);
}

}  // namespace catena

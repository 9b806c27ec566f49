#include "host/models/layer_list.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/formats/csv.hpp"
#include "host/formats/input_file.hpp"

namespace catena {
namespace {

constexpr std::size_t kLargestFile = 4 << 20;
constexpr std::string_view kDelimiters = ",\t;";
constexpr std::string_view kForms =
    "a list has the columns Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, Num Filter, "
    "Strides; or Layer, M, N, K";

enum Field : std::uint8_t {
  kName,
  kHeight,
  kWidth,
  kFilterHeight,
  kFilterWidth,
  kChannels,
  kFilters,
  kStride,
  kM,
  kN,
  kK,
  kStrideWidth,
  kPad,
  kBatch,
  kSparsity,
};

/// For each Field, what messages call it, and its headings as `letters_of` gives them.
constexpr auto kFields = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Layer name", " layername layer name "},
    {"IFMAP Height", " ifmapheight ifmaph inputheight "},
    {"IFMAP Width", " ifmapwidth ifmapw inputwidth "},
    {"Filter Height", " filterheight filterh kernelheight "},
    {"Filter Width", " filterwidth filterw kernelwidth "},
    {"Channels", " channels channel numchannels "},
    {"Num Filter", " numfilter numfilters filters "},
    {"Strides", " strides stride strideheight "},
    {"M", " m "},
    {"N", " n "},
    {"K", " k "},
    {"Stride width", " stridewidth "},
    {"Padding", " padding pad "},
    {"Batch", " batch batchsize "},
    {"Sparsity", " sparsity sparsityratio "},
});
constexpr std::array kConvForm{kName, kHeight, kWidth, kFilterHeight, kFilterWidth, kChannels, kFilters, kStride};
constexpr std::array kGemmForm{kName, kM, kN, kK};

using Cells = std::vector<std::string>;
using Columns = std::map<Field, std::size_t>;

std::string letters_of(std::string_view text) {
  std::string letters;
  for (const unsigned char letter : text) {
    if (std::isalpha(letter) != 0) letters += static_cast<char>(std::tolower(letter));
  }
  return letters;
}

bool is_number(const std::string& cell) {
  return cell.find_first_of("0123456789") != std::string::npos &&
         cell.find_first_not_of("0123456789+-.,' eE") == std::string::npos;
}

std::size_t numbers_in(const Cells& cells) { return std::ranges::count_if(cells, is_number); }

Columns named_columns(const Cells& cells) {
  Columns columns;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    const std::string word = ' ' + letters_of(cells[column]) + ' ';
    for (std::size_t field = 0; field < kFields.size(); ++field) {
      if (!kFields.at(field).second.contains(word)) continue;
      // Published lists head both of the image's sizes "IFMAP Width".
      if (field == kWidth && columns.contains(kWidth)) columns.try_emplace(kHeight, columns.extract(kWidth).mapped());
      columns.try_emplace(static_cast<Field>(field), column);
    }
  }
  return columns;
}

bool is_heading(const Cells& cells) { return numbers_in(cells) < 3 && named_columns(cells).size() >= 3; }

/// A column whose heading is unknown or absent is taken from its usual place, if all the others are in theirs.
Columns complete(Columns columns, bool gemm) {
  const std::span<const Field> form = gemm ? std::span<const Field>{kGemmForm} : kConvForm;
  const bool in_place = std::ranges::all_of(columns, [&](const auto& entry) {
    return entry.second < form.size() ? form[entry.second] == entry.first : !std::ranges::contains(form, entry.first);
  });
  for (std::size_t place = 0; place < form.size(); ++place) {
    if (in_place) columns.try_emplace(form[place], place);
    if (place > 0 && !columns.contains(form[place]))
      fail("there is no column {}\n  {}", kFields.at(form[place]).first, kForms);
  }
  return columns;
}

Columns heading_columns(const Cells& cells) {
  Columns columns = named_columns(cells);
  const bool gemm = !columns.contains(kHeight) && !columns.contains(kFilterHeight) && !columns.contains(kChannels);
  if (!gemm) std::erase_if(columns, [](const auto& entry) { return entry.first >= kM && entry.first <= kK; });
  return complete(std::move(columns), gemm);
}

Columns plain_columns(const Cells& cells) {
  const std::size_t numbers = numbers_in({cells.begin() + 1, cells.end()});
  if (numbers != kGemmForm.size() - 1 && numbers != kConvForm.size() - 1)
    fail("this row has {} sizes, and no heading above it says what they are\n  {}", numbers, kForms);
  return complete({}, numbers < kConvForm.size() - 1);
}

/// "1024", "1,024" or "1024.0", as `from_chars` reads it.
std::string plain_digits(std::string text, char delimiter) {
  std::erase_if(text, [](char letter) { return letter == '\''; });
  const std::size_t mark = text.find_first_of("., ");
  if (mark == std::string::npos) return text;
  const bool exponent = text.find_first_of("eE") != std::string::npos;
  const char sign = text[mark];
  const bool three_digits = std::min(text.find_first_not_of("0123456789", mark + 1), text.size()) == mark + 4;
  if (three_digits && !exponent && mark <= 3 && text[0] != '0') {
    if (text.substr(mark + 1) == "000" && sign != ' ' && sign != delimiter)
      fail("'{}' may be {} or {}000\n  save the list without separators of thousands", text, text.substr(0, mark),
           text.substr(0, mark));
    std::erase(text, sign);
  }
  std::ranges::replace(text, ',', '.');
  return text;
}

class Row {
 public:
  Row(const Cells& cells, const Columns& columns, char delimiter)
      : cells_{cells}, columns_{columns}, delimiter_{delimiter} {}

  [[nodiscard]] bool has(Field field) const { return columns_.contains(field); }
  [[nodiscard]] std::string text(Field field) const {
    return has(field) && columns_.at(field) < cells_.size() ? cells_[columns_.at(field)] : "";
  }
  [[nodiscard]] Index size(Field field, Index least = 1) const {
    const std::string_view heading = kFields.at(field).first;
    if (text(field).empty()) fail("{} is missing", heading);
    const std::string digits = about(heading, [&] { return plain_digits(text(field), delimiter_); });
    double value = 0;
    const char* const last = digits.data() + digits.size();
    const auto [end, error] = std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), last, value);
    if (error != std::errc{} || end != last || value != std::floor(value) || value < static_cast<double>(least) ||
        value > kMostElements) {
      fail("{} must be a whole number from {} to {}, not '{}'", heading, least, grouped(kMostElements), text(field));
    }
    return static_cast<Index>(value);
  }
  [[nodiscard]] Index size_or(Field field, Index otherwise, Index least = 1) const {
    return text(field).empty() ? otherwise : size(field, least);
  }

 private:
  const Cells& cells_;
  const Columns& columns_;
  char delimiter_;
};

void add_layer(Graph& graph, const Row& row, bool values) {
  const auto number = static_cast<std::uint32_t>(graph.nodes().size() / 2 + 1);
  const std::string name = row.text(kName).empty() ? fmt::format("layer {}", number) : row.text(kName);
  const auto weights = [&](Dimensions shape) {
    count_elements(shape, "the weights");
    return share(values ? random_tensor(std::move(shape), number) : Tensor{std::move(shape)});
  };
  if (const std::string ratio = row.text(kSparsity); !ratio.empty()) {
    if (ratio.substr(0, ratio.find(':')) != ratio.substr(ratio.find(':') + 1))
      fail("the sparsity is {}, but Catena's kernels are dense\n  remove that column to run the layers dense", ratio);
  }
  const Index batch = row.size_or(kBatch, 1);
  if (row.has(kM)) {
    const NodeId input = graph.add(name, op::Input{{count_elements({{batch, row.size(kM)}}, "M"), row.size(kK)}});
    graph.add(name, op::Linear{weights({row.size(kK), row.size(kN)})}, {input});
    return;
  }
  const Index channels = row.size(kChannels);
  const NodeId input = graph.add(name, op::Input{{batch, channels, row.size(kHeight), row.size(kWidth)}});
  // As in SCALE-Sim, each channel of such a layer has all the filters to itself.
  const Index groups = name.contains("DP") ? channels : 1;
  const Index filters = count_elements({{groups, row.size(kFilters)}}, "the filters");
  const Index pad = row.size_or(kPad, 0, 0);
  const op::Window window{{row.size(kStride), row.size_or(kStrideWidth, row.size(kStride))}, {pad, pad}, {pad, pad}};
  const Dimensions shape{filters, channels / groups, row.size(kFilterHeight), row.size(kFilterWidth)};
  graph.add(name, op::Conv{weights(shape), nullptr, window, groups}, {input});
}

/// The one that makes the most cells numbers.
char delimiter_of(std::string_view text) {
  return *std::ranges::max_element(kDelimiters, {}, [&](char delimiter) {
    std::size_t numbers = 0;
    try {
      for (const CsvRow& row : parse_csv(text, delimiter)) numbers += numbers_in(row.cells);
    } catch (const Error&) {  // a quoted cell ends only before the right delimiter
      numbers = 0;
    }
    return numbers;
  });
}

/// A title, a comment, an empty row or a spreadsheet's totals.
bool is_remark(const Cells& cells, bool headed) {
  constexpr std::array<std::string_view, 4> kTotals{"total", "totals", "subtotal", "grandtotal"};
  if (cells[0].starts_with('#') || std::ranges::contains(kTotals, letters_of(cells[0]))) return true;
  if (!headed) return numbers_in(cells) < 3;
  const auto filled = std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
  // A layer with another delimiter than the rest is one cell, and must not pass for a title.
  const auto delimiters = std::ranges::count_if(cells[0], [](char c) { return kDelimiters.contains(c); });
  return filled <= 3 && numbers_in(cells) == 0 && delimiters < 3;
}

}  // namespace

bool is_layer_list(const std::filesystem::path& path) {
  const std::string extension = letters_of(path.extension().string());
  if (extension == "csv" || extension == "tsv") return true;
  const std::string start = read_bytes(path, 1024);
  const std::string letters = letters_of(start);
  return !start.contains('\0') && (letters.contains("filterheightfilterwidth") || letters.contains("layermnk"));
}

Graph read_layer_list(const std::filesystem::path& path, const ModelOptions& options) {
  const std::string text = read_bytes(path, kLargestFile + 1);
  if (text.size() > kLargestFile) fail("a list of layers has at most {} bytes", grouped(kLargestFile));
  const char delimiter = delimiter_of(text);
  Graph graph;
  Columns columns;
  for (const CsvRow& row : parse_csv(text, delimiter)) {
    about(fmt::format("line {}", row.line), [&] {
      if (is_heading(row.cells)) {
        columns = heading_columns(row.cells);
      } else if (!is_remark(row.cells, !columns.empty())) {
        if (columns.empty()) columns = plain_columns(row.cells);
        add_layer(graph, {row.cells, columns, delimiter}, options.values);
      }
    });
  }
  if (graph.nodes().empty()) fail("it lists no layers\n  {}", kForms);
  return graph;
}

}  // namespace catena

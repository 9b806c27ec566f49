#include "host/formats/samples.hpp"

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "host/formats/elements.hpp"
#include "host/formats/input_file.hpp"
#include "host/formats/npy.hpp"

namespace catena {
namespace {

namespace fs = std::filesystem;

/// Deflate packs at most 1,032 bytes into one.
constexpr std::uint64_t kMostExpansion = 1032;
constexpr std::uintmax_t kLongestLabelText = 1 << 28;

/// zlib reads plain files as they are.
class GzipStream : std::streambuf, public std::istream {
 public:
  explicit GzipStream(const fs::path& path) : std::istream{this}, bytes_{(open_input(path), fs::file_size(path))} {
    file_.reset(gzopen(path.c_str(), "rb"));
    if (!file_) catena::fail("{}", std::generic_category().message(errno));
    // Lets an Error out of underflow().
    exceptions(badbit);
  }

  /// An upper bound on the bytes that are still to come; exact for a plain file.
  std::uint64_t most_left() {
    return bytes_ * (gzdirect(file_.get()) != 0 ? 1 : kMostExpansion) - gztell(file_.get()) + in_avail();
  }

 private:
  std::streambuf::int_type underflow() override {
    const int count = gzread(file_.get(), buffer_.data(), buffer_.size());
    if (count < 0) catena::fail("its compressed data is damaged");
    setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
    return count == 0 ? EOF : static_cast<unsigned char>(buffer_[0]);
  }

  std::uint64_t bytes_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::array<char, 1 << 16> buffer_{};
};

/// Two zeros, the type, the number of axes, and then their sizes, big-endian like the data.
NpyHeader read_idx_header(std::istream& in) {
  const std::map<int, std::string> types{{0x08, "u1"},  {0x09, "i1"},  {0x0b, ">i2"},
                                         {0x0c, ">i4"}, {0x0d, ">f4"}, {0x0e, ">f8"}};
  const bool zeros = in.get() == 0 && in.get() == 0;
  const auto type = types.find(in.get());
  if (!zeros || type == types.end()) fail("it is not an IDX or .npy file");
  NpyHeader header{type->second, false, Dimensions(std::max(in.get(), 0))};
  for (Index& size : header.shape) {
    for (int byte = 0; byte < 4; ++byte) size = size * 256 + in.get();
  }
  if (!in) fail("it is cut off inside its header");
  return header;
}

Samples hold(std::string name, Tensor tensor) {
  const auto held = std::make_shared<const Tensor>(std::move(tensor));
  Samples samples = view_samples(std::move(name), held->shape, held->data);
  samples.read = [held, read = samples.read](std::span<float> out) { read(out); };
  return samples;
}

/// One number in a line or many, with any separator. Lines of words before the first are a heading.
Tensor parse_labels(std::string text) {
  if (text.contains('\0')) fail("it is not an IDX or .npy file, nor text in UTF-8\n  save it as one of these");
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::ranges::replace_if(text, [](char c) { return std::string_view{",;\"[]"}.contains(c); }, ' ');
  Tensor labels;
  std::istringstream words{text};
  for (std::string word; words >> word;) {
    float label = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), label);
    if (error == std::errc{} && end == word.data() + word.size()) {
      labels.data.push_back(label);
    } else if (!labels.data.empty()) {
      fail("after {} labels comes '{:.40}', which is not a number", grouped(labels.data.size()), word);
    }
  }
  labels.shape = {std::ssize(labels.data)};
  return labels;
}

}  // namespace

bool looks_like_array(std::string_view first_bytes) {
  using namespace std::string_view_literals;
  return first_bytes.starts_with(kNpyMagic) || first_bytes.starts_with("\x1f\x8b") || first_bytes.starts_with("\0\0"sv);
}

Samples open_array(const fs::path& path) {
  const std::string name = path.string();
  return about(name, [&] {
    const auto in = std::make_shared<GzipStream>(path);
    const NpyHeader header =
        in->peek() == static_cast<unsigned char>(kNpyMagic[0]) ? read_npy_header(*in) : read_idx_header(*in);
    const ElementType type{header.type};
    need_bytes(header.shape, type, in->most_left());
    Samples samples{.name = name, .shape = header.shape, .read = [=](std::span<float> out) {
                      about(name, [&] {
                        type.read(*in, out);
                        // At the end of the data, this has zlib verify its checksum.
                        in->peek();
                      });
                    }};
    // In Fortran order each sample is spread over the whole file.
    if (header.fortran_order) samples = hold(name, read_npy_values(*in, header));
    samples.type = header.type;
    return samples;
  });
}

Samples open_labels(const fs::path& path) {
  const std::string name = path.string();
  if (!looks_like_array(about(name, [&] { return read_bytes(path, kNpyMagic.size()); }))) {
    return about(name, [&] {
      if (fs::file_size(path) > kLongestLabelText) fail("labels as text may take {} bytes", grouped(kLongestLabelText));
      return hold(name, parse_labels(read_bytes(path)));
    });
  }
  Samples labels = open_array(path);
  Dimensions sizes = labels.shape;
  std::erase(sizes, 1);
  if (sizes.size() > 2) fail("{}: expected a list of labels, but it holds {}", name, describe(labels.shape));
  labels.shape = {sizes.empty() ? 1 : sizes[0]};
  if (sizes.size() < 2) return labels;
  labels.read = [name, read = labels.read, classes = sizes[1]](std::span<float> out) {
    std::vector<float> row(classes);
    for (float& label : out) {
      read(row);
      if (std::ranges::count(row, 1) != 1 || std::ranges::count(row, 0) != classes - 1)
        fail("{}: expected labels, or rows of zeros with one 1, but its rows hold other numbers", name);
      label = static_cast<float>(std::ranges::find(row, 1) - row.begin());
    }
  };
  return labels;
}

Samples view_samples(std::string name, Dimensions shape, std::span<const float> values) {
  return {std::move(name), "f4", std::move(shape), false, [values](std::span<float> out) mutable {
            std::ranges::copy(values.first(out.size()), out.begin());
            values = values.subspan(out.size());
          }};
}

Samples random_samples(Dimensions shape, std::uint32_t seed) {
  return {"random values", "f4", std::move(shape), false, random_values(seed)};
}

}  // namespace catena

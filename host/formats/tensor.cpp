#include "host/formats/tensor.hpp"

#include <algorithm>
#include <charconv>
#include <random>
#include <tao/pegtl.hpp>

#include "host/formats/strides.hpp"
#include "sim/error.hpp"

namespace catena {
namespace {

namespace peg = tao::pegtl;

struct Size : peg::plus<peg::digit> {};
struct Separator : peg::sor<peg::one<'x', 'X', '*', ','>, peg::utf8::one<0xd7>> {};
struct Sizes : peg::seq<peg::opt<peg::one<'(', '['>>, peg::list_tail<peg::pad<Size, peg::blank>, Separator>,
                        peg::opt<peg::one<')', ']'>>, peg::eof> {};

template <class Rule>
struct Collect {};
template <>
struct Collect<Size> {
  template <class Input>
  static void apply(const Input& in, Dimensions& shape) {
    if (std::from_chars(in.begin(), in.end(), shape.emplace_back()).ec != std::errc{})
      fail("the size {} is too large", in.string());
  }
};

}  // namespace

std::string describe(const Dimensions& shape) {
  return shape.empty() ? "a scalar" : fmt::format("{}", fmt::join(shape, "×"));
}

std::optional<Dimensions> parse_dimensions(std::string_view text) {
  Dimensions shape;
  peg::memory_input in{text.data(), text.size(), ""};
  return peg::parse<Sizes, Collect>(in, shape) ? std::optional{shape} : std::nullopt;
}

Dimensions permuted(const Dimensions& shape, const Dimensions& axes) {
  Dimensions result;
  for (const Index axis : axes) result.push_back(shape.at(axis));
  return result;
}

void transpose(const float* from, const Dimensions& shape, const Dimensions& axes, float* to) {
  walk<1>(permuted(shape, axes), {permuted(strides_of(shape), axes)}, [&](const Line<1>& line) {
    for (Index i = 0; i < line.count; ++i) *to++ = from[line.start[0] + i * line.step[0]];
  });
}

Tensor transposed(const Tensor& tensor, const Dimensions& axes) {
  Tensor result{permuted(tensor.shape, axes), zeroed_floats(tensor.data.size())};
  if (!tensor.data.empty()) transpose(tensor.data.data(), tensor.shape, axes, result.data.data());
  return result;
}

std::function<void(std::span<float>)> random_values(std::uint32_t seed) {
  // std::mt19937, but on 32-bit words, which is several times as fast.
  using Same = std::mt19937;
  using Twister = std::mersenne_twister_engine<std::uint32_t, Same::word_size, Same::state_size, Same::shift_size,
                                               Same::mask_bits, Same::xor_mask, Same::tempering_u, Same::tempering_d,
                                               Same::tempering_s, Same::tempering_b, Same::tempering_t,
                                               Same::tempering_c, Same::tempering_l, Same::initialization_multiplier>;
  return [generator = Twister{seed}](std::span<float> out) mutable {
    std::ranges::generate(out, [&] { return static_cast<float>(generator() >> 8) * 0x1p-23F - 1; });
  };
}

Tensor random_tensor(Dimensions shape, std::uint32_t seed) {
  std::vector<float> data = zeroed_floats(count_elements(shape, "the tensor"));
  random_values(seed)(data);
  return {std::move(shape), std::move(data)};
}

}  // namespace catena

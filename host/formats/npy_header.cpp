#include "host/formats/npy_header.hpp"

#include <charconv>
#include <set>
#include <tao/pegtl.hpp>

#include "sim/error.hpp"

namespace catena {
namespace {

namespace peg = tao::pegtl;

template <char kLetter>
using Mark = peg::pad<peg::one<kLetter>, peg::space>;
using Quote = peg::one<'\'', '"'>;
template <class Name, class Content>
using Entry = peg::seq<Quote, Name, Quote, Mark<':'>, Content>;

struct Type : peg::plus<peg::not_one<'\'', '"'>> {};
struct Fields : peg::one<'['> {};
struct Fortran : TAO_PEGTL_STRING("True") {};
struct Size : peg::plus<peg::digit> {};
// Python 2 wrote long integers with an L.
struct Tuple
    : peg::seq<Mark<'('>, peg::opt<peg::list_tail<peg::seq<Size, peg::opt<peg::one<'L'>>>, Mark<','>>>, Mark<')'>> {};
struct TypeEntry : Entry<TAO_PEGTL_STRING("descr"), peg::sor<peg::seq<Quote, Type, Quote>, Fields>> {};
struct OrderEntry : Entry<TAO_PEGTL_STRING("fortran_order"), peg::sor<Fortran, TAO_PEGTL_STRING("False")>> {};
struct ShapeEntry : Entry<TAO_PEGTL_STRING("shape"), Tuple> {};
struct AnyEntry : peg::sor<TypeEntry, OrderEntry, ShapeEntry> {};
struct Dictionary : peg::seq<Mark<'{'>, peg::list_tail<AnyEntry, Mark<','>>, Mark<'}'>, peg::eof> {};

struct State {
  NpyHeader header;
  std::multiset<char> entries;  ///< by the key's first letter
};

template <class Rule>
struct Collect {};
template <>
struct Collect<Type> {
  template <class Input>
  static void apply(const Input& in, State& state) {
    state.header.type = in.string();
  }
};
template <>
struct Collect<Fields> {
  static void apply0(State& /*state*/) { fail("it holds records with named fields, not numbers"); }
};
template <>
struct Collect<Fortran> {
  static void apply0(State& state) { state.header.fortran_order = true; }
};
template <>
struct Collect<Size> {
  template <class Input>
  static void apply(const Input& in, State& state) {
    if (std::from_chars(in.begin(), in.end(), state.header.shape.emplace_back()).ec != std::errc{}) {
      fail("its header claims a size of {}", in.string());
    }
  }
};
template <>
struct Collect<AnyEntry> {
  template <class Input>
  static void apply(const Input& in, State& state) {
    state.entries.insert(in.string_view()[1]);
  }
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  State state;
  peg::memory_input in{text.data(), text.size(), ""};
  if (!peg::parse<Dictionary, Collect>(in, state) || state.entries != std::multiset{'d', 'f', 's'}) {
    fail("its header is damaged: expected a dictionary of descr, fortran_order and shape");
  }
  return state.header;
}

}  // namespace catena

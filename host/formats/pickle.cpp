#include "host/formats/pickle.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "host/formats/allowance.hpp"
#include "host/formats/elements.hpp"
#include "host/formats/input_file.hpp"

namespace catena {
namespace {

constexpr std::size_t kMostSteps = 2'000'000;
constexpr int kDeepest = 16;

/// Values refer to each other by pointer, and to the file by view.
struct Value {
  enum class Kind : std::uint8_t {
    kOther,
    kInteger,
    kText,
    kBytes,
    kLatin1,  ///< bytes, as protocol 2 writes them: each as a character in UTF-8
    kSequence,
    kDictionary,  ///< keys and values by turns
    kMaker,       ///< a class or function, with the kind that it makes as `number`
    kType,        ///< a dtype, with its byte order as `number`
    kArray,       ///< shape, type and data; `number` says whether the first axis varies fastest
  };
  Kind kind = Kind::kOther;
  std::int64_t number = 0;
  std::string_view text;
  std::vector<Value*> items;

  [[nodiscard]] const Value& as(Kind expected) const {
    if (kind != expected) fail("it is damaged: a value is not of the kind that its place calls for");
    return *this;
  }
  [[nodiscard]] Value& at(std::size_t index) const {
    if (index >= items.size()) fail("it is damaged: a value lacks a part");
    return *items[index];
  }
};
using enum Value::Kind;

Value::Kind made_by(std::string_view module, std::string_view name) {
  const bool numpy = module == "numpy" || module.starts_with("numpy.core.") || module.starts_with("numpy._core.");
  const bool builtin = module == "builtins" || module == "__builtin__";
  if (numpy && (name == "_reconstruct" || name == "ndarray" || name == "_frombuffer")) return kArray;
  if (numpy && name == "dtype") return kType;
  if (numpy && name == "scalar") return kOther;
  if (module == "_codecs" && name == "encode") return kLatin1;
  if (module == "collections" && name == "OrderedDict") return kDictionary;
  if (builtin && name == "tuple") return kSequence;
  if (builtin && name == "bytes") return kBytes;
  fail("it is a pickle that asks for {:.80}.{:.80}, and Catena runs no code from a file\n  {}", module, name,
       "save only the weights, as a dictionary of NumPy arrays: paddle.save(model.state_dict(), ...)");
}

/// The stack machine that Python's pickletools module documents.
class Unpickler {
 public:
  explicit Unpickler(std::string_view bytes) : rest_{bytes} {}

  const Value& run() {
    for (std::size_t steps = 0; steps < kMostSteps; ++steps) {
      const auto code = take<std::uint8_t>();
      if (code == '.') return top();
      step(code);
    }
    fail("it is a pickle of more than {} steps, which is the limit", grouped(kMostSteps));
  }

 private:
  void step(std::uint8_t code) {
    switch (code) {
      case 0x80: take(1); break;                                         // PROTO
      case 0x95: take(8); break;                                         // FRAME
      case 0x98: break;                                                  // READONLY_BUFFER
      case 'N': push({}); break;                                         // NONE
      case 'G': push({kOther, 0, take(8)}); break;                       // BINFLOAT
      case 0x88: push({kInteger, 1}); break;                             // NEWTRUE
      case 0x89: push({kInteger, 0}); break;                             // NEWFALSE
      case 'K': push({kInteger, take<std::uint8_t>()}); break;           // BININT1
      case 'M': push({kInteger, take<std::uint16_t>()}); break;          // BININT2
      case 'J': push({kInteger, take<std::int32_t>()}); break;           // BININT
      case 0x8a: push(long_integer(take(take<std::uint8_t>()))); break;  // LONG1
      case 'U':                                                          // SHORT_BINSTRING
      case 0x8c: push_counted<std::uint8_t>(kText); break;               // SHORT_BINUNICODE
      case 'T':                                                          // BINSTRING
      case 'X': push_counted<std::uint32_t>(kText); break;               // BINUNICODE
      case 0x8d: push_counted<std::uint64_t>(kText); break;              // BINUNICODE8
      case 'C': push_counted<std::uint8_t>(kBytes); break;               // SHORT_BINBYTES
      case 'B': push_counted<std::uint32_t>(kBytes); break;              // BINBYTES
      case 0x8e:                                                         // BINBYTES8
      case 0x96: push_counted<std::uint64_t>(kBytes); break;             // BYTEARRAY8
      case '(': marks_.push_back(stack_.size()); break;                  // MARK
      case '}': push({kDictionary}); break;                              // EMPTY_DICT
      case ']':                                                          // EMPTY_LIST
      case ')': push({kSequence}); break;                                // EMPTY_TUPLE
      case 0x85:                                                         // TUPLE1
      case 0x86:                                                         // TUPLE2
      case 0x87: push({kSequence, 0, {}, pop(code - 0x84)}); break;      // TUPLE3
      case 't': push({kSequence, 0, {}, pop_to_mark()}); break;          // TUPLE
      case 'a': extend(kSequence, pop(1)); break;                        // APPEND
      case 'e': extend(kSequence, pop_to_mark()); break;                 // APPENDS
      case 's': extend(kDictionary, pop(2)); break;                      // SETITEM
      case 'u': extend(kDictionary, pop_to_mark()); break;               // SETITEMS
      case 'q': memo_[take<std::uint8_t>()] = &top(); break;             // BINPUT
      case 'r': memo_[take<std::uint32_t>()] = &top(); break;            // LONG_BINPUT
      case 0x94: memo_.emplace(memo_.size(), &top()); break;             // MEMOIZE
      case 'h': recall(take<std::uint8_t>()); break;                     // BINGET
      case 'j': recall(take<std::uint32_t>()); break;                    // LONG_BINGET
      case 'c': push_maker({take_line(), take_line()}); break;           // GLOBAL
      case 0x93: stack_global(pop(2)); break;                            // STACK_GLOBAL
      case 'R': reduce(pop(2)); break;                                   // REDUCE
      case 'b': build(*pop(1)[0]); break;                                // BUILD
      default: fail("it is a pickle with the opcode {:#04x}, which no dictionary of arrays needs", code);
    }
  }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) fail("it is a pickle that is cut off");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <class Number>
  Number take() {
    Number number{};
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  std::string_view take_line() {
    const std::string_view line = take(rest_.find('\n'));
    take(1);
    return line;
  }

  static Value long_integer(std::string_view digits) {
    if (digits.size() > sizeof(std::int64_t)) return {};
    Value value{kInteger, !digits.empty() && (digits.back() & 0x80) != 0 ? -1 : 0};
    std::memcpy(&value.number, digits.data(), digits.size());
    return value;
  }

  void push(Value value) { stack_.push_back(&values_.emplace_back(std::move(value))); }

  template <class Count>
  void push_counted(Value::Kind kind) {
    push({kind, 0, take(take<Count>())});
  }

  std::vector<Value*> pop(std::size_t count) {
    if (count > stack_.size()) fail("it is damaged: an opcode finds too few values");
    std::vector<Value*> items{stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end()};
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<Value*> pop_to_mark() {
    if (marks_.empty()) fail("it is damaged: an opcode finds no mark");
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return pop(stack_.size() - mark);
  }

  Value& top() { return *stack_.emplace_back(pop(1)[0]); }

  void extend(Value::Kind kind, const std::vector<Value*>& items) {
    std::ignore = top().as(kind);
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void recall(std::size_t key) {
    if (!memo_.contains(key)) fail("it is damaged: it refers to a value that it never stored");
    stack_.push_back(memo_.at(key));
  }

  void push_maker(const std::array<std::string_view, 2>& name) {
    push({kMaker, static_cast<std::int64_t>(made_by(name[0], name[1]))});
  }

  void stack_global(const std::vector<Value*>& name) { push_maker({name[0]->as(kText).text, name[1]->as(kText).text}); }

  void reduce(const std::vector<Value*>& call) {
    const auto kind = static_cast<Value::Kind>(call[0]->as(kMaker).number);
    const Value& arguments = call[1]->as(kSequence);
    if (kind == kSequence) {
      stack_.push_back(&arguments.at(0));
    } else if (kind == kType || kind == kLatin1) {
      push({kind, '<', arguments.at(0).as(kText).text});
    } else if (kind == kArray && arguments.items.size() == 4) {
      push({kArray, arguments.at(3).text == "F" ? 1 : 0, {}, {&arguments.at(2), &arguments.at(1), &arguments.at(0)}});
    } else {
      push({kind});
    }
  }

  void build(const Value& state) {
    Value& value = top();
    if (value.kind == kType) value.number = state.at(1).text == ">" ? u8'>' : u8'<';
    if (value.kind == kArray) value = {kArray, state.at(3).number, {}, {&state.at(1), &state.at(2), &state.at(4)}};
  }

  std::string_view rest_;
  std::deque<Value> values_;
  std::vector<Value*> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::size_t, Value*> memo_;
};

std::string from_utf8(std::string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto first = static_cast<std::uint8_t>(text[i]);
    if (first >= 0x80 && ((first & 0xfe) != 0xc2 || ++i == text.size())) fail("it is damaged: its data is not Latin-1");
    bytes += static_cast<char>(first < 0x80 ? first : first << 6 | (text[i] & 0x3f));
  }
  return bytes;
}

/// Walks over what was unpickled. Values may be shared or contain themselves, so each visit is paid for.
class Collector {
 public:
  explicit Collector(std::size_t file_bytes) : allowance_{file_bytes} {}

  void visit(const Value& value, const std::string& name, int depth) {  // NOLINT(misc-no-recursion): to kDeepest
    if (depth > kDeepest) fail("it is nested more than {} deep", kDeepest);
    allowance_.take(sizeof(PickledArray) + name.size());
    if (value.kind == kArray) about(fmt::format("tensor '{}'", name), [&] { add(value, name); });
    if (value.kind == kDictionary) {
      for (std::size_t i = 0; i < value.items.size(); i += 2)
        visit(value.at(i + 1), joined(name, value.at(i)), depth + 1);
    } else if (value.kind == kSequence) {
      // Inside a larger object, Paddle writes a tensor as the pair of its own name and its array.
      const bool pair = value.items.size() == 2 && value.at(0).kind == kText;
      for (std::size_t i = 0; i < value.items.size(); ++i)
        visit(value.at(i), pair ? name : joined(name, {kInteger, static_cast<std::int64_t>(i)}), depth + 1);
    }
  }

  std::vector<PickledArray> release() { return std::move(arrays_); }

 private:
  static std::string joined(const std::string& name, const Value& key) {
    return name + (name.empty() ? "" : ".") +
           (key.kind == kInteger ? std::to_string(key.number) : std::string{key.text});
  }

  void add(const Value& array, const std::string& name) {
    Dimensions shape;
    if (array.at(0).items.size() > kDeepest) fail("it has more than {} axes", kDeepest);
    for (const Value* size : array.at(0).as(kSequence).items) shape.push_back(size->as(kInteger).number);
    if (std::ranges::any_of(shape, [](Index size) { return size < 0; })) fail("its shape is {}", describe(shape));
    std::string type_name = fmt::format("{:c}{:.20}", array.at(1).as(kType).number, array.at(1).text);
    const ElementType type{type_name};
    const Value& data = array.at(2);
    allowance_.take(data.text.size());
    const std::string decoded = data.kind == kLatin1 ? from_utf8(data.text) : "";
    const std::string_view raw = data.kind == kLatin1 ? decoded : data.text;
    need_bytes(shape, type, raw.size());
    Tensor tensor{shape, std::vector<float>(allowance_.take_floats(shape))};
    type.convert(raw.data(), tensor.data);
    if (array.number != 0) {
      std::ranges::reverse(tensor.shape);
      Dimensions axes(shape.size());
      std::ranges::iota(std::views::reverse(axes), 0);
      tensor = transposed(tensor, axes);
    }
    arrays_.push_back({name, std::move(type_name), std::move(tensor)});
  }

  Allowance allowance_;
  std::vector<PickledArray> arrays_;
};

}  // namespace

bool looks_like_pickle(std::string_view first_bytes) {
  return first_bytes.size() >= 2 && first_bytes[0] == '\x80' && first_bytes[1] >= 2 && first_bytes[1] <= 5;
}

std::vector<PickledArray> read_pickled_arrays(std::string_view bytes) {
  Unpickler unpickler{bytes};
  const Value& root = unpickler.run();
  if (root.kind != kDictionary) fail("it is a pickle, but not of a dictionary of arrays");
  Collector collector{bytes.size()};
  collector.visit(root, "", 0);
  return collector.release();
}

}  // namespace catena

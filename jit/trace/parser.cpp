// Parses one operation from each line. The first error empties the line, which ends every loop over it.
#include "jit/trace/parser.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

#include "jit/trace/vocabulary.h"

namespace viper::jit {
namespace {

using Node = VirtualState::Node;
using NodeIndex = VirtualState::NodeIndex;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || letter == '.' || ((letter | 32) >= 'a' && (letter | 32) <= 'z');
}

// Such as `i3` or `r_point`.
bool is_numbered_name(std::string_view name, std::string_view initials) {
  return name.size() > 1 && initials.find(name[0]) != std::string_view::npos && (is_digit(name[1]) || name[1] == '_');
}
bool is_value_name(std::string_view name) { return is_numbered_name(name, "ifr"); }
bool is_virtual_name(std::string_view name) { return is_numbered_name(name, "v"); }

template <class Names>
std::optional<std::size_t> position_in(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::optional<Opcode> opcode_named(std::string_view name) {
  const auto* found = std::ranges::find(opcode_traits, name, &OpcodeTraits::name);
  if (found == opcode_traits.end()) return std::nullopt;
  return static_cast<Opcode>(found - opcode_traits.begin());
}

template <class T, class... Base>
std::optional<T> number_in(std::string_view text, Base... base) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<std::int64_t> integer_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const bool is_negative = text.starts_with("-0x");
  if (!is_negative && !text.starts_with("0x")) return number_in<std::int64_t>(text);
  const auto magnitude = number_in<Word>(text.substr(is_negative ? 3 : 2), 16);
  if (!magnitude) return std::nullopt;
  return static_cast<std::int64_t>(is_negative ? -*magnitude : *magnitude);
}

class Scanner {
 public:
  std::string error;

  void start(std::string_view line) { rest_ = line; }
  bool is_at_end() { return skip_spaces().empty(); }
  bool sees(std::string_view text) { return skip_spaces().starts_with(text); }

  void fail(const std::string& problem) {
    if (error.empty()) error = problem;
    rest_ = {};
  }
  void fail_expecting(std::string_view wanted) {
    const std::string found = is_at_end() ? "the end of the line" : "'" + std::string(rest_.substr(0, 20)) + "'";
    fail("expected " + std::string(wanted) + " but found " + found);
  }
  void fail_unknown(std::string_view what, std::string_view name) {
    if (name.empty()) fail_expecting("the " + std::string(what));
    fail("unknown " + std::string(what) + " '" + std::string(name) + "'");
  }

  bool take(std::string_view text) {
    if (!sees(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  void expect(std::string_view text) {
    if (!take(text)) fail_expecting("'" + std::string(text) + "'");
  }

  std::string_view peek_name() {
    skip_spaces();
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_name_letter)};
  }
  std::string_view name() { return advance(peek_name().size()); }
  bool take_word(std::string_view word) { return peek_name() == word && take(word); }

  // A name or a number, with the signs of that and of its exponent.
  std::string_view signed_word() {
    skip_spaces();
    std::size_t length = 0;
    for (; length < rest_.size(); ++length) {
      const bool is_sign = rest_[length] == '-' || rest_[length] == '+';
      if (is_sign ? length != 0 && rest_[length - 1] != 'e' : !is_name_letter(rest_[length])) break;
    }
    return advance(length);
  }

  template <class T>
  T integer() {
    const std::string_view word = signed_word();
    const auto number = integer_in(word);
    if (!number) {
      fail_unknown("integer", word);
    } else if (*number < std::numeric_limits<T>::min() || *number > std::numeric_limits<T>::max()) {
      fail(std::string(word) + " is out of range");
    }
    return static_cast<T>(number.value_or(0));
  }

  template <class Names>
  std::size_t one_of(const Names& names, std::string_view what) {
    const std::string_view word = name();
    const auto position = position_in(names, word);
    if (!position) fail_unknown(what, word);
    return position.value_or(0);
  }

  template <class T>
  T one_of(const Symbols::Table<T>& table, std::string_view what) {
    const std::string word(name());
    if (const auto found = table.find(word); found != table.end()) return found->second;
    fail_unknown(what, word);
    return T{};
  }

  // Items between commas, up to and including `closer`.
  template <class Item>
  void list(std::string_view closer, Item item) {
    if (take(closer)) return;
    do item();
    while (take(","));
    expect(closer);
  }

 private:
  std::string_view skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    return rest_;
  }
  std::string_view advance(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return taken;
  }

  std::string_view rest_;
};

// An exit while it is being read.
struct ExitDraft {
  Exit exit;
  VirtualState state;
  std::vector<Ref> plain_slots;  // what the exit's values are if it turns out to need no state
  Symbols::Table<NodeIndex> objects;
  Symbols::Table<NodeIndex> undefined_objects;
  bool needs_state = false;
  int call_depth = 0;

  NodeIndex add(Node node) {
    state.nodes.push_back(node);
    return static_cast<NodeIndex>(state.nodes.size() - 1);
  }
  std::uint32_t value_index(Ref ref) {
    const auto index = static_cast<std::uint32_t>(std::ranges::find(exit.values, ref) - exit.values.begin());
    if (index == exit.values.size()) exit.values.push_back(ref);
    return index;
  }
};

class Parser {
 public:
  explicit Parser(const Symbols& symbols) : symbols_(symbols) {}

  ParsedTrace parse(std::string_view text) {
    for (std::size_t line = 1; !text.empty(); ++line) {
      const std::size_t length = std::min(text.find('\n'), text.size());
      scanner_.start(text.substr(0, length));
      text.remove_prefix(std::min(length + 1, text.size()));
      if (!scanner_.is_at_end() && !scanner_.sees("#")) statement();
      if (!scanner_.error.empty()) return {{}, "line " + std::to_string(line) + ": " + scanner_.error};
    }
    return {std::move(trace_), {}};
  }

 private:
  void statement() {
    std::string result;
    std::string_view name = scanner_.name();
    if (scanner_.take("=")) {
      result = name;
      if (!is_value_name(result)) return scanner_.fail("a value is called like i1, f2 or r_list, not '" + result + "'");
      if (values_.contains(result)) return scanner_.fail("'" + result + "' is defined twice");
      name = scanner_.name();
    }
    const auto opcode = opcode_named(name);
    if (!opcode || opcode == Opcode::constant || opcode == Opcode::removed)
      return scanner_.fail_unknown("operation", name);
    ResOperation parsed = operation(*opcode);
    if (!result.empty()) parsed.type = static_cast<Type>(vocabulary::type_letters.find(result[0]));
    if (parsed.type == Type::varies) scanner_.fail("the result needs a name, which gives its type");
    if (scanner_.take("depth=")) parsed.depth = scanner_.integer<std::uint8_t>();
    if (!scanner_.is_at_end()) parsed.exit = trace_.add_exit(exit());
    if (!scanner_.is_at_end()) scanner_.fail_expecting("the end of the line");
    const Ref ref = trace_.append(std::move(parsed));
    if (!result.empty()) values_.emplace(result, ref);
  }

  ResOperation operation(Opcode opcode) {
    const OpcodeTraits& traits = traits_of(opcode);
    Word word = 0;
    Type type = Type::varies;
    if (traits.descriptor == Descriptor::helper) {
      const Helper* callee = helper();
      word = word_of(callee);
      if (callee != nullptr) type = callee->result;
    } else if (traits.descriptor == Descriptor::target && !scanner_.sees("(")) {
      word = word_of(scanner_.one_of(symbols_.targets, "label"));
    }
    scanner_.expect("(");
    std::vector<Ref> arguments;
    if (traits.descriptor == Descriptor::none || traits.arguments == "*") {
      scanner_.list(")", [&] { arguments.push_back(value()); });
    } else {
      while (arguments.size() < traits.arguments.size()) {
        arguments.push_back(value());
        scanner_.expect(",");
      }
      word = descriptor(traits.descriptor);
      scanner_.expect(")");
    }
    return {opcode, arguments, word, type};
  }

  const Helper* helper() {
    const std::string_view name = scanner_.name();
    const auto found = std::ranges::find(symbols_.helpers, name, &Helper::name);
    if (found != symbols_.helpers.end()) return *found;
    scanner_.fail_unknown("helper", name);
    return nullptr;
  }

  // Always something that is in the trace, even after an error.
  Ref value() {
    if (is_value_name(scanner_.peek_name())) {
      const Ref ref = scanner_.one_of(values_, "value");
      return scanner_.error.empty() ? ref : trace_.constant(Type::integer, 0);
    }
    if (scanner_.take("@")) return reference(object());
    if (scanner_.take("int(")) return reference(boxed(Type::integer));
    if (scanner_.take("float(")) return reference(boxed(Type::floating));
    for (const auto& [name, singleton] : vocabulary::singletons)
      if (scanner_.take_word(name)) return reference(singleton);
    const std::string_view word = scanner_.signed_word();
    if (const auto number = integer_in(word)) return trace_.constant(Type::integer, word_of(*number));
    return trace_.constant(Type::floating, word_of(floating(word)));
  }

  Ref reference(Value constant) { return trace_.constant(Type::reference, constant.bits()); }

  double floating(std::string_view word) {
    const auto number = word.find_first_of(".en") != std::string_view::npos ? number_in<double>(word) : std::nullopt;
    if (!number) scanner_.fail_unknown("value", word);
    return number.value_or(0);
  }

  Value boxed(Type type) {
    Value constant;
    if (type == Type::floating) {
      constant = Value::floating(floating(scanner_.signed_word()));
    } else {
      const auto number = scanner_.integer<std::int64_t>();
      if (!Value::fits_small_int(number)) scanner_.fail("a boxed integer constant has at most 48 bits");
      constant = Value::small_int(number);
    }
    scanner_.expect(")");
    return constant;
  }

  Value object() {
    if (scanner_.sees("0x")) return Value::from_bits(word_of(scanner_.integer<std::int64_t>()));
    return scanner_.one_of(symbols_.objects, "object");
  }

  Word descriptor(Descriptor form) {
    switch (form) {
      case Descriptor::place: return word_of(place());
      case Descriptor::allocation: return word_of(allocation());
      case Descriptor::kinds: return kinds();
      case Descriptor::shape: {
        const bool is_stable = scanner_.take_word("stable");
        return word_of(KnownShape{shape(), is_stable});
      }
      default: return word_of(scanner_.integer<std::int64_t>());
    }
  }

  Place place() {
    const auto region = static_cast<Region>(scanner_.one_of(vocabulary::regions, "region"));
    Place result{scanner_.integer<std::int32_t>(), region};
    if (scanner_.take("#")) result.name = scanner_.integer<std::uint8_t>();
    if (scanner_.take(":u8")) result.size = 1;
    if (scanner_.take(":u16")) result.size = 2;
    if (scanner_.take(":u32")) result.size = 4;
    if (scanner_.take(":length")) result.is_length = 1;
    return result;
  }

  ShapeId shape() {
    const std::string_view name = scanner_.peek_name();
    if (!symbols_.shapes.contains(std::string(name))) {
      std::optional<std::size_t> id = position_in(vocabulary::layouts, name);
      if (!id && name.starts_with("shape")) id = number_in<std::uint32_t>(name.substr(5));
      if (id && scanner_.take(name)) return static_cast<ShapeId>(*id);
    }
    return scanner_.one_of(symbols_.shapes, "shape");
  }

  Allocation allocation() {
    Allocation result{shape(), {}, 0, 0};
    scanner_.expect(",");
    result.layout = static_cast<Layout>(scanner_.one_of(vocabulary::layouts, "layout"));
    scanner_.expect(",");
    result.size = scanner_.integer<std::uint16_t>();
    if (scanner_.take(",")) {
      scanner_.expect("flags=");
      result.flags = scanner_.integer<std::uint8_t>();
    }
    return result;
  }

  Word kinds() {
    if (scanner_.take_word("anything")) return KindBit::anything;
    if (scanner_.take_word("nothing")) return 0;
    Word bits = 0;
    do bits |= Word{1} << scanner_.one_of(vocabulary::kinds, "kind");
    while (scanner_.take("|"));
    return bits;
  }

  Exit exit() {
    ExitDraft draft;
    if (!scanner_.sees("[") && !scanner_.sees("chain="))
      draft.exit.kind = static_cast<ExitKind>(scanner_.one_of(vocabulary::exit_kinds, "kind of exit"));
    if (scanner_.take("chain=")) draft.exit.chain = scanner_.integer<std::uint8_t>();
    scanner_.expect("[");
    scanner_.list("]", [&] { draft.state.slots.push_back(node(draft)); });
    if (scanner_.take_word("storing")) {
      do delayed_store(draft);
      while (scanner_.take(","));
    }
    if (scanner_.take_word("where")) {
      do define_object(draft);
      while (scanner_.take(","));
    }
    if (!draft.undefined_objects.empty()) scanner_.fail_unknown("virtual", draft.undefined_objects.begin()->first);
    for (const Ref ref : draft.exit.values) draft.state.variables.push_back({trace_[ref].type, {}});
    if (scanner_.take_word("hoisted")) hoisted(draft);
    if (draft.needs_state) {
      draft.exit.state = std::make_shared<VirtualState>(std::move(draft.state));
    } else {
      draft.exit.values = std::move(draft.plain_slots);
    }
    return std::move(draft.exit);
  }

  NodeIndex node(ExitDraft& draft) {
    const auto opcode = opcode_named(scanner_.peek_name());
    if (opcode == Opcode::call) return deferred_call(draft);
    if (!opcode || (opcode != Opcode::interior && !is_box(*opcode))) return leaf(draft);
    draft.needs_state = true;
    scanner_.name();
    scanner_.expect("(");
    Node derived{Node::Form::box, Type::reference, leaf(draft), 0, static_cast<Word>(*opcode)};
    if (opcode == Opcode::interior) {
      scanner_.expect(",");
      derived.form = Node::Form::interior;
      derived.word = descriptor(Descriptor::number);
    }
    scanner_.expect(")");
    return draft.add(derived);
  }

  NodeIndex deferred_call(ExitDraft& draft) {
    constexpr int deepest = 64;
    draft.needs_state = true;
    scanner_.name();
    const Helper* callee = helper();
    std::vector<VirtualState::Member> arguments;
    scanner_.expect("(");
    if (++draft.call_depth <= deepest) scanner_.list(")", [&] { arguments.push_back({{}, node(draft)}); });
    --draft.call_depth;
    const auto first = static_cast<std::uint32_t>(draft.state.fields.size());
    draft.state.fields.insert(draft.state.fields.end(), arguments.begin(), arguments.end());
    return draft.add(
        {Node::Form::call, Type::reference, first, static_cast<std::uint32_t>(arguments.size()), word_of(callee)});
  }

  NodeIndex leaf(ExitDraft& draft) {
    if (is_virtual_name(scanner_.peek_name())) {
      draft.needs_state = true;
      const auto [entry, is_new] = draft.objects.try_emplace(std::string(scanner_.name()));
      if (is_new) {
        entry->second = draft.add({Node::Form::object, Type::reference});
        draft.undefined_objects.insert(*entry);
      }
      return entry->second;
    }
    const Ref ref = value();
    draft.plain_slots.push_back(ref);
    if (trace_.is_constant(ref)) return draft.add({Node::Form::constant, trace_[ref].type, 0, 0, trace_[ref].word});
    return draft.add({Node::Form::variable, trace_[ref].type, draft.value_index(ref)});
  }

  void delayed_store(ExitDraft& draft) {
    draft.needs_state = true;
    const NodeIndex base = node(draft);
    const Place field = place();
    scanner_.expect(":");
    draft.state.delayed_stores.push_back({base, {field, node(draft)}});
  }

  void define_object(ExitDraft& draft) {
    const std::string name(scanner_.peek_name());
    const NodeIndex index = scanner_.one_of(draft.undefined_objects, "virtual");
    if (draft.undefined_objects.erase(name) == 0) return;
    scanner_.expect("=");
    scanner_.expect("allocate(");
    Node object{Node::Form::object, Type::reference, static_cast<std::uint32_t>(draft.state.fields.size())};
    object.word = word_of(allocation());
    scanner_.expect(")");
    scanner_.expect("{");
    scanner_.list("}", [&] {
      const Place field = place();
      scanner_.expect(":");
      draft.state.fields.push_back({field, node(draft)});
      ++object.field_count;
    });
    draft.state.nodes[index] = object;
  }

  void hoisted(ExitDraft& draft) {
    draft.needs_state = true;
    draft.exit.loop = scanner_.one_of(symbols_.targets, "label");
    scanner_.expect("(");
    scanner_.list(")", [&] {
      draft.exit.hoisted.push_back(scanner_.take_word("_") ? -1
                                                           : static_cast<std::int32_t>(draft.value_index(value())));
    });
  }

  const Symbols& symbols_;
  Scanner scanner_;
  Trace trace_;
  Symbols::Table<Ref> values_;
};

template <class T>
std::string name_of(const Symbols::Table<T>& table, T wanted, std::string otherwise) {
  for (const auto& [name, entry] : table)
    if (entry == wanted) return name;
  return otherwise;
}

}  // namespace

std::string Symbols::object(Value constant) const { return name_of(objects, constant, Spelling::object(constant)); }
std::string Symbols::shape(ShapeId id) const { return name_of(shapes, id, Spelling::shape(id)); }
std::string Symbols::target(const TargetToken* token) const { return name_of(targets, token, Spelling::target(token)); }

ParsedTrace parse_trace(std::string_view text, const Symbols& symbols) { return Parser(symbols).parse(text); }

}  // namespace viper::jit

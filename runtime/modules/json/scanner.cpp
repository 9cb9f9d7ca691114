// Reading JSON text into values.
#include "runtime/modules/json/native.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/module.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/str_storage.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/text/byte_search.h"
#include "runtime/text/text.h"
#include "runtime/text/unicode.h"

namespace viper::json {
namespace {

// The attributes of a JSONDecoder. A hook is empty where the built-in behaviour applies.
struct Options {
  bool is_strict = true;
  Value object_hook;
  Value object_pairs_hook;
  Value parse_float;
  Value parse_int;
  Value parse_constant;
};

Result<Options> options_of(Vm& vm, Value decoder) {
  const auto hook = [&](std::string_view name, Value built_in) -> Result<Value> {
    const Value value = TRY(get_attribute(vm, decoder, name));
    return value == built_in ? Value() : value;
  };
  return Options{
      .is_strict = TRY(truth_of(vm, TRY(get_attribute(vm, decoder, "strict")))),
      .object_hook = TRY(hook("object_hook", Value::none())),
      .object_pairs_hook = TRY(hook("object_pairs_hook", Value::none())),
      .parse_float = TRY(hook("parse_float", core_class(vm, Layout::floating))),
      .parse_int = TRY(hook("parse_int", core_class(vm, Layout::integer))),
      .parse_constant = TRY(get_attribute(vm, decoder, "parse_constant")),
  };
}

class Scanner {
 public:
  Scanner(Vm& vm, Str* text, std::int64_t position, const Options& options)
      : vm_(vm), text_(text), characters_(text), position_(position), options_(options) {}

  Value with_end(Value value) const { return new_tuple(vm_, {value, Value::small_int(position_)}); }

  Value read_value() {
    switch (peek()) {
      case '"': ++position_; return read_string();
      case '{':
      case '[': return read_container();
      case 'n': return take("null") ? Value::none() : fail("Expecting value");
      case 't': return take("true") ? Value::boolean(true) : fail("Expecting value");
      case 'f': return take("false") ? Value::boolean(false) : fail("Expecting value");
      default: break;
    }
    if (unicode::is_ascii_digit(peek(peek() == '-' ? 1 : 0))) return read_number();
    for (const std::string_view name : {"NaN", "Infinity", "-Infinity"})
      if (take(name)) return call(vm_, options_.parse_constant, {new_latin1_str(vm_, name)});
    return fail("Expecting value");
  }

  // From just after the opening quote.
  Value read_string() {
    const std::int64_t start = position_;
    skip_plain_characters();
    if (peek() == '"') return substring(vm_, text_, start, position_++);
    StrBuilder builder(vm_);
    for (std::int64_t run = start;; run = position_, skip_plain_characters()) {
      builder.append(text_, run, position_);
      if (take('"')) return builder.finish();
      if (position_ + (peek() == '\\' ? 1 : 0) >= text_->length)
        return fail("Unterminated string starting at", start - 1);
      if (peek() != '\\') return fail("Invalid control character at");
      builder.append(TRY(read_escape()));
    }
  }

 private:
  char32_t peek(std::int64_t ahead = 0) const {
    return position_ + ahead < characters_.length ? characters_.at(position_ + ahead) : 0;
  }
  bool take(char32_t wanted) {
    if (peek() != wanted) return false;
    ++position_;
    return true;
  }
  bool take(std::string_view word) {
    for (std::size_t index = 0; index < word.size(); ++index)
      if (peek(static_cast<std::int64_t>(index)) != static_cast<char32_t>(word[index])) return false;
    position_ += std::ssize(word);
    return true;
  }
  void skip_spaces() {
    for (char32_t next = peek(); next == ' ' || next == '\n' || next == '\t' || next == '\r'; next = peek())
      ++position_;
  }
  void skip_digits() {
    while (unicode::is_ascii_digit(peek())) ++position_;
  }
  void skip_plain_characters() {
    const std::uint8_t lowest = options_.is_strict ? ' ' : 0;
    const auto is_special = [=](auto next) { return (next == '"') | (next == '\\') | (next < lowest); };
    if (characters_.is_wide || position_ > characters_.length) {
      while (position_ < characters_.length && !is_special(characters_.at(position_))) ++position_;
    } else {
      position_ = find_byte(characters_.address(position_), characters_.address(characters_.length), is_special) -
                  characters_.data;
    }
  }

  Failure fail(const char* problem) const { return fail(problem, position_); }
  Failure fail(const char* problem, std::int64_t position) const {
    const Value type = TRY(import_attribute(vm_, "json.decoder", "JSONDecodeError"));
    const Value error = TRY(call(vm_, type, {new_str(vm_, problem), text_, Value::small_int(position)}));
    return raise_exception(vm_, TRY(exception_to_raise(vm_, error, {})));
  }

  // From the `u`. The closing quote, at least, must follow.
  Result<char32_t> read_code_unit() {
    char32_t unit = 0;
    for (int ahead = 1; ahead <= 4; ++ahead) {
      const int digit = unicode::hex_digit_value(peek(ahead));
      if (digit < 0 || position_ + 5 >= text_->length) return fail("Invalid \\uXXXX escape");
      unit = unit * 16 + static_cast<char32_t>(digit);
    }
    position_ += 5;
    return unit;
  }

  Result<char32_t> read_escape() {
    if (const std::size_t found = std::u32string_view(U"\"\\/bfnrt").find(peek(1));
        found != std::u32string_view::npos) {
      position_ += 2;
      return U"\"\\/\b\f\n\r\t"[found];
    }
    if (peek(1) != 'u') return fail("Invalid \\escape");
    ++position_;
    const char32_t first = TRY(read_code_unit());
    if (!unicode::is_surrogate_pair(first, 0xDC00) || peek() != '\\' || peek(1) != 'u') return first;
    const std::int64_t after_first = position_++;
    const char32_t second = TRY(read_code_unit());
    if (unicode::is_surrogate_pair(first, second)) return unicode::join_surrogates(first, second);
    position_ = after_first;
    return first;
  }

  Value read_number() {
    constexpr std::int64_t digits_of_small_int = 14;
    const std::int64_t start = position_;
    const bool is_negative = take('-');
    if (!take('0')) skip_digits();
    const std::int64_t end_of_integer = position_;
    if (peek() == '.' && unicode::is_ascii_digit(peek(1))) {
      ++position_;
      skip_digits();
    }
    if (const int ahead = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
        (peek() == 'e' || peek() == 'E') && unicode::is_ascii_digit(peek(ahead))) {
      position_ += ahead;
      skip_digits();
    }
    if (position_ == end_of_integer && !options_.parse_int && position_ - start <= digits_of_small_int) {
      std::int64_t number = 0;
      for (std::int64_t index = is_negative ? start + 1 : start; index < position_; ++index)
        number = number * 10 + (text_->at(index) - '0');
      return Value::small_int(is_negative ? -number : number);
    }
    if (double number = 0; position_ != end_of_integer && !options_.parse_float && !characters_.is_wide &&
                           parse_float({characters_.address(start), characters_.address(position_)}, number))
      return Value::floating(number);
    Str* numeral = substring(vm_, text_, start, position_);
    if (position_ == end_of_integer)
      return call(vm_, options_.parse_int ? options_.parse_int : core_class(vm_, Layout::integer), {numeral});
    if (options_.parse_float) return call(vm_, options_.parse_float, {numeral});
    double number = 0;
    parse_float(numeral->latin1(), number);
    return Value::floating(number);
  }

  // Calls `read_element` for each element between the bracket at the position and `closer`.
  template <class ReadElement>
  bool read_elements(char32_t closer, ReadElement read_element) {
    ++position_;
    skip_spaces();
    if (take(closer)) return true;
    while (true) {
      MUST(read_element() && poll(vm_));
      skip_spaces();
      if (take(closer)) return true;
      if (!take(',')) return fail("Expecting ',' delimiter");
      skip_spaces();
    }
  }

  Value read_container() {
    const bool is_array = peek() == '[';
    MUST(check_nesting(
        vm_, levels_++,
        is_array ? "decoding a JSON array from a unicode string" : "decoding a JSON object from a unicode string"));
    const Value container = is_array ? read_array() : read_object();
    --levels_;
    return container;
  }

  Value read_array() {
    List* list = new_list(vm_);
    MUST(read_elements(']', [&]() -> bool {
      MUST(append_checked(vm_, list, TRY(read_value())));
      return true;
    }));
    return list;
  }

  Str* recent_key(std::string_view latin1) {
    if (latin1.empty()) return vm_.empty_str;
    Str*& key = recent_keys_[(latin1.size() * 5 + latin1.front() * 3 + latin1.back()) % recent_keys_.size()];
    if (key == nullptr || key->latin1() != latin1)
      key = is_ascii(latin1) ? intern(vm_, latin1) : intern(vm_, new_latin1_str(vm_, latin1));
    return key;
  }

  // Keys repeat, within a document and across documents: interned, they share memory and compare by address.
  Str* read_key() {
    if (!take('"')) return fail("Expecting property name enclosed in double quotes");
    const std::int64_t start = position_;
    skip_plain_characters();
    Str* key = nullptr;
    if (!characters_.is_wide && take('"')) {
      key = recent_key({characters_.address(start), characters_.address(position_ - 1)});
    } else {
      position_ = start;
      key = intern(vm_, TRY(read_string()).as<Str>());
    }
    skip_spaces();
    if (!take(':')) return fail("Expecting ':' delimiter");
    skip_spaces();
    return key;
  }

  Value read_object() {
    List* pairs = options_.object_pairs_hook ? new_list(vm_) : nullptr;
    Dict* dict = pairs == nullptr ? new_dict(vm_) : nullptr;
    MUST(read_elements('}', [&]() -> bool {
      Str* key = TRY(read_key());
      const Value value = TRY(read_value());
      if (pairs == nullptr) return dict_set(vm_, dict, key, value);
      MUST(append_checked(vm_, pairs, new_tuple(vm_, {key, value})));
      return true;
    }));
    if (pairs != nullptr) return call(vm_, options_.object_pairs_hook, {pairs});
    return options_.object_hook ? call(vm_, options_.object_hook, {dict}) : dict;
  }

  Vm& vm_;
  Str* text_;
  const Text characters_;
  std::int64_t position_;
  const Options& options_;
  std::int64_t levels_ = 0;
  std::array<Str*, 32> recent_keys_{};
};

Result<std::int64_t> checked_start(Vm& vm, Arguments arguments) {
  if (!arguments[0].is<Str>())
    return raise(vm, Error::TypeError, "first argument must be a string, not {}", type_name(vm, arguments[0]));
  const std::int64_t start = TRY(to_int64(vm, arguments[1]));
  if (start < 0) return raise(vm, Error::ValueError, "idx cannot be negative");
  return std::min(start, Value::max_small_int);
}

}  // namespace

Value scan(Vm& vm, Arguments arguments) {
  const Options options = TRY(options_of(vm, arguments[2]));
  Scanner scanner(vm, arguments[0].as<Str>(), TRY(checked_start(vm, arguments)), options);
  return scanner.with_end(TRY(scanner.read_value()));
}

Value scan_string(Vm& vm, Arguments arguments) {
  Options options;
  options.is_strict = !arguments[2] || TRY(truth_of(vm, arguments[2]));
  Scanner scanner(vm, arguments[0].as<Str>(), TRY(checked_start(vm, arguments)), options);
  return scanner.with_end(TRY(scanner.read_string()));
}

}  // namespace viper::json

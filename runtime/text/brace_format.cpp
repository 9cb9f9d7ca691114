// `str.format`: finding the replacement fields of a pattern and filling them in.
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"
#include "runtime/text/formatting.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

// A stretch of a pattern, which shrinks from the front as it is read.
struct Stretch {
  Str* text = nullptr;
  std::int64_t start = 0;
  std::int64_t end = 0;

  bool is_empty() const { return start == end; }
  char32_t front() const { return text->at(start); }
  char32_t take() { return text->at(start++); }
  Stretch take_until(char32_t stop, char32_t other_stop) {
    const std::int64_t from = start;
    while (!is_empty() && front() != stop && front() != other_stop) ++start;
    return {text, from, start};
  }
  Str* to_str(Vm& vm) const { return is_empty() ? vm.empty_str : substring(vm, text, start, end); }
};

// Literal text, and the field that follows it, if any.
struct Piece {
  Stretch literal;
  Stretch name;
  Stretch specification;
  char32_t conversion = 0;
  bool has_field = false;
  bool has_nested_fields = false;
};

Failure malformed(Vm& vm, const char* problem) { return raise(vm, Error::ValueError, "{}", problem); }

// Reads from just past a field's opening brace to just past its closing one.
bool read_field(Vm& vm, Stretch& rest, Piece& piece) {
  piece.name = rest;
  char32_t stop = 0;
  while (stop != '}' && stop != ':' && stop != '!') {
    if (rest.is_empty()) return malformed(vm, "expected '}' before end of string");
    stop = rest.take();
    if (stop == '{') return malformed(vm, "unexpected '{' in field name");
    if (stop == '[') rest.take_until(']', ']');
  }
  piece.name.end = rest.start - 1;
  if (stop == '!') {
    if (rest.is_empty()) return malformed(vm, "end of string while looking for conversion specifier");
    piece.conversion = rest.take();
    stop = rest.is_empty() ? ':' : rest.take();
    if (stop != '}' && stop != ':') return malformed(vm, "expected ':' after conversion specifier");
  }
  if (stop == '}') return true;
  piece.specification = rest;
  for (std::int64_t depth = 1; depth > 0;) {
    if (rest.is_empty()) return malformed(vm, "unmatched '{' in format spec");
    const char32_t character = rest.take();
    piece.has_nested_fields |= character == '{';
    depth += character == '{' ? 1 : character == '}' ? -1 : 0;
  }
  piece.specification.end = rest.start - 1;
  return true;
}

Result<Piece> read_piece(Vm& vm, Stretch& rest) {
  Piece piece;
  piece.literal = rest.take_until('{', '}');
  if (rest.is_empty()) return piece;
  const char32_t brace = rest.take();
  if (!rest.is_empty() && rest.front() == brace) {
    piece.literal.end = rest.start++;
    return piece;
  }
  if (brace == '}') return malformed(vm, "Single '}' encountered in format string");
  if (rest.is_empty()) return malformed(vm, "Single '{' encountered in format string");
  piece.has_field = true;
  MUST(read_field(vm, rest, piece));
  return piece;
}

// An int if it is all digits, else a str.
Value to_key(Vm& vm, Stretch name) {
  std::int64_t number = 0;
  for (Stretch digits = name; !digits.is_empty();) {
    const char32_t digit = digits.take();
    if (!unicode::is_decimal(digit)) return name.to_str(vm);
    if (__builtin_mul_overflow(number, 10, &number) ||
        __builtin_add_overflow(number, unicode::decimal_value(digit), &number))
      return malformed(vm, "Too many decimal digits in format string");
  }
  return name.is_empty() ? vm.empty_str : new_int(vm, number);
}

// `.name` or `[key]`
struct Accessor {
  bool is_attribute;
  Value key;
};
Result<Accessor> read_accessor(Vm& vm, Stretch& rest) {
  const char32_t opener = rest.take();
  if (opener != '.' && opener != '[') return malformed(vm, "Only '.' or '[' may follow ']' in format field specifier");
  const Stretch name = opener == '.' ? rest.take_until('.', '[') : rest.take_until(']', ']');
  if (opener == '[') {
    if (rest.is_empty()) return malformed(vm, "Missing ']' in format string");
    rest.take();
  }
  if (name.is_empty()) return malformed(vm, "Empty attribute in format string");
  return opener == '.' ? Accessor{true, intern(vm, name.to_str(vm))} : Accessor{false, TRY(to_key(vm, name))};
}

class BraceFormatter {
 public:
  BraceFormatter(Vm& vm, Arguments arguments, Value mapping) : vm_(vm), arguments_(arguments), mapping_(mapping) {}

  Str* expand(Stretch rest, int nesting) {
    if (nesting > 1) return malformed(vm_, "Max string recursion exceeded");
    StrBuilder builder(vm_);
    while (!rest.is_empty()) {
      const Piece piece = TRY(read_piece(vm_, rest));
      builder.append(rest.text, piece.literal.start, piece.literal.end);
      if (!piece.has_field) continue;
      const Value value = TRY(convert(TRY(look_up(piece.name)), piece.conversion));
      Str* specification =
          piece.has_nested_fields ? TRY(expand(piece.specification, nesting + 1)) : piece.specification.to_str(vm_);
      builder.append(TRY(format_value(vm_, value, specification)));
    }
    return builder.finish();
  }

 private:
  Value look_up(Stretch name) {
    const Stretch first = name.take_until('.', '[');
    const Value key = TRY(to_key(vm_, first));
    Value value =
        TRY(first.is_empty() || !key.is<Str>() ? positional(first.is_empty() ? Value() : key) : named(key.as<Str>()));
    while (!name.is_empty()) {
      const Accessor accessor = TRY(read_accessor(vm_, name));
      value = TRY(accessor.is_attribute ? get_attribute(vm_, value, accessor.key.as<Str>())
                                        : get_item(vm_, value, accessor.key));
    }
    return value;
  }

  // An empty `number` stands for the next argument.
  Value positional(Value number) {
    if (number && next_automatic_ > 0)
      return malformed(vm_, "cannot switch from automatic field numbering to manual field specification");
    if (!number && is_numbered_manually_)
      return malformed(vm_, "cannot switch from manual field specification to automatic field numbering");
    is_numbered_manually_ = static_cast<bool>(number);
    const std::int64_t index = number ? TRY(to_int64(vm_, number)) : next_automatic_++;
    if (mapping_) return malformed(vm_, "Format string contains positional fields");
    if (const Value value = arguments_[static_cast<std::size_t>(index)]) return value;
    return raise(vm_, Error::IndexError, "Replacement index {} out of range for positional args tuple", index);
  }

  Value named(Str* name) {
    if (mapping_) return get_item(vm_, mapping_, name);
    const Value* values = arguments_.values + arguments_.count;
    for (std::int64_t index = 0; arguments_.keywords != nullptr && index < arguments_.keywords->length; ++index)
      if (str_equal(arguments_.keywords->at(index).as<Str>(), name)) return values[index];
    return raise_key_error(vm_, name);
  }

  Value convert(Value value, char32_t conversion) {
    switch (conversion) {
      case 0: return value;
      case 'r': return repr_of(vm_, value);
      case 's': return str_of(vm_, value);
      case 'a': return ascii_of(vm_, value);
      default: return raise(vm_, Error::ValueError, "Unknown conversion specifier {}", character_str(vm_, conversion));
    }
  }

  Vm& vm_;
  Arguments arguments_;
  Value mapping_;
  std::int64_t next_automatic_ = 0;
  bool is_numbered_manually_ = false;
};

}  // namespace

Str* format_with_braces(Vm& vm, Str* pattern, Arguments arguments, Value mapping) {
  return BraceFormatter(vm, arguments, mapping).expand({pattern, 0, pattern->length}, 0);
}

Value parse_brace_pattern(Vm& vm, Str* pattern) {
  List* pieces = new_list(vm);
  for (Stretch rest{pattern, 0, pattern->length}; !rest.is_empty();) {
    const Piece piece = TRY(read_piece(vm, rest));
    const Value name = piece.has_field ? piece.name.to_str(vm) : Value::none();
    const Value specification = piece.has_field ? piece.specification.to_str(vm) : Value::none();
    const Value conversion = piece.conversion != 0 ? character_str(vm, piece.conversion) : Value::none();
    append(vm, pieces, new_tuple(vm, {piece.literal.to_str(vm), name, specification, conversion}));
    MUST(poll(vm));
  }
  return pieces;
}

Value split_field_name(Vm& vm, Str* field_name) {
  Stretch rest{field_name, 0, field_name->length};
  const Value first = TRY(to_key(vm, rest.take_until('.', '[')));
  List* accessors = new_list(vm);
  while (!rest.is_empty()) {
    const Accessor accessor = TRY(read_accessor(vm, rest));
    append(vm, accessors, new_tuple(vm, {Value::boolean(accessor.is_attribute), accessor.key}));
    MUST(poll(vm));
  }
  return new_tuple(vm, {first, accessors});
}

}  // namespace viper

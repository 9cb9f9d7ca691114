// The `str` class and its iterator. The methods that it shares with bytes are in runtime/text/.
#include <utility>

#include "runtime/gc/tracer.h"
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/forward_iterator.h"
#include "runtime/objects/int.h"
#include "runtime/objects/iterators.h"
#include "runtime/objects/list.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/text.h"
#include "runtime/text/codecs.h"
#include "runtime/text/format_spec.h"
#include "runtime/text/formatting.h"
#include "runtime/text/quoting.h"
#include "runtime/text/text_methods.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

void trace_str(Object* self, Tracer& tracer) {
  if ((self->spare & StrState::in_buffer) != 0) tracer.visit_buffer(shared_text_of(static_cast<Str*>(self)));
  if ((self->spare & StrState::window) != 0) tracer.visit(static_cast<StrWindow*>(self)->whole);
}

Str* convert_to_str(Vm& vm, Arguments arguments) {
  if (arguments.count == 1 && arguments.keywords == nullptr) return str_of(vm, arguments[0]);
  std::array<Value, 3> bound;
  MUST(bind_native(vm, "str(object=, encoding=, errors=)", arguments, bound));
  const auto [object, encoding, errors] = bound;
  const CodecChoice codec = TRY(choose_codec(vm, "str", encoding, errors));
  if (!object) return vm.empty_str;
  if (!encoding && !errors) return str_of(vm, object);
  if (object.is<Str>()) return raise(vm, Error::TypeError, "decoding str is not supported");
  if (!is_bytes_like(vm, object))
    return raise(vm, Error::TypeError, "decoding to str: need a bytes-like object, {} found", type_name(vm, object));
  return decode(vm, TRY(bytes_of(vm, object)), codec.encoding, codec.errors);
}

Value construct_str(Vm& vm, Class* type, Arguments arguments) {
  Str* text = TRY(convert_to_str(vm, arguments));
  if (type == core_class(vm, Layout::str)) return text;
  MUST(check_text_size(vm, text->length, text->is_wide()));
  return new_str_instance(vm, type, text);
}

Str* str_repr(Vm& vm, Value self) { return quoted_text(vm, self.as<Str>(), Text()); }

Str* format_str(Vm& vm, Value self, Str* specification) {
  if (specification->length == 0) return str_of(vm, self);
  const FormatSpec spec = TRY(parse_format_spec(vm, specification, self, 's', '<'));
  if (spec.type != 's') return raise_unknown_format_code(vm, spec.type, self);
  const char* misfit = spec.sign == ' '        ? "Space"
                       : spec.sign != 0        ? "Sign"
                       : spec.no_negative_zero ? "Negative zero coercion (z)"
                       : spec.alternate        ? "Alternate form (#)"
                       : spec.align == '='     ? "'=' alignment"
                                               : nullptr;
  if (misfit != nullptr) return raise(vm, Error::ValueError, "{} not allowed in string format specifier", misfit);
  Str* text = self.as<Str>();
  if (spec.precision >= 0 && spec.precision < text->length) text = substring(vm, text, 0, spec.precision);
  return pad_text(vm, spec, text);
}

Value compare_strs(Vm&, Comparison comparison, Value self, Value other) {
  if (!other.is<Str>()) return Value::not_implemented();
  if (comparison == Comparison::equal || comparison == Comparison::not_equal)
    return Value::boolean(str_equal(self.as<Str>(), other.as<Str>()) == (comparison == Comparison::equal));
  return Value::boolean(apply_comparison(comparison, str_compare(self.as<Str>(), other.as<Str>()), 0));
}

Value str_binary(Vm& vm, BinaryOperator operation, Value left, Value right) {
  if (operation == BinaryOperator::multiply)
    return left.is<Str>() ? repeat_text(vm, left, right) : repeat_text(vm, right, left);
  if (operation == BinaryOperator::modulo && left.is<Str>()) return format_with_percent(vm, left, right);
  if (operation == BinaryOperator::add && left.is<Str>() && right.is<Str>())
    return concatenate(vm, left.as<Str>(), right.as<Str>());
  return Value::not_implemented();
}

Value str_item(Vm& vm, Value self, Value key) {
  if (key.is<Slice>()) return slice_text(vm, self, key);
  if (!key.is_small_int() && !has_index(vm, key))
    return raise(vm, Error::TypeError, "string indices must be integers, not '{}'", type_name(vm, key));
  std::int64_t index = TRY(to_int64(vm, key, Error::IndexError));
  if (!normalise_index(index, self.as<Str>()->length)) return raise(vm, Error::IndexError, "string index out of range");
  return character_str(vm, self.as<Str>()->at(index));
}

Result<bool> str_contains(Vm& vm, Value self, Value item) {
  if (!item.is<Str>())
    return raise(vm, Error::TypeError, "'in <string>' requires string as left operand, not {}", type_name(vm, item));
  return str_find(self.as<Str>(), item.as<Str>(), 0, self.as<Str>()->length) >= 0;
}

Value iterate_str(Vm& vm, Value self) {
  auto* iterator = allocate<SequenceIterator>(vm, 0, Layout::str_iterator);
  iterator->sequence.set(iterator, self.as_object());
  return iterator;
}

Value join(Vm& vm, Arguments arguments) {
  const Str* separator = arguments[0].as<Str>();
  const std::span<const Value> items = TRY(items_to_join(vm, arguments[1]));
  std::int64_t length = -separator->length;
  bool is_wide = separator->is_wide();
  for (const Value& item : items) {
    if (!item.is<Str>()) {
      return raise(vm, Error::TypeError, "sequence item {}: expected str instance, {} found", &item - items.data(),
                   type_name(vm, item));
    }
    length += separator->length + item.as<Str>()->length;
    is_wide |= item.as<Str>()->is_wide();
  }
  if (items.size() <= 1) return items.empty() ? vm.empty_str : exact_str(vm, items[0].as<Str>());
  if (length <= 1) return separator->length == 1 ? exact_str(vm, arguments[0].as<Str>()) : concatenate_all(vm, items);

  MUST(check_text_size(vm, length, is_wide));
  Str* result = allocate_str(vm, length, is_wide);
  char* target = storage_of(result);
  for (const Value& item : items) {
    if (separator->length != 0 && &item != items.data())
      target = copy_characters(target, is_wide, separator->data, separator->is_wide(), separator->length);
    const Str* text = item.as<Str>();
    target = copy_characters(target, is_wide, text->data, text->is_wide(), text->length);
  }
  return result;
}

// What a translation table says of one character: None, an int or a str.
Value look_up_translation(Vm& vm, Value table, char32_t character) {
  const Value code = Value::small_int(character);
  if (table.is_exact<Dict>()) {
    const Value found = TRY(dict_get(vm, table.as<Dict>(), code));
    return found ? found : code;
  }
  const Value found = get_item(vm, table, code);
  return !found && catch_error(vm, Error::LookupError) ? code : found;
}

// Within ASCII, a table is asked only once about each character that it deletes or maps to a code.
using KnownTranslations = std::array<std::uint8_t, 0x80>;
constexpr std::uint8_t unknown = 0xFF;
constexpr std::uint8_t left_out = 0xFE;

// Gives the number of characters that came before the first unknown one.
std::int64_t append_known(StrBuilder& builder, std::string_view ascii, const KnownTranslations& known) {
  std::array<char, 128> chunk;
  std::size_t used = 0;
  std::size_t done = 0;
  for (; done < ascii.size() && known[ascii[done]] != unknown; ++done) {
    const std::uint8_t translation = known[ascii[done]];
    chunk[used] = static_cast<char>(translation);
    used += translation != left_out ? 1 : 0;
    if (used == chunk.size()) builder.append_latin1({chunk.data(), std::exchange(used, 0)});
  }
  if (used != 0) builder.append_latin1({chunk.data(), used});
  return static_cast<std::int64_t>(done);
}

Value translate(Vm& vm, Arguments arguments) {
  const Str* text = arguments[0].as<Str>();
  StrBuilder builder(vm);
  KnownTranslations known;
  known.fill(unknown);
  const bool remembers = is_ascii(arguments[0].as<Str>());
  for (std::int64_t index = 0; index < text->length; ++index) {
    if (remembers) index += append_known(builder, text->latin1().substr(static_cast<std::size_t>(index)), known);
    if (index == text->length) break;
    const char32_t character = text->at(index);
    const Value translation = TRY(look_up_translation(vm, arguments[1], character));
    if (remembers && translation.is_none()) known[character] = left_out;
    if (is_int(translation)) {
      std::int64_t code = 0;
      if (!int_to_int64(translation, code) || code < 0 || code > unicode::last_code_point)
        return raise(vm, Error::ValueError, "character mapping must be in range(0x110000)");
      builder.append(static_cast<char32_t>(code));
      if (remembers && code < 0x80) known[character] = static_cast<std::uint8_t>(code);
    } else if (translation.is<Str>()) {
      builder.append(translation.as<Str>());
    } else if (!translation.is_none()) {
      return raise(vm, Error::TypeError, "character mapping must return integer, None or str");
    }
  }
  return builder.finish();
}

Value translation_from_dict(Vm& vm, Value source) {
  if (!source.is_exact<Dict>())
    return raise(vm, Error::TypeError, "if you give only one argument to maketrans it must be a dict");
  Dict* table = new_dict(vm);
  for (std::int64_t position = 0; const DictEntry* entry = next_entry(source.as<Dict>(), position);) {
    Value key = entry->key;
    if (key.is<Str>()) {
      if (key.as<Str>()->length != 1)
        return raise(vm, Error::ValueError, "string keys in translate table must be of length 1");
      key = Value::small_int(key.as<Str>()->at(0));
    }
    if (!is_int(key)) return raise(vm, Error::TypeError, "keys in translate table must be strings or integers");
    MUST(dict_set(vm, table, key, entry->value));
  }
  return table;
}

Value make_translation(Vm& vm, Arguments arguments) {
  if (!arguments[1]) return translation_from_dict(vm, arguments[0]);
  for (const std::size_t index : {1, 2}) {
    if (!arguments[index] || arguments[index].is<Str>()) continue;
    return raise(vm, Error::TypeError, "maketrans() argument {} must be str, not {}", index + 1,
                 type_name(vm, arguments[index]));
  }
  if (!arguments[0].is<Str>())
    return raise(vm, Error::TypeError, "first maketrans argument must be a string if there is a second argument");
  const Str* from = arguments[0].as<Str>();
  const Str* to = arguments[1].as<Str>();
  const Str* deleted = arguments[2] ? arguments[2].as<Str>() : vm.empty_str;
  if (from->length != to->length)
    return raise(vm, Error::ValueError, "the first two maketrans arguments must have equal length");
  Dict* table = new_dict(vm);
  for (std::int64_t index = 0; index < from->length; ++index)
    MUST(dict_set(vm, table, Value::small_int(from->at(index)), Value::small_int(to->at(index))));
  for (std::int64_t index = 0; index < deleted->length; ++index)
    MUST(dict_set(vm, table, Value::small_int(deleted->at(index)), Value::none()));
  return table;
}

Value encode_method(Vm& vm, Arguments arguments) {
  const CodecChoice codec = TRY(choose_codec(vm, "encode", arguments[1], arguments[2]));
  return encode(vm, arguments[0].as<Str>(), codec.encoding, codec.errors);
}

Value format(Vm& vm, Arguments arguments) {
  return format_with_braces(vm, arguments[0].as<Str>(), arguments.without_first());
}

Value format_map(Vm& vm, Arguments arguments) {
  return format_with_braces(vm, arguments[0].as<Str>(), {}, arguments[1]);
}

Value new_arguments(Vm& vm, Arguments arguments) { return new_tuple(vm, {exact_str(vm, arguments[0].as<Str>())}); }

constexpr FunctionSpec str_methods[] = {
    {"join(iterable, /)", join},
    {"format(*args, **kwargs)", format},
    {"format_map(mapping, /)", format_map},
    {"encode(encoding=, errors=)", encode_method},
    {"translate(table, /)", translate},
    {"maketrans(x, y=, z=, /)", make_translation, MethodKind::static_method},
    {"casefold()", text_methods::casefold},
    {"isdecimal()", text_methods::isdecimal},
    {"isnumeric()", text_methods::isnumeric},
    {"isprintable()", text_methods::isprintable},
    {"isidentifier()", text_methods::isidentifier},
    {"__getnewargs__()", new_arguments},
};

Value next_character(Vm& vm, Value self) {
  auto* iterator = self.as<SequenceIterator>();
  const auto* text = static_cast<Str*>(iterator->sequence.get());
  return iterator->index < text->length ? character_str(vm, text->at(iterator->index++)) : Value::exhausted();
}

}  // namespace

constinit const TypeSpec str_type{
    .name = "str",
    .layout = Layout::str,
    .can_subclass = true,
    .trace = trace_str,
    .construct = construct_str,
    .repr = str_repr,
    .str = [](Vm& vm, Value self) { return exact_str(vm, self.as<Str>()); },
    .format = format_str,
    .hash = [](Vm& vm, Value self) -> Result<std::int64_t> { return str_hash(vm, self.as<Str>()); },
    .compare = compare_strs,
    .binary = str_binary,
    .binary_operators = operator_set(BinaryOperator::add, BinaryOperator::multiply, BinaryOperator::modulo),
    .length = text_length,
    .get_item = str_item,
    .contains = str_contains,
    .iterate = iterate_str,
    .methods = text_methods::all,
    .more_methods = str_methods,
};

constinit const TypeSpec str_iterator_type{
    .name = "str_ascii_iterator",
    .layout = Layout::str_iterator,
    .trace = trace_text_iterator,
    .next = next_character,
    .methods = forward_iterator_methods,
};

}  // namespace viper

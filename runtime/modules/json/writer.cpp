// Writing values as JSON text.
#include <cmath>

#include "runtime/modules/json/native.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/operators.h"
#include "runtime/text/byte_search.h"
#include "runtime/text/unicode.h"

namespace viper::json {
namespace {

void append_code_unit(StrBuilder& builder, char32_t unit) {
  const auto digit = [&](int shift) { return "0123456789abcdef"[unit >> shift & 15]; };
  const char escape[]{'\\', 'u', digit(12), digit(8), digit(4), digit(0)};
  builder.append_latin1({escape, sizeof escape});
}

void append_string(StrBuilder& builder, const Str* text, bool ensure_ascii) {
  const char32_t highest_plain = ensure_ascii ? '~' : unicode::last_code_point;
  builder.append('"');
  std::int64_t written = 0;
  const auto may_need_escape = [](auto byte) { return (byte < ' ') | (byte > '~') | (byte == '"') | (byte == '\\'); };
  const std::string_view narrow = text->is_wide() ? "" : text->latin1();
  for (std::int64_t index = find_byte(narrow.begin(), narrow.end(), may_need_escape) - narrow.begin();
       index < text->length; ++index) {
    const char32_t character = text->at(index);
    if (character >= ' ' && character <= highest_plain && character != '"' && character != '\\') continue;
    builder.append(text, written, index);
    written = index + 1;
    if (const std::size_t found = std::u32string_view(U"\"\\\b\f\n\r\t").find(character);
        found != std::u32string_view::npos) {
      builder.append('\\');
      builder.append(U"\"\\bfnrt"[found]);
    } else if (character <= 0xFFFF) {
      append_code_unit(builder, character);
    } else {
      append_code_unit(builder, unicode::high_surrogate_of(character));
      append_code_unit(builder, unicode::low_surrogate_of(character));
    }
  }
  builder.append(text, written, text->length);
  builder.append('"');
}

// The attributes of a JSONEncoder.
struct Options {
  bool skips_keys;
  bool ensures_ascii;
  bool checks_cycles;
  bool allows_nan;
  bool sorts_keys;
  Str* indent;  // null to write one line
  Str* item_separator;
  Str* key_separator;
  Value encoder;
};

Str* checked_str(Vm& vm, Value value, std::string_view name) {
  if (value.is<Str>()) return value.as<Str>();
  return raise(vm, Error::TypeError, "{} must be str, not {}", name, type_name(vm, value));
}

Result<Options> options_of(Vm& vm, Value encoder, Value indent) {
  const auto flag = [&](std::string_view name) -> Result<bool> {
    return truth_of(vm, TRY(get_attribute(vm, encoder, name)));
  };
  const auto text = [&](std::string_view name) -> Str* {
    return checked_str(vm, TRY(get_attribute(vm, encoder, name)), name);
  };
  return Options{
      .skips_keys = TRY(flag("skipkeys")),
      .ensures_ascii = TRY(flag("ensure_ascii")),
      .checks_cycles = TRY(flag("check_circular")),
      .allows_nan = TRY(flag("allow_nan")),
      .sorts_keys = TRY(flag("sort_keys")),
      .indent = indent.is_none() ? nullptr : TRY(checked_str(vm, indent, "indent")),
      .item_separator = TRY(text("item_separator")),
      .key_separator = TRY(text("key_separator")),
      .encoder = encoder,
  };
}

bool is_literal(Value value) { return value.is_none() || is_int(value) || is_any_float(value); }

class Writer {
 public:
  Writer(Vm& vm, const Options& options) : vm_(vm), options_(options), builder_(vm) {}

  Str* finish() { return builder_.finish(); }

  bool write_value(Value value) {
    if (value.is<Str>()) {
      append_string(builder_, value.as<Str>(), options_.ensures_ascii);
      return true;
    }
    if (is_literal(value)) return write_literal(value);

    const std::int64_t levels = innermost_ == nullptr ? 0 : innermost_->levels + 1;
    MUST(check_nesting(vm_, levels, "encoding a JSON object"));
    for (const Enclosing* outer = innermost_; options_.checks_cycles && outer != nullptr; outer = outer->outer)
      if (outer->value == value) return raise(vm_, Error::ValueError, "Circular reference detected");
    const Enclosing enclosing{value, innermost_, levels};
    innermost_ = &enclosing;
    const bool succeeded = write_compound(value);
    innermost_ = enclosing.outer;
    return succeeded;
  }

 private:
  // The values that are being written, from the inside out.
  struct Enclosing {
    Value value;
    const Enclosing* outer;
    std::int64_t levels;
  };

  bool write_literal(Value value) {
    if (value.is_none() || value.is_bool()) {
      builder_.append_latin1(value.is_none() ? "null" : value.as_bool() ? "true" : "false");
    } else if (is_int(value)) {
      builder_.append_latin1(TRY(int_to_digits(vm_, value, 10)));
    } else if (const double number = float_of(value); std::isfinite(number)) {
      builder_.append_latin1(float_repr(number));
    } else if (options_.allows_nan) {
      builder_.append_latin1(std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
    } else {
      return raise(vm_, Error::ValueError, "Out of range float values are not JSON compliant{}",
                   options_.indent == nullptr ? "" : ": " + float_repr(number));
    }
    return true;
  }

  bool write_compound(Value value) {
    if (value.is<Dict>()) return write_object(value.as<Dict>());
    if (value.is_exact<List>()) return write_array(value.as<List>());
    if (value.is<List>() || value.is<Tuple>()) return write_array(TRY(to_list(vm_, value)));
    return write_value(TRY(call_method(vm_, options_.encoder, "default", {value})));
  }

  void break_line() {
    if (options_.indent == nullptr) return;
    builder_.append('\n');
    for (std::int64_t level = 0; level < depth_; ++level) builder_.append(options_.indent);
  }
  void open(char32_t bracket) {
    builder_.append(bracket);
    ++depth_;
    break_line();
  }
  void separate() {
    builder_.append(options_.item_separator);
    break_line();
  }
  bool close(char32_t bracket) {
    --depth_;
    break_line();
    builder_.append(bracket);
    return true;
  }
  bool write_empty(std::string_view brackets) {
    builder_.append_latin1(brackets);
    return true;
  }

  bool write_array(const List* list) {
    if (list->length == 0) return write_empty("[]");
    open('[');
    for (std::int64_t index = 0; index < list->length; ++index) {
      if (index > 0) separate();
      MUST(write_value(list->at(index)) && poll(vm_));
    }
    return close(']');
  }

  bool write_member(Value key, Value value, bool& is_first) {
    if (!key.is<Str>() && !is_literal(key)) {
      if (options_.skips_keys) return true;
      return raise(vm_, Error::TypeError, "keys must be str, int, float, bool or None, not {}", type_name(vm_, key));
    }
    if (!is_first) separate();
    is_first = false;
    if (!key.is<Str>()) builder_.append('"');
    MUST(write_value(key));
    if (!key.is<Str>()) builder_.append('"');
    builder_.append(options_.key_separator);
    return write_value(value) && poll(vm_);
  }

  List* items_of(Dict* dict) {
    if (!Value(dict).is_exact<Dict>()) return to_list(vm_, TRY(call_method(vm_, dict, "items", {})));
    List* items = new_list(vm_, dict->length);
    for (std::int64_t position = 0; const DictEntry* entry = next_entry(dict, position);)
      append(vm_, items, new_tuple(vm_, {entry->key, entry->value}));
    return items;
  }

  bool write_object(Dict* dict) {
    if (dict->length == 0) return write_empty("{}");
    open('{');
    bool is_first = true;
    if (Value(dict).is_exact<Dict>() && !options_.sorts_keys) {
      for (std::int64_t position = 0; const DictEntry* entry = next_entry(dict, position);)
        MUST(write_member(entry->key, entry->value, is_first));
      return close('}');
    }
    List* items = TRY(items_of(dict));
    if (options_.sorts_keys) MUST(sort_list(vm_, items));
    for (std::int64_t index = 0; index < items->length; ++index) {
      const Value item = items->at(index);
      if (!item.is<Tuple>() || item.as<Tuple>()->length != 2)
        return raise(vm_, Error::ValueError, "items must return 2-tuples");
      MUST(write_member(item.as<Tuple>()->at(0), item.as<Tuple>()->at(1), is_first));
    }
    return close('}');
  }

  Vm& vm_;
  const Options& options_;
  StrBuilder builder_;
  const Enclosing* innermost_ = nullptr;
  std::int64_t depth_ = 0;
};

}  // namespace

Value write(Vm& vm, Arguments arguments) {
  const Options options = TRY(options_of(vm, arguments[1], arguments[2]));
  Writer writer(vm, options);
  MUST(writer.write_value(arguments[0]));
  return writer.finish();
}

Str* quote(Vm& vm, const Str* text, bool ensure_ascii) {
  StrBuilder builder(vm);
  append_string(builder, text, ensure_ascii);
  return builder.finish();
}

}  // namespace viper::json

// Parsing a format specification, and laying text and numbers out as it says.
#include "runtime/text/format_spec.h"

#include <utility>

#include "runtime/text/text.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

[[gnu::always_inline]] inline bool is_one_of(char32_t character, std::string_view choices) {
#pragma GCC unroll 16
  for (const char choice : choices)
    if (character == static_cast<char32_t>(choice)) return true;
  return false;
}

[[gnu::noinline]] std::string describe_code(char32_t code) {
  if (code > ' ' && code < 0x80) return std::string(1, static_cast<char>(code));
  std::string digits;
  do digits.insert(digits.begin(), "0123456789abcdef"[code % 16]);
  while ((code /= 16) != 0);
  return "\\x" + digits;
}

class SpecReader {
 public:
  explicit SpecReader(const Str* text) : text_(const_cast<Str*>(text)), next_(peek(0)) {}

  std::int64_t remaining() const { return text_.length - position_; }
  char32_t peek(std::int64_t ahead) const { return ahead < remaining() ? text_.at(position_ + ahead) : 0; }
  char32_t take() {
    ++position_;
    return std::exchange(next_, peek(0));
  }
  // The next character if it is one of these, else 0.
  char take_any(std::string_view choices) { return is_one_of(next_, choices) ? static_cast<char>(take()) : '\0'; }

  Result<std::int64_t> take_number(Vm& vm, std::int64_t if_absent) {
    if (!is_at_digit()) return if_absent;
    std::int64_t number = 0;
    while (is_at_digit()) {
      const char32_t digit = take();
      const int value = digit <= '9' ? static_cast<int>(digit - '0') : unicode::decimal_value(digit);
      if (__builtin_mul_overflow(number, 10, &number) || __builtin_add_overflow(number, value, &number))
        return raise(vm, Error::ValueError, "Too many decimal digits in format string");
    }
    return number;
  }

 private:
  bool is_at_digit() const { return next_ < 0x80 ? unicode::is_ascii_digit(next_) : unicode::is_decimal(next_); }

  Text text_;
  std::int64_t position_ = 0;
  char32_t next_;
};

std::int64_t margin_before(char align, std::int64_t margin) {
  return align == '>' ? margin : align == '^' ? margin / 2 : 0;
}

}  // namespace

[[gnu::flatten]] Result<FormatSpec> parse_format_spec(Vm& vm, const Str* specification, Value subject,
                                                      char32_t default_type, char default_align) {
  SpecReader reader(specification);
  FormatSpec spec{.align = default_align, .type = default_type};
  const bool has_fill = is_one_of(reader.peek(1), "<>=^");
  if (has_fill) spec.fill = reader.take();
  const char align = reader.take_any("<>=^");
  if (align != 0) spec.align = align;
  spec.sign = reader.take_any("+- ");
  spec.no_negative_zero = reader.take_any("z") != 0;
  spec.alternate = reader.take_any("#") != 0;
  if (!has_fill && reader.take_any("0") != 0) {
    spec.fill = '0';
    if (align == 0 && default_align == '>') spec.align = '=';
  }
  spec.width = TRY(reader.take_number(vm, 0));
  spec.grouping = reader.take_any(",_");
  if (spec.grouping != 0 && reader.take_any(spec.grouping == ',' ? "_" : ",") != 0)
    return raise(vm, Error::ValueError, "Cannot specify both ',' and '_'.");
  if (reader.take_any(".") != 0) {
    spec.precision = TRY(reader.take_number(vm, -1));
    if (spec.precision < 0) return raise(vm, Error::ValueError, "Format specifier missing precision");
  }
  if (reader.remaining() > 1) {
    return raise(vm, Error::ValueError, "Invalid format specifier '{}' for object of type '{}'", specification,
                 type_name(vm, subject));
  }
  if (reader.remaining() == 1) spec.type = reader.take();
  if (spec.grouping != 0 && spec.type != 0 &&
      !is_one_of(spec.type, spec.grouping == ',' ? "deEfFgG%" : "deEfFgG%boxX")) {
    return raise(vm, Error::ValueError, "Cannot specify '{}' with '{}'.", std::string_view(&spec.grouping, 1),
                 describe_code(spec.type));
  }
  return spec;
}

Failure raise_unknown_format_code(Vm& vm, char32_t type, Value subject) {
  return raise(vm, Error::ValueError, "Unknown format code '{}' for object of type '{}'", describe_code(type),
               type_name(vm, subject));
}

Str* pad_number(Vm& vm, const FormatSpec& spec, const NumberParts& number) {
  const char sign = number.is_negative ? '-' : spec.sign == '-' ? '\0' : spec.sign;
  const std::int64_t fixed_length = (sign != 0 ? 1 : 0) + std::ssize(number.prefix) + std::ssize(number.rest);
  const bool is_wide = spec.fill > 0xFF;
  MUST(check_text_size(vm, spec.width, is_wide));

  // Leading zeros are grouped along with the digits, but the number never starts with a separator.
  const std::int64_t group = spec.grouping == 0 || number.digits.empty() ? 0 : is_one_of(spec.type, "boxX") ? 4 : 3;
  std::int64_t digit_count = std::ssize(number.digits);
  if (const std::int64_t room = spec.width - fixed_length; group != 0 && spec.fill == '0' && spec.align == '=')
    digit_count = std::max(digit_count, room - (room - 1) / (group + 1));
  const std::int64_t length = fixed_length + digit_count + (group == 0 ? 0 : (digit_count - 1) / group);

  const std::int64_t margin = std::max<std::int64_t>(spec.width - length, 0);
  const std::int64_t before = margin_before(spec.align, margin);
  const std::int64_t inside = spec.align == '=' ? margin : 0;
  TextWriter writer(vm, Layout::str, length + margin, is_wide);
  writer.append_repeated(spec.fill, before);
  if (sign != 0) writer.append(static_cast<char32_t>(sign));
  writer.append(Text(number.prefix));
  writer.append_repeated(spec.fill, inside);
  const Text digits(number.digits);
  if (group == 0) {
    writer.append(digits);
  } else {
    for (std::int64_t left = digit_count; left > 0; --left) {
      if (left != digit_count && (group == 3 ? left % 3 : left % 4) == 0)
        writer.append(static_cast<char32_t>(spec.grouping));
      writer.append(left > digits.length ? U'0' : digits.at(digits.length - left));
    }
  }
  writer.append(Text(number.rest));
  writer.append_repeated(spec.fill, margin - before - inside);
  return writer.finish().as<Str>();
}

Str* pad_text(Vm& vm, const FormatSpec& spec, Str* text) {
  const std::int64_t margin = spec.width - text->length;
  if (margin <= 0) return exact_str(vm, text);
  const bool is_wide = text->is_wide() || spec.fill > 0xFF;
  MUST(check_text_size(vm, spec.width, is_wide));
  const std::int64_t before = spec.align == '=' ? margin : margin_before(spec.align, margin);
  TextWriter writer(vm, Layout::str, spec.width, is_wide);
  writer.append_repeated(spec.fill, before);
  writer.append(Text(text));
  writer.append_repeated(spec.fill, margin - before);
  return writer.finish().as<Str>();
}

}  // namespace viper

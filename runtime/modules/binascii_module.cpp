// The `binascii` module: Base64, hexadecimal and checksums.
#include "runtime/objects/byte_storage.h"
#include "runtime/objects/class.h"
#include "runtime/objects/int.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str_storage.h"
#include "runtime/protocols/operators.h"
#include "runtime/text/unicode.h"

namespace viper {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

constexpr auto base64_values = [] {
  std::array<std::int8_t, 256> values{};
  values.fill(-1);
  for (std::int8_t value = 0; const char digit : base64_digits) values[static_cast<std::uint8_t>(digit)] = value++;
  return values;
}();

constexpr auto crc32_table = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) table[byte] = table[byte] >> 1 ^ ((table[byte] & 1) != 0 ? 0xEDB8'8320 : 0);
  }
  return table;
}();

Class* error_class(Vm& vm) {
  static constexpr char key = 0;
  if (!vm.state(&key)) {
    Class* type = new_subclass(vm, "binascii.Error", exception_class(vm, Error::ValueError));
    vm.state(&key) = type;
  }
  return vm.state(&key).as<Class>();
}

Failure malformed(Vm& vm, const char* problem, std::initializer_list<MessagePart> parts = {}) {
  return raise_with_argument(vm, error_class(vm), format_message(vm, problem, parts));
}

// Encoded data may also be given as an ASCII string.
Result<std::string_view> encoded_argument(Vm& vm, Value data) {
  if (is_bytes_like(vm, data)) return bytes_of(vm, data);
  if (!data.is<Str>())
    return raise(vm, Error::TypeError, "argument should be bytes, buffer or ASCII string, not '{}'",
                 type_name(vm, data));
  if (is_ascii(data.as<Str>())) return data.as<Str>()->latin1();
  return raise(vm, Error::ValueError, "string argument should contain only ASCII characters");
}

Value encode_base64(Vm& vm, Arguments arguments) {
  const bool ends_line = !arguments[1] || TRY(truth_of(vm, arguments[1]));
  const std::string_view bytes = TRY(bytes_of(vm, arguments[0]));
  const std::int64_t length = (std::ssize(bytes) + 2) / 3 * 4 + (ends_line ? 1 : 0);
  MUST(check_text_size(vm, length));
  Bytes* result = allocate_bytes(vm, length);
  char* target = result->data();
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    std::uint32_t bits = 0;
    for (std::size_t index = 0; index < 3; ++index)
      bits = bits << 8 | (index < group.size() ? static_cast<std::uint8_t>(group[index]) : 0U);
    for (std::size_t index = 0; index < 4; ++index)
      *target++ = index <= group.size() ? base64_digits[bits >> (18 - 6 * index) & 63] : '=';
  }
  if (ends_line) *target = '\n';
  return result;
}

Value decode_base64(Vm& vm, Arguments arguments) {
  const bool is_strict = arguments[1] && TRY(truth_of(vm, arguments[1]));
  const std::string_view text = TRY(encoded_argument(vm, arguments[0]));
  if (is_strict && text.starts_with('=')) return malformed(vm, "Leading padding not allowed");
  std::string bytes;
  std::uint32_t bits = 0;
  std::size_t digits = 0;
  std::size_t pads = 0;  // since the last digit
  for (const char& character : text) {
    if (character == '=') {
      if (++pads + digits % 4 < 4 || digits % 4 < 2) continue;
      if (is_strict && &character != &text.back()) return malformed(vm, "Excess data after padding");
      return new_bytes(vm, bytes);
    }
    const std::int8_t value = base64_values[static_cast<std::uint8_t>(character)];
    if (is_strict && (value < 0 || pads > 0))
      return malformed(vm, value < 0 ? "Only base64 data is allowed" : "Discontinuous padding not allowed");
    if (value < 0) continue;
    pads = 0;
    bits = bits << 6 | static_cast<std::uint32_t>(value);
    if (const std::size_t place = digits++ % 4; place > 0) bytes += static_cast<char>(bits >> (6 - 2 * place));
  }
  if (digits % 4 == 0) return new_bytes(vm, bytes);
  if (digits % 4 > 1) return malformed(vm, "Incorrect padding");
  return malformed(
      vm, "Invalid base64-encoded string: number of data characters ({}) cannot be 1 more than a multiple of 4",
      {digits});
}

Value encode_hex(Vm& vm, Arguments arguments) {
  return new_bytes(vm, TRY(to_hex(vm, TRY(bytes_of(vm, arguments[0])), arguments[1], arguments[2]))->latin1());
}

Value decode_hex(Vm& vm, Arguments arguments) {
  const std::string_view text = TRY(encoded_argument(vm, arguments[0]));
  if (text.size() % 2 != 0) return malformed(vm, "Odd-length string");
  Bytes* result = allocate_bytes(vm, std::ssize(text) / 2);
  for (std::size_t index = 0; index < text.size(); ++index) {
    const int digit = unicode::hex_digit_value(static_cast<std::uint8_t>(text[index]));
    if (digit < 0) return malformed(vm, "Non-hexadecimal digit found");
    result->data()[index / 2] = static_cast<char>(result->data()[index / 2] << 4 | digit);
  }
  return result;
}

// The low bits of an optional starting value of any size.
Result<std::uint32_t> initial_checksum(Vm& vm, Value value, std::int64_t mask) {
  if (!value) return 0U;
  const Value low =
      TRY(int_binary(vm, BinaryOperator::bit_and, TRY(to_index_value(vm, value)), Value::small_int(mask)));
  return static_cast<std::uint32_t>(low.as_small_int());
}

Value crc32(Vm& vm, Arguments arguments) {
  std::uint32_t checksum = ~TRY(initial_checksum(vm, arguments[1], 0xFFFF'FFFF));
  for (const char byte : TRY(bytes_of(vm, arguments[0])))
    checksum = crc32_table[(checksum ^ static_cast<std::uint8_t>(byte)) & 0xFF] ^ checksum >> 8;
  return Value::small_int(~checksum);
}

Value crc_ccitt(Vm& vm, Arguments arguments) {
  std::uint32_t checksum = TRY(initial_checksum(vm, arguments[1], 0xFFFF));
  for (const char byte : TRY(bytes_of(vm, arguments[0]))) {
    checksum ^= std::uint32_t{static_cast<std::uint8_t>(byte)} << 8;
    for (int bit = 0; bit < 8; ++bit) checksum = checksum << 1 ^ ((checksum & 0x8000) != 0 ? 0x1021 : 0);
  }
  return Value::small_int(checksum & 0xFFFF);
}

constexpr FunctionSpec functions[] = {
    {"b2a_base64(data, /, *, newline=)", encode_base64},
    {"a2b_base64(data, /, *, strict_mode=)", decode_base64},
    {"b2a_hex(data, sep=, bytes_per_sep=)", encode_hex},
    {"hexlify(data, sep=, bytes_per_sep=)", encode_hex},
    {"a2b_hex(hexstr, /)", decode_hex},
    {"unhexlify(hexstr, /)", decode_hex},
    {"crc32(data, crc=, /)", crc32},
    {"crc_hqx(data, crc, /)", crc_ccitt},
};

bool initialize(Vm& vm, Module* module) {
  define(vm, module, "Error", error_class(vm));
  define(vm, module, "Incomplete", new_subclass(vm, "binascii.Incomplete", exception_class(vm, Error::Exception)));
  return true;
}

}  // namespace

extern const ModuleSpec binascii_module{.name = "binascii", .functions = functions, .initialize = initialize};

}  // namespace viper

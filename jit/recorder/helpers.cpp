#include "jit/recorder/helpers.h"

#include <cmath>

#include "interp/frameless_call.h"
#include "interp/helpers.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/dict_table.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/float.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/int.h"
#include "runtime/objects/keys.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/set_table.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"

namespace viper::jit::helper {
namespace {

using enum Helper::Purity;
using enum Helper::Convention;

// Compiled code reads whole registers, so a truth value is given as a Word.
Word are_identical(Value left, Value right) { return viper::is_identical(left, right) ? 1 : 0; }
Word are_equal(const Str* left, const Str* right) {
  return left == right || (left->length == right->length && str_equal(left, right)) ? 1 : 0;
}
std::int64_t order_of(const Str* left, const Str* right) { return str_compare(left, right); }
Word includes(const Str* text, const Str* needle) { return str_find(text, needle, 0, text->length) >= 0 ? 1 : 0; }

std::int64_t next_live_entry(const Dict* dict, std::int64_t position) {
  return next_entry(dict, position) != nullptr ? position - 1 : position;
}
double quick_modulo(double dividend, double divisor) {
  return dividend > 0 && dividend < divisor ? dividend : viper::float_modulo(dividend, divisor);
}
Word product_modulo(Word factor, Word multiplier, Word addend, Word modulus) {
  return modulus != 0 ? static_cast<Word>((static_cast<unsigned __int128>(factor) * multiplier + addend) % modulus) : 0;
}
Word unsigned_quotient(Word dividend, Word divisor) { return divisor != 0 ? dividend / divisor : 0; }
// `pow` is off by less than 0.53 of the last place. So it must give the rounded square whenever the true one is nearer
// to that than 0.46.
double power_of(double base, double exponent) {
  const double square = base * base;
  if (exponent != 2 || !(square > 0x1p-900 && square < 0x1p900)) return std::pow(base, exponent);
  const double scaled = base * (0x1p27 + 1);
  const double high = scaled - (scaled - base);
  const double low = base - high;
  const double error = ((high * high - square) + 2 * high * low) + low * low;
  const double binade = std::bit_cast<double>((word_of(square) - 1) >> 52 << 52);
  if (std::fabs(error) < binade * (0.46 * 0x1p-52)) return square;
  const volatile double two = 2;  // The C++ compiler would turn `pow(base, 2)` back into the product.
  return std::pow(base, two);
}
double hypotenuse_of(double first, double second) { return std::hypot(first, second); }
std::int64_t hash_if_plain(Vm& vm, Value key) { return viper::plain_hash(vm, key); }
double sine_of(double angle) { return std::sin(angle); }
double cosine_of(double angle) { return std::cos(angle); }
double exponential_of(double number) { return std::exp(number); }
double logarithm_of(double number) { return std::log(number); }

// What is yielded comes as it is; what is returned, in a pair that starts with what no script can put in one.
Value delegate_step(Vm& vm, Value iterator, Value sent) {
  const Delegated step = delegate_to(vm, iterator, sent);
  if (!step.value || !step.is_finished) return step.value;
  return new_tuple(vm, {Value::exhausted(), step.value});
}
Word is_returned(Value step) {
  return step.is<Tuple>() && step.as<Tuple>()->length == 2 && step.as<Tuple>()->at(0).is_exhausted() ? 1 : 0;
}
Value unwrap_step(Value step) { return is_returned(step) != 0 ? step.as<Tuple>()->at(1) : step; }
Value append_item(Vm& vm, List* list, Value item) { return append_checked(vm, list, item) ? list : nullptr; }
Value step_set(Vm& vm, Value iterator) { return set_iterator_type.next(vm, iterator); }
void watch_for_death(Vm& vm, Object* object) { vm.heap.finalize_on_death(object); }
Value bad_initializer(Vm& vm, Value result) { return viper::raise_bad_initializer_result(vm, result); }
Value missing_key(Vm& vm, Value key) { return viper::raise_key_error(vm, key); }

constexpr Regions tables = regions(Region::table, Region::dict_value);

}  // namespace

// A cast between function pointers is not a constant expression, but compilers resolve it when linking.
#define HELPER(name, function, result, ...) \
  extern const Helper name { #name, reinterpret_cast<void (*)()>(&function), Type::result, __VA_ARGS__ }

extern const Helper native{"native", nullptr, Type::reference, runs_script, Helper::Convention::native};
HELPER(binary, binary_operation, reference, runs_script);
HELPER(in_place, in_place_operation, reference, runs_script);
HELPER(unary, unary_operation, reference, runs_script);
HELPER(compare, viper::compare, reference, runs_script);
HELPER(compare_truth, helpers::compare_truth, reference, runs_script);
HELPER(truth, helpers::truth, reference, runs_script);
HELPER(contains, helpers::contains, reference, runs_script);
HELPER(matches, helpers::matches, reference, runs_script);
HELPER(get_item, viper::get_item, reference, runs_script);
HELPER(set_item, helpers::set_item, reference, runs_script);
HELPER(get_slice, helpers::get_slice, reference, runs_script);
HELPER(get_attribute, helpers::get_attribute, reference, runs_script);
HELPER(set_attribute, helpers::set_attribute, reference, runs_script);
HELPER(get_super_attribute, helpers::get_super_attribute, reference, runs_script);
HELPER(load_global, helpers::load_global, reference, runs_script);
HELPER(store_global, helpers::store_global, nothing, runs_script);  // It may invalidate the trace itself.
HELPER(append, append_item, reference, runs_script);
HELPER(format, helpers::format, reference, runs_script);
HELPER(call_unpacked, call_unpacked_without_frame, reference, runs_script);
HELPER(iterate, viper::iterate, reference, runs_script);
HELPER(next_item, viper::next_item, reference, runs_script);
HELPER(unpack, viper::unpack, reference, runs_script);
HELPER(delegate, delegate_step, reference, runs_script);
HELPER(raise, helpers::raise, reference, runs_script);

#define MAY_RAISE effectful, with_vm, 0, regions(Region::execution)
extern const Helper leaf_native{
    "leaf_native", nullptr, Type::reference, effectful, Helper::Convention::native, 0, regions(Region::execution)};
HELPER(leaf_binary, binary_operation, reference, MAY_RAISE);
HELPER(leaf_in_place, in_place_operation, reference, MAY_RAISE);
HELPER(next_in_set, step_set, reference, MAY_RAISE);
HELPER(leaf_format, helpers::format, reference, MAY_RAISE);
HELPER(concatenate, viper::concatenate, reference, MAY_RAISE);
HELPER(repeat_list, viper::repeat_list, reference, MAY_RAISE);
HELPER(raise_unbound_local, helpers::raise_unbound_local, reference, MAY_RAISE);
HELPER(raise_unbound_free, helpers::raise_unbound_free, reference, runs_script);
HELPER(raise_bad_initializer_result, bad_initializer, reference, MAY_RAISE);
HELPER(raise_stop_iteration, helpers::raise_stop_iteration, reference, MAY_RAISE);
HELPER(raise_key_error, missing_key, reference, MAY_RAISE);

HELPER(find_method, helpers::find_method, reference, effectful);
HELPER(has_returned, is_returned, integer, pure, plain);
HELPER(delegated_value, unwrap_step, reference, pure, plain);
HELPER(is_identical, are_identical, integer, pure, plain);
HELPER(strings_equal, are_equal, integer, pure, plain);
HELPER(compare_strings, order_of, integer, pure, plain);
HELPER(has_substring, includes, integer, pure, plain);
HELPER(character, character_str, reference, removable);
HELPER(substring, viper::substring, reference, removable);
HELPER(sublist, viper::sublist, reference, removable);
HELPER(subtuple, helpers::subtuple, reference, removable);
HELPER(find_plain_key, viper::find_plain_key, integer, pure, with_vm, regions(Region::table));
HELPER(find_str_key, viper::find_str_key, integer, pure, with_vm, regions(Region::table));
HELPER(find_int_key, viper::find_int_key, integer, pure, with_vm, regions(Region::table));
HELPER(insert_key, insert_plain_key, nothing, effectful, with_vm, 0, tables);
HELPER(find_member, find_plain_member, integer, pure, with_vm, regions(Region::table));
HELPER(insert_member, insert_plain_member, nothing, effectful, with_vm, 0, tables);
HELPER(remove_entry, viper::remove_entry, nothing, effectful, with_vm, 0, tables);
HELPER(remove_member, viper::remove_member, nothing, effectful, plain, 0, tables);
HELPER(plain_hash, hash_if_plain, integer, pure, with_vm, regions(Region::table));
HELPER(skip_deleted, next_live_entry, integer, pure, plain, regions(Region::table));
HELPER(link_context, viper::link_context, nothing, effectful, plain, 0, regions(Region::exception));
HELPER(generator_failed, note_generator_failed, nothing, runs_script);
HELPER(finalize_on_death, watch_for_death, nothing, effectful, with_vm);
HELPER(float_modulo, quick_modulo, floating, pure, plain);
HELPER(float_floor_divide, viper::float_floor_divide, floating, pure, plain);
HELPER(float_power, power_of, floating, pure, plain);
HELPER(hypotenuse, hypotenuse_of, floating, pure, plain);
HELPER(sine, sine_of, floating, pure, plain);
HELPER(cosine, cosine_of, floating, pure, plain);
HELPER(exponential, exponential_of, floating, pure, plain);
HELPER(logarithm, logarithm_of, floating, pure, plain);
HELPER(wide_arithmetic, int_binary, reference, deferrable);
HELPER(multiply_add_modulo, product_modulo, integer, pure, plain);
HELPER(divide_unsigned, unsigned_quotient, integer, pure, plain);

}  // namespace viper::jit::helper

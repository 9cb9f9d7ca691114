// Decides which methods an operator tries, and tries them. Also truth and hashing.
#include "runtime/protocols/operators.h"

#include "runtime/objects/float.h"
#include "runtime/objects/int.h"
#include "runtime/objects/list.h"
#include "runtime/objects/members.h"
#include "runtime/objects/str.h"
#include "runtime/objects/tuple.h"
#include "runtime/protocols/concatenation.h"
#include "runtime/protocols/special_methods.h"

namespace viper {
namespace {

using Attempt = OperatorPlan::Attempt;

void add_attempt(OperatorPlan& plan, const Attempt& attempt) { plan.attempts[plan.count++] = attempt; }

// Binary operators.

enum class Form : std::uint8_t { plain, reflected, in_place };

#define AS_SYMBOL(name, symbol, stem) symbol,
#define AS_METHOD_NAMES(name, symbol, stem) "__" #stem "__", "__r" #stem "__", "__i" #stem "__",
constexpr const char* binary_symbols[] = {VIPER_BINARY_OPERATORS(AS_SYMBOL)};
constexpr const char* method_names[] = {VIPER_BINARY_OPERATORS(AS_METHOD_NAMES)};

Str* method_name(Vm& vm, BinaryOperator operation, Form form) {
  Value names = vm.state(&method_names);
  if (!names) vm.state(&method_names) = names = allocate_tuple(vm, std::size(method_names));
  const int index = 3 * static_cast<int>(operation) + static_cast<int>(form);
  if (!names.as<Tuple>()->at(index)) names.as<Tuple>()->set(index, intern(vm, method_names[index]));
  return names.as<Tuple>()->at(index).as<Str>();
}

bool has_slot(const TypeSpec* native, BinaryOperator operation, Form form) {
  return ((form == Form::in_place ? native->in_place_operators : native->binary_operators) & operator_set(operation)) !=
         0;
}

// Whether `+` and `*` mean concatenation and repetition, which Python tries only after every numeric meaning.
bool is_sequence(const TypeSpec* native) {
  return native->length != nullptr && has_slot(native, BinaryOperator::multiply, Form::plain);
}

// What one operand offers for one form of an operator.
struct Offer {
  Value method;
  decltype(TypeSpec::binary) slot = nullptr;  // set instead where the built-in type has the say
  bool exists = false;
  bool is_last_resort = false;

  bool operator==(const Offer&) const = default;
};

Offer offer_of(Vm& vm, Class* type, BinaryOperator operation, Form form) {
  const TypeSpec* native = type->native;
  const bool is_built_in = has_slot(native, operation, form);
  if (type->overrides(operation)) {
    Str* name = method_name(vm, operation, form);
    const Value found = find_in_class(vm, type, name);
    const auto* wrapper = found.as<Member>();
    const bool wraps_slot = is_built_in && found.is_object() && class_of(vm, found)->spec == &slot_wrapper_type &&
                            wrapper->name.get() == name && wrapper->owner->native->binary == native->binary;
    if (found && !wraps_slot) return {.method = found, .exists = true};
  }
  if (!is_built_in) return {};
  const bool is_sequence_operator = operation == BinaryOperator::add || operation == BinaryOperator::multiply;
  return {.slot = native->binary, .exists = true, .is_last_resort = is_sequence_operator && is_sequence(native)};
}

Value try_binary(Vm& vm, const Attempt& attempt, BinaryOperator operation, Value left, Value right) {
  const Value self = attempt.is_reflected ? right : left;
  if (attempt.method) return call_found(vm, attempt.method, self, {attempt.is_reflected ? left : right});
  const TypeSpec* native = shape_of(vm, self)->native;
  // An earlier attempt may have assigned `__class__`.
  if (!has_slot(native, operation, attempt.is_in_place ? Form::in_place : Form::plain)) return Value::not_implemented();
  return (attempt.is_in_place ? native->in_place : native->binary)(vm, operation, left, right);
}

[[gnu::cold]] Value raise_unsupported(Vm& vm, BinaryOperator operation, bool in_place, Value left, Value right) {
  const auto is_last_resort = [&](Value operand, Form form) {
    return offer_of(vm, class_of(vm, operand), operation, form).is_last_resort;
  };
  if (operation == BinaryOperator::add && is_last_resort(left, Form::plain))
    return raise_cannot_concatenate(vm, left, right);
  // A container that cannot be repeated in place does not let the right operand speak.
  const Class* type = class_of(vm, left);
  const bool is_container = type->spec == nullptr || type->native->length != nullptr;
  if (operation == BinaryOperator::multiply && !(in_place && is_container && !is_last_resort(left, Form::plain))) {
    const Value count = is_last_resort(left, Form::plain)        ? right
                        : is_last_resort(right, Form::reflected) ? left
                                                                 : Value();
    if (count)
      return raise(vm, Error::TypeError, "can't multiply sequence by non-int of type '{}'", type_name(vm, count));
  }
  const char* suffix = in_place ? "=" : operation == BinaryOperator::power ? " or pow()" : "";
  const bool is_old_print = operation == BinaryOperator::shift_right && !in_place && left.is<NativeFunction>() &&
                            str_equal(left.as<NativeFunction>()->name, "print");
  return raise(vm, Error::TypeError, "unsupported operand type(s) for {}{}: '{}' and '{}'{}",
               binary_symbols[static_cast<std::size_t>(operation)], suffix, type_name(vm, left), type_name(vm, right),
               is_old_print ? ". Did you mean \"print(<message>, file=<output_stream>)\"?" : "");
}

Value follow_binary_plan(Vm& vm, BinaryOperator operation, bool in_place, Value left, Value right,
                         std::size_t skipped) {
  const OperatorPlan plan = plan_binary(vm, operation, in_place, class_of(vm, left), class_of(vm, right));
  for (std::size_t index = skipped; index < plan.count; ++index) {
    const Value result = try_binary(vm, plan.attempts[index], operation, left, right);
    if (!result.is_not_implemented()) return result;
  }
  return raise_unsupported(vm, operation, in_place, left, right);
}

// Whether the plan surely starts with the slot of the left operand, if that has one.
bool starts_on_the_left(const Class* left, const Class* right) {
  // A sequence gives way to the right operand, and any class to its subclass.
  return left == right || (right->spec != nullptr && left->native->length == nullptr && !is_subclass(right, left));
}

Value operate(Vm& vm, BinaryOperator operation, bool in_place, Value left, Value right, std::size_t skipped) {
  const Class* type = class_of(vm, left);
  const bool left_goes_first =
      right.is_small_int() || right.is_float() || starts_on_the_left(type, class_of(vm, right));
  if (left_goes_first && skipped == 0 && !type->overrides(operation)) {
    const TypeSpec* native = type->native;
    const bool updates = in_place && has_slot(native, operation, Form::in_place);
    if (updates || has_slot(native, operation, Form::plain)) {
      const Value result = (updates ? native->in_place : native->binary)(vm, operation, left, right);
      if (!result.is_not_implemented()) return result;
    }
  }
  return follow_binary_plan(vm, operation, in_place, left, right, skipped);
}

// Comparisons.

constexpr const char* comparison_symbols[] = {"<", "<=", "==", "!=", ">", ">="};

constexpr Special special_for(Comparison comparison) {
  return static_cast<Special>(static_cast<int>(Special::lt) + static_cast<int>(comparison));
}
static_assert(special_for(Comparison::not_equal) == Special::ne &&
              special_for(Comparison::greater_equal) == Special::ge);

constexpr Comparison mirrored(Comparison comparison) {
  using enum Comparison;
  return std::array{greater, greater_equal, equal, not_equal, less, less_equal}[static_cast<std::size_t>(comparison)];
}

bool has_own_comparison(const TypeSpec* native) {
  return native->compare != nullptr && native->compare != object_type.compare;
}

void add_comparison(Vm& vm, OperatorPlan& plan, Comparison comparison, Class* type, bool is_reflected) {
  const Special special = special_for(is_reflected ? mirrored(comparison) : comparison);
  if (type->overrides(special)) {
    add_attempt(plan, {find_in_class(vm, type, vm.name(special)), is_reflected, false});
  } else if (has_own_comparison(type->native) || (special == Special::ne && type->overrides(Special::eq))) {
    add_attempt(plan, {Value(), is_reflected, false});
  }
}

Value try_comparison(Vm& vm, Value method, Comparison comparison, Value self, Value other) {
  if (method) return call_found(vm, method, self, {other});
  const Class* type = class_of(vm, self);
  if (has_own_comparison(type->native)) return type->native->compare(vm, comparison, self, other);
  if (comparison != Comparison::not_equal || !type->overrides(Special::eq)) return Value::not_implemented();
  const Value equal = TRY(call_special(vm, self, Special::eq, {other}));
  return equal.is_not_implemented() ? equal : Value::boolean(!TRY(truth_of(vm, equal)));
}

Value follow_comparison_plan(Vm& vm, Comparison comparison, Value left, Value right, std::size_t skipped) {
  const Nesting nesting(vm);
  MUST(nesting.check("in comparison"));
  if (const Class* type = class_of(vm, left); skipped == 0 && type->spec != nullptr && type == class_of(vm, right) &&
                                              has_own_comparison(type->native) &&
                                              !type->overrides(special_for(comparison))) {
    const Value result = type->native->compare(vm, comparison, left, right);
    if (!result.is_not_implemented()) return result;
    skipped = 1;
  }
  const OperatorPlan plan = plan_comparison(vm, comparison, class_of(vm, left), class_of(vm, right));
  for (std::size_t index = skipped; index < plan.count; ++index) {
    const Attempt& attempt = plan.attempts[index];
    const Value result = attempt.is_reflected ? try_comparison(vm, attempt.method, mirrored(comparison), right, left)
                                              : try_comparison(vm, attempt.method, comparison, left, right);
    if (!result.is_not_implemented()) return result;
  }
  if (comparison == Comparison::equal || comparison == Comparison::not_equal)
    return Value::boolean((left == right) == (comparison == Comparison::equal));
  return raise(vm, Error::TypeError, "'{}' not supported between instances of '{}' and '{}'",
               comparison_symbols[static_cast<std::size_t>(comparison)], type_name(vm, left), type_name(vm, right));
}

Result<std::int64_t> call_hash_method(Vm& vm, Value value) {
  const Value hash = TRY(call_special(vm, value, Special::hash));
  if (!is_int(hash)) return raise(vm, Error::TypeError, "__hash__ method should return an integer");
  std::int64_t number = 0;
  if (!int_to_int64(hash, number)) return int_hash(hash);
  return number == -1 ? -2 : number;
}

}  // namespace

OperatorPlan plan_binary(Vm& vm, BinaryOperator operation, bool in_place, Class* left, Class* right) {
  const Offer update = in_place ? offer_of(vm, left, operation, Form::in_place) : Offer();
  const Offer plain = offer_of(vm, left, operation, Form::plain);
  Offer reflected = left == right ? Offer() : offer_of(vm, right, operation, Form::reflected);
  // One slot knows both orders of its operands.
  if (reflected.slot != nullptr && reflected.slot == plain.slot) reflected = {};
  const bool right_goes_first =
      reflected.exists && is_subclass(right, left) && reflected != offer_of(vm, left, operation, Form::reflected);

  OperatorPlan plan;
  for (const bool is_last_resort : {false, true}) {
    const auto consider = [&](const Offer& offer, Form form) {
      if (offer.exists && offer.is_last_resort == is_last_resort)
        add_attempt(plan, {offer.method, form == Form::reflected, form == Form::in_place});
    };
    consider(update, Form::in_place);
    if (right_goes_first) consider(reflected, Form::reflected);
    consider(plain, Form::plain);
    if (!right_goes_first) consider(reflected, Form::reflected);
  }
  return plan;
}

OperatorPlan plan_comparison(Vm& vm, Comparison comparison, Class* left, Class* right) {
  OperatorPlan plan;
  const bool right_goes_first = left != right && is_subclass(right, left);
  if (right_goes_first) add_comparison(vm, plan, comparison, right, true);
  add_comparison(vm, plan, comparison, left, false);
  if (!right_goes_first) add_comparison(vm, plan, comparison, right, true);
  return plan;
}

Value binary_operation(Vm& vm, BinaryOperator operation, Value left, Value right, std::size_t skipped) {
  return operate(vm, operation, false, left, right, skipped);
}

Value in_place_operation(Vm& vm, BinaryOperator operation, Value left, Value right, std::size_t skipped) {
  return operate(vm, operation, true, left, right, skipped);
}

Value compare(Vm& vm, Comparison comparison, Value left, Value right, std::size_t skipped) {
  if (left.is_small_int() && right.is_small_int())
    return Value::boolean(apply_comparison(comparison, left.as_small_int(), right.as_small_int()));
  if (left.is_float() && right.is_float())
    return Value::boolean(apply_comparison(comparison, left.as_float(), right.as_float()));
  if (left.is_exact<Str>() && right.is_exact<Str>()) {
    if (comparison == Comparison::equal || comparison == Comparison::not_equal)
      return Value::boolean(str_equal(left.as<Str>(), right.as<Str>()) == (comparison == Comparison::equal));
    return Value::boolean(apply_comparison(comparison, str_compare(left.as<Str>(), right.as<Str>()), 0));
  }
  return follow_comparison_plan(vm, comparison, left, right, skipped);
}

Result<bool> compare_truth(Vm& vm, Comparison comparison, Value left, Value right) {
  return truth_of(vm, TRY(compare(vm, comparison, left, right)));
}

Value unary_operation(Vm& vm, UnaryOperator operation, Value operand) {
  constexpr std::array specials{Special::neg, Special::pos, Special::invert, Special::abs};
  constexpr std::array names{"unary -", "unary +", "unary ~", "abs()"};
  if (operation == UnaryOperator::negate && operand.is_small_int()) return new_int(vm, -operand.as_small_int());
  const auto index = static_cast<std::size_t>(operation);
  const Class* type = class_of(vm, operand);
  if (type->overrides(specials[index])) return call_special(vm, operand, specials[index]);
  if ((type->native->unary_operators & operator_set(operation)) != 0)
    return type->native->unary(vm, operation, operand);
  return raise(vm, Error::TypeError, "bad operand type for {}: '{}'", names[index], type_name(vm, operand));
}

bool is_identical(Value left, Value right) {
  if (left == right) return true;
  if (left.is_float() && right.is_float()) return __builtin_isnan(left.as_float()) && __builtin_isnan(right.as_float());
  return left.is_exact<BigInt>() && right.is_exact<BigInt>() && int_compare(left, right) == 0;
}

Result<bool> is_equal(Vm& vm, Value left, Value right) {
  if (left == right) return true;
  if (left.is_small_int() && right.is_small_int()) return false;
  if (left.is_exact<Str>() && right.is_exact<Str>()) return str_equal(left.as<Str>(), right.as<Str>());
  if (left.is_float() && right.is_float()) return left.as_float() == right.as_float() || is_identical(left, right);
  return truth_of(vm, TRY(follow_comparison_plan(vm, Comparison::equal, left, right, 0)));
}

Result<bool> truth_of_object(Vm& vm, Value value) {
  if (!value.is_object()) {
    if (value.is_float()) return value.as_float() != 0;
    return value != Value::small_int(0) && value != Value::boolean(false) && !value.is_none();
  }
  if (value.is_exact<List>()) return value.as<List>()->length != 0;
  if (value.is_exact<Str>()) return value.as<Str>()->length != 0;
  const Class* type = class_of(vm, value);
  if (type->overrides(Special::truth)) return checked_truth(vm, TRY(call_special(vm, value, Special::truth)));
  if (type->native->truth != nullptr) return type->native->truth(vm, value);
  if (type->overrides(Special::len)) return TRY(checked_length(vm, TRY(call_special(vm, value, Special::len)))) != 0;
  return type->native->length == nullptr || TRY(type->native->length(vm, value)) != 0;
}

Result<bool> checked_truth(Vm& vm, Value result) {
  if (result.is_bool()) return result.as_bool();
  return raise(vm, Error::TypeError, "__bool__ should return bool, returned {}", type_name(vm, result));
}

Result<std::int64_t> checked_length(Vm& vm, Value result) {
  if (result.is_small_int() && result.as_small_int() >= 0) return result.as_small_int();
  const Value integer = TRY(to_index_value(vm, result));
  if (int_sign(integer) < 0) return raise(vm, Error::ValueError, "__len__() should return >= 0");
  if (std::int64_t length = 0; int_to_int64(integer, length)) return length;
  return raise(vm, Error::OverflowError, "cannot fit 'int' into an index-sized integer");
}

Result<std::int64_t> hash_of(Vm& vm, Value value) {
  if (value.is_small_int()) return value.as_small_int() == -1 ? -2 : value.as_small_int();
  if (value.is_exact<Str>()) return str_hash(vm, value.as<Str>());
  Class* type = class_of(vm, value);
  if (type->overrides(Special::hash) ? opts_out_of(vm, type, Special::hash) : type->native->is_unhashable)
    return raise(vm, Error::TypeError, "unhashable type: '{}'", type_name(vm, value));
  if (type->overrides(Special::hash)) return call_hash_method(vm, value);
  if (type->native->hash == nullptr) return identity_hash(value);
  MUST(check_stack(vm));
  return type->native->hash(vm, value);
}

}  // namespace viper

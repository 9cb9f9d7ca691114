// `_decimal`: the class Context, the current context, and what the Viper half of `decimal` builds on.
#include <algorithm>

#include "runtime/gc/tracer.h"
#include "runtime/modules/decimal/objects.h"
#include "runtime/modules/extending.h"
#include "runtime/objects/int_math.h"
#include "runtime/objects/module.h"
#include "runtime/objects/str.h"
#include "runtime/protocols/attributes.h"
#include "runtime/protocols/calls.h"
#include "runtime/protocols/text.h"

namespace viper {
namespace decimal {
namespace {

const char current_key = 0;
const char default_key = 0;

// In the order of Rounding.
constexpr std::array<std::string_view, 8> rounding_names{"ROUND_UP",        "ROUND_DOWN",    "ROUND_CEILING",
                                                         "ROUND_FLOOR",     "ROUND_HALF_UP", "ROUND_HALF_DOWN",
                                                         "ROUND_HALF_EVEN", "ROUND_05UP"};

Context* self_of(Arguments arguments) { return arguments[0].as<Context>(); }

Context* copy_context(Vm& vm, Class* type, const Context* original) {
  auto* context = allocate_instance<Context>(vm, type);
  context->settings = original->settings;
  context->flags = original->flags;
  context->traps = original->traps;
  context->decimal_class.set(context, original->decimal_class);
  return context;
}

Context* copy_of_default(Vm& vm, Class* type) { return copy_context(vm, type, vm.state(&default_key).as<Context>()); }

// ---- Attributes

Result<std::int64_t> setting_between(Vm& vm, Value value, std::int64_t lowest, std::int64_t highest,
                                     const char* complaint) {
  if (!value) return raise(vm, Error::AttributeError, "context attributes cannot be deleted");
  if (!is_int(value)) return raise(vm, Error::TypeError, "an integer is required");
  const std::int64_t number = TRY(to_int64(vm, value));
  if (number < lowest || number > highest) return raise(vm, Error::ValueError, complaint);
  return number;
}

template <auto member>
Value get_setting(Vm& vm, Value self) {
  return new_int(vm, self.as<Context>()->settings.*member);
}

bool set_precision(Vm& vm, Value self, Value value) {
  self.as<Context>()->settings.precision =
      TRY(setting_between(vm, value, 1, largest_setting, "valid range for prec is [1, MAX_PREC]"));
  return true;
}

bool set_max_exponent(Vm& vm, Value self, Value value) {
  self.as<Context>()->settings.max_exponent =
      TRY(setting_between(vm, value, 0, largest_setting, "valid range for Emax is [0, MAX_EMAX]"));
  return true;
}

bool set_min_exponent(Vm& vm, Value self, Value value) {
  self.as<Context>()->settings.min_exponent =
      TRY(setting_between(vm, value, -largest_setting, 0, "valid range for Emin is [MIN_EMIN, 0]"));
  return true;
}

bool set_capitals(Vm& vm, Value self, Value value) {
  self.as<Context>()->settings.uses_capitals =
      TRY(setting_between(vm, value, 0, 1, "valid values for capitals are 0 or 1")) != 0;
  return true;
}

bool set_clamp(Vm& vm, Value self, Value value) {
  self.as<Context>()->settings.clamps = TRY(setting_between(vm, value, 0, 1, "valid values for clamp are 0 or 1")) != 0;
  return true;
}

Value get_rounding(Vm& vm, Value self) {
  return intern(vm, rounding_names[static_cast<std::size_t>(self.as<Context>()->settings.rounding)]);
}

bool set_rounding(Vm& vm, Value self, Value value) {
  if (!value) return raise(vm, Error::AttributeError, "context attributes cannot be deleted");
  self.as<Context>()->settings.rounding = TRY(to_rounding(vm, value));
  return true;
}

template <std::uint32_t Context::* member>
constexpr PropertySpec conditions_property(const char* name) {
  return {name, [](Vm&, Value self) { return Value::small_int(self.as<Context>()->*member); },
          [](Vm& vm, Value self, Value value) -> bool {
            self.as<Context>()->*member = static_cast<std::uint32_t>(
                TRY(setting_between(vm, value, 0, 2 * Condition::clamped - 1, "invalid conditions")));
            return true;
          }};
}

constexpr PropertySpec properties[] = {
    {"prec", get_setting<&Settings::precision>, set_precision},
    {"Emax", get_setting<&Settings::max_exponent>, set_max_exponent},
    {"Emin", get_setting<&Settings::min_exponent>, set_min_exponent},
    {"capitals", get_setting<&Settings::uses_capitals>, set_capitals},
    {"clamp", get_setting<&Settings::clamps>, set_clamp},
    {"rounding", get_rounding, set_rounding},
    conditions_property<&Context::flags>("_flags"),
    conditions_property<&Context::traps>("_traps"),
};

// ---- Methods

template <BinaryOperator operation>
Value binary(Vm& vm, Arguments arguments) {
  Context* context = self_of(arguments);
  const Number left = TRY(to_operand(vm, context, arguments[1]));
  return apply_binary(vm, context, operation, left, TRY(to_operand(vm, context, arguments[2])));
}

template <UnaryOperator operation>
Value unary(Vm& vm, Arguments arguments) {
  return apply_unary(vm, self_of(arguments), operation, TRY(to_operand(vm, self_of(arguments), arguments[1])));
}

Value create_decimal(Vm& vm, Arguments arguments) {
  Context* context = self_of(arguments);
  Calculation calculation(vm, context->settings);
  Number number = TRY(convert(vm, context, calculation, arguments[1] ? arguments[1] : Value::small_int(0), false));
  if (number.is_nan() && int_compare(TRY(calculation.fit(number)).coefficient, number.coefficient) != 0)
    number = calculation.invalid(Condition::conversion_syntax);
  return deliver(vm, context, calculation, TRY(calculation.fit(number)));
}

// Fits a result that Viper code worked out, and signals that code's conditions together with its own.
Value finish(Vm& vm, Arguments arguments) {
  Context* context = self_of(arguments);
  Calculation calculation(vm, context->settings);
  if (arguments[3]) calculation.settings.rounding = TRY(to_rounding(vm, arguments[3]));
  if (arguments[2]) calculation.conditions = static_cast<std::uint32_t>(TRY(to_int64(vm, arguments[2])));
  return deliver(vm, context, calculation, TRY(calculation.fit(TRY(to_operand(vm, context, arguments[1])))));
}

Value whole_power(Vm& vm, Arguments arguments) {
  Context* context = self_of(arguments);
  const Number base = TRY(to_operand(vm, context, arguments[1]));
  Calculation calculation(vm, context->settings);
  return deliver(vm, context, calculation, TRY(calculation.whole_power(base, TRY(to_index_value(vm, arguments[2])))));
}

Value signal_method(Vm& vm, Arguments arguments) {
  MUST(signal(vm, self_of(arguments), static_cast<std::uint32_t>(TRY(to_int64(vm, arguments[1])))));
  return Value::none();
}

Value copy(Vm& vm, Arguments arguments) { return copy_context(vm, class_for(vm, context_type), self_of(arguments)); }

constexpr FunctionSpec methods[] = {
    {"Etiny()", [](Vm& vm, Arguments arguments) { return new_int(vm, self_of(arguments)->settings.tiny_exponent()); }},
    {"Etop()", [](Vm& vm, Arguments arguments) { return new_int(vm, self_of(arguments)->settings.top_exponent()); }},
    {"__copy__()", copy},
    {"_finish(number, conditions=, rounding=)", finish},
    {"_signal(conditions, /)", signal_method},
    {"_whole_power(base, count, /)", whole_power},
    {"abs(a, /)", unary<UnaryOperator::absolute>},
    {"add(a, b, /)", binary<BinaryOperator::add>},
    {"copy()", copy},
    {"create_decimal(num=, /)", create_decimal},
    {"divide(a, b, /)", binary<BinaryOperator::divide>},
    {"divide_int(a, b, /)", binary<BinaryOperator::floor_divide>},
    {"divmod(a, b, /)", binary<BinaryOperator::divmod>},
    {"minus(a, /)", unary<UnaryOperator::negate>},
    {"multiply(a, b, /)", binary<BinaryOperator::multiply>},
    {"plus(a, /)", unary<UnaryOperator::plus>},
    {"remainder(a, b, /)", binary<BinaryOperator::modulo>},
    {"subtract(a, b, /)", binary<BinaryOperator::subtract>},
};

bool initialize_context(Vm& vm, Value self, Arguments arguments) {
  return static_cast<bool>(call(vm, TRY(get_attribute(vm, self, "_configure")), arguments));
}

// ---- Functions

Value getcontext(Vm& vm, Arguments) { return current_context(vm); }
Value context_or_current(Vm& vm, Arguments arguments) { return context_argument(vm, arguments[0]); }

Value set_current(Vm& vm, Arguments arguments) {
  if (!is_native(vm, arguments[0], context_type)) return raise(vm, Error::TypeError, "argument must be a context");
  vm.state(&current_key) = arguments[0];
  return Value::none();
}

Value operand(Vm& vm, Arguments arguments) {
  const auto* context = vm.state(&default_key).as<Context>();
  if (is_decimal(vm, context, arguments[0])) return arguments[0];
  return new_decimal(vm, context->decimal_class, TRY(to_operand(vm, context, arguments[0])));
}

Value make(Vm& vm, Arguments arguments) {
  const Number number{int_absolute(vm, TRY(to_index_value(vm, arguments[1]))),
                      std::clamp(TRY(to_clamped_int64(vm, arguments[2])), -beyond_any_range, beyond_any_range),
                      TRY(to_int64(vm, arguments[0])) != 0,
                      static_cast<Form>(arguments[3] ? TRY(to_int64(vm, arguments[3])) & 3 : 0)};
  return new_decimal(vm, class_for(vm, decimal_type), number);
}

Value count_digits(Vm& vm, Arguments arguments) {
  return Value::small_int(TRY(digit_count(vm, int_absolute(vm, TRY(to_index_value(vm, arguments[0]))))));
}

constexpr const TypeSpec* types[] = {&decimal_type, &context_type};

Value extending(Vm& vm, Arguments arguments) { return extend_native_class(vm, types, arguments[0]); }

constexpr FunctionSpec functions[] = {
    {"context_or_current(context, /)", context_or_current},
    {"digit_count(integer, /)", count_digits},
    {"extending(subclass, /)", extending},
    {"getcontext()", getcontext},
    {"make(is_negative, coefficient, exponent, form=, /)", make},
    {"operand(value, /)", operand},
    {"set_current(context, /)", set_current},
};

constexpr std::uint32_t any_invalid_operation = 2 * Condition::invalid_context - 1;

constexpr std::pair<std::string_view, std::int64_t> constants[] = {
    {"MAX_PREC", largest_setting},
    {"FINITE", static_cast<int>(Form::finite)},
    {"INFINITE", static_cast<int>(Form::infinite)},
    {"QUIET_NAN", static_cast<int>(Form::quiet_nan)},
    {"SIGNALLING_NAN", static_cast<int>(Form::signalling_nan)},
    {"ANY_INVALID_OPERATION", any_invalid_operation},
    {"INVALID_OPERATION", Condition::invalid_operation},
    {"CONVERSION_SYNTAX", Condition::conversion_syntax},
    {"DIVISION_IMPOSSIBLE", Condition::division_impossible},
    {"DIVISION_UNDEFINED", Condition::division_undefined},
    {"INVALID_CONTEXT", Condition::invalid_context},
    {"FLOAT_OPERATION", Condition::float_operation},
    {"DIVISION_BY_ZERO", Condition::division_by_zero},
    {"OVERFLOW", Condition::overflow},
    {"UNDERFLOW", Condition::underflow},
    {"SUBNORMAL", Condition::subnormal},
    {"INEXACT", Condition::inexact},
    {"ROUNDED", Condition::rounded},
    {"CLAMPED", Condition::clamped},
};

bool initialize(Vm& vm, Module* module) {
  auto* context = allocate_instance<Context>(vm, class_for(vm, context_type));
  context->settings = {.precision = 28, .max_exponent = 999'999, .min_exponent = -999'999};
  context->traps = any_invalid_operation | Condition::division_by_zero | Condition::overflow;
  context->decimal_class.set(context, class_for(vm, decimal_type));
  vm.state(&default_key) = context;
  define(vm, module, "DefaultContext", context);
  for (const std::string_view name : rounding_names) define(vm, module, name, intern(vm, name));
  for (const auto& [name, number] : constants) define(vm, module, name, new_int(vm, number));
  return true;
}

}  // namespace

Context* current_context(Vm& vm) {
  if (const Value current = vm.state(&current_key)) return current.as<Context>();
  Context* context = copy_of_default(vm, class_for(vm, context_type));
  context->flags = 0;
  vm.state(&current_key) = context;
  return context;
}

Context* context_argument(Vm& vm, Value argument) {
  if (argument.is_absent_or_none()) return current_context(vm);
  if (is_native(vm, argument, context_type)) return argument.as<Context>();
  return raise(vm, Error::TypeError, "optional argument must be a context");
}

Result<Rounding> to_rounding(Vm& vm, Value name) {
  for (std::size_t index = 0; name.is<Str>() && index < rounding_names.size(); ++index)
    if (str_equal(name.as<Str>(), rounding_names[index])) return static_cast<Rounding>(index);
  return raise(vm, Error::TypeError,
               "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n"
               "   ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]");
}

bool signal(Vm& vm, Context* context, std::uint32_t conditions) {
  context->flags |= conditions;
  const std::uint32_t trapped = conditions & context->traps;
  return trapped == 0 || call_method(vm, context, "_raise_trapped", {Value::small_int(trapped)});
}

constinit const TypeSpec context_type{
    .name = "decimal.Context",
    .can_subclass = true,
    .trace = [](Object* self, Tracer& tracer) { tracer.visit(static_cast<Context*>(self)->decimal_class); },
    .construct = [](Vm& vm, Class* type, Arguments) -> Value { return copy_of_default(vm, type); },
    .initialize = initialize_context,
    .repr = [](Vm& vm, Value self) -> Str* { return str_of(vm, TRY(call_method(vm, self, "_describe", {}))); },
    .methods = methods,
    .properties = properties,
};

}  // namespace decimal

extern const ModuleSpec decimal_module{
    .name = "_decimal", .functions = decimal::functions, .types = decimal::types, .initialize = decimal::initialize};

}  // namespace viper

#include "interp/helpers.h"

#include "interp/interpreter.h"
#include "runtime/objects/class.h"
#include "runtime/objects/dict.h"
#include "runtime/objects/exception.h"
#include "runtime/objects/generator.h"
#include "runtime/objects/module.h"
#include "runtime/objects/range.h"
#include "runtime/objects/sequence.h"
#include "runtime/objects/slice.h"
#include "runtime/objects/str_storage.h"
#include "runtime/protocols/containers.h"
#include "runtime/protocols/operators.h"
#include "runtime/protocols/text.h"

namespace viper::helpers {
namespace {

Value raise_name_error(Vm& vm, const char* pattern, Str* name) {
  static_cast<void>(viper::raise(vm, Error::NameError, pattern, name));
  Exception* exception = take_pending(vm);
  MUST(viper::set_attribute(vm, exception, intern(vm, "name"), name));
  vm.execution.pending = exception;
  return Failure{};
}

}  // namespace

Str* describe_callee(Vm& vm, Value callee) {
  const Value name = TRY(find_attribute(vm, callee, vm.name(Special::qualname)));
  if (!name.is<Str>()) return str_of(vm, callee);
  const Value module = TRY(find_attribute(vm, callee, vm.name(Special::module)));
  if (!module.is<Str>() || str_equal(module.as<Str>(), "builtins")) return format_message(vm, "{}()", {name.as<Str>()});
  return format_message(vm, "{}.{}()", {module.as<Str>(), name.as<Str>()});
}

Value load_global(Vm& vm, NameCell* cell) {
  if (const Value value = cell->value()) return value;
  if (!cell->builtin && get_name(vm, vm.builtins, cell->name))
    cell->builtin.set(cell, cell_for(vm, vm.builtins, cell->name));
  if (cell->builtin && cell->builtin->value()) return cell->builtin->value();
  return raise_name_error(vm, "name '{}' is not defined", cell->name);
}

void store_global(Vm& vm, NameCell* cell, Value value) { set_name(vm, cell->dict, cell->name, value); }

Value raise_unbound_local(Vm& vm, Str* name) {
  return viper::raise(vm, Error::UnboundLocalError,
                      "cannot access local variable '{}' where it is not associated with a value", name);
}

Value raise_unbound_free(Vm& vm, Str* name) {
  return raise_name_error(
      vm, "cannot access free variable '{}' where it is not associated with a value in enclosing scope", name);
}

Value truth(Vm& vm, Value value) { return Value::boolean(TRY(truth_of(vm, value))); }

Value compare_truth(Vm& vm, Comparison comparison, Value left, Value right) {
  return Value::boolean(TRY(viper::compare_truth(vm, comparison, left, right)));
}

Value contains(Vm& vm, Value container, Value item) {
  return Value::boolean(TRY(viper::contains(vm, container, item)));
}

Value matches(Vm& vm, Value exception, Value classes) {
  return Value::boolean(TRY(exception_matches(vm, exception, classes)));
}

bool prepare_loop(Vm& vm, Value iterable, Value* state) {
  if (iterable.is_exact<Range>()) {
    const auto* range = iterable.as<Range>();
    if (is_cursor_number(range->start) && is_cursor_number(range->stop) && is_cursor_number(range->step)) {
      state[0] = range->step;
      state[1] = range->start;
      state[2] = range->stop;
      return true;
    }
  }
  const bool is_sequence = is_cursor_sequence(iterable);
  state[0] = is_sequence ? iterable : TRY(iterate(vm, iterable));
  state[1] = is_sequence ? Value::small_int(0) : Value::none();
  state[2] = Value::none();
  return true;
}

// Ranges and lists never get here: the dispatch loop steps them.
Value next_in_loop(Vm& vm, Value* state) {
  if (!state[1].is_small_int()) return next_item(vm, state[0]);
  const std::int64_t index = state[1].as_small_int();
  state[1] = Value::small_int(index + 1);
  if (state[0].is<Tuple>())
    return index < state[0].as<Tuple>()->length ? state[0].as<Tuple>()->at(index) : Value::exhausted();
  if (state[0].is<Bytes>()) {
    const std::string_view bytes = state[0].as<Bytes>()->view();
    return index < std::ssize(bytes) ? Value::small_int(static_cast<std::uint8_t>(bytes[index])) : Value::exhausted();
  }
  const Str* text = state[0].as<Str>();
  if (index >= text->length) return Value::exhausted();
  return text->is_wide() ? character_str(vm, text->at(index)) : vm.characters[text->at(index)];
}

Value follow_get_plan(Vm& vm, const AttributePlan& plan, Value object, Str* name) {
  switch (plan.action) {
    case AttributeAction::inline_field: return field_at(object.as_object(), plan.offset);
    case AttributeAction::overflow_field:
      return field_at(field_at<Object*>(object.as_object(), shape_of(vm, object)->store_offset), plan.offset);
    case AttributeAction::tuple_item:
      if (plan.offset < object.as<Tuple>()->length) return object.as<Tuple>()->at(plan.offset);
      break;
    case AttributeAction::constant: return plan.target;
    case AttributeAction::cell:
      if (const Value value = static_cast<NameCell*>(plan.target)->value()) return value;
      break;
    case AttributeAction::method: return new_bound_method(vm, plan.target, object);
    case AttributeAction::native_getter: return plan.property->get(vm, object);
    default: break;
  }
  return viper::get_attribute(vm, object, name);
}

bool follow_set_plan(Vm& vm, const AttributePlan& plan, Value object, Str* name, Value value) {
  const AttributeAction action = plan.action;
  if (action != AttributeAction::inline_field && action != AttributeAction::overflow_field &&
      action != AttributeAction::add_inline_field)
    return viper::set_attribute(vm, object, name, value);
  Object* owner = object.as_object();
  plan.field->kind.note(vm, plan.field, value);
  if (action == AttributeAction::add_inline_field) owner->shape = plan.field->id;
  if (action == AttributeAction::overflow_field) owner = field_at<Object*>(owner, shape_of(vm, object)->store_offset);
  field_at(owner, plan.offset).set(owner, value);
  return true;
}

Value get_attribute(Vm& vm, Value object, Str* name) {
  return follow_get_plan(vm, interpreter_of(vm).plan_for(object, name, false), object, name);
}

Value set_attribute(Vm& vm, Value object, Str* name, Value value) {
  MUST(follow_set_plan(vm, interpreter_of(vm).plan_for(object, name, true), object, name, value));
  return Value::none();
}

Value find_method(Vm& vm, Value object, Str* name) {
  const AttributePlan& plan = interpreter_of(vm).plan_for(object, name, false);
  return plan.action == AttributeAction::method ? plan.target : nullptr;
}

Value get_super_attribute(Vm& vm, Value super, Value after, Value self, Str* name) {
  const bool is_builtin = super == Value(core_class(vm, Layout::super));
  return viper::get_attribute(vm, TRY(is_builtin ? call(vm, super, {after, self}) : call(vm, super, Arguments{})),
                              name);
}

Value set_item(Vm& vm, Value container, Value key, Value value) {
  MUST(viper::set_item(vm, container, key, value));
  return Value::none();
}

Tuple* subtuple(Vm& vm, Tuple* exact, std::int64_t start, std::int64_t end) {
  return end - start == exact->length ? exact : new_tuple(vm, exact->span().subspan(start, end - start));
}

Value get_slice(Vm& vm, Value sequence, Value start, Value stop) {
  const bool is_text = sequence.is_exact<Str>();
  if ((is_text || sequence.is_exact<List>() || sequence.is_exact<Tuple>()) &&
      (start.is_small_int() || start.is_none()) && (stop.is_small_int() || stop.is_none())) {
    const std::int64_t length = is_text ? sequence.as<Str>()->length : size_of(sequence);
    const std::int64_t end = stop.is_none() ? length : clamp_bound(stop.as_small_int(), length);
    const std::int64_t first = std::min(end, start.is_none() ? 0 : clamp_bound(start.as_small_int(), length));
    MUST(!is_text ? check_items(vm, end - first)
                  : end - first == length || check_text_size(vm, end - first, sequence.as<Str>()->is_wide()));
    if (is_text) return substring(vm, sequence.as<Str>(), first, end);
    if (sequence.is<List>()) return sublist(vm, sequence.as<List>(), first, end);
    return subtuple(vm, sequence.as<Tuple>(), first, end);
  }
  return get_item(vm, sequence, new_slice(vm, start, stop, Value::none()));
}

Value build_dict(Vm& vm, Arguments keys_and_values) {
  Dict* dict = new_dict(vm);
  for (std::size_t index = 0; index < keys_and_values.count; index += 2)
    MUST(dict_set(vm, dict, keys_and_values[index], keys_and_values[index + 1]));
  return dict;
}

Value build_string(Vm& vm, Arguments pieces) { return concatenate_all(vm, pieces.positional()); }

Value format(Vm& vm, Value value, Value specification, std::int64_t conversion) {
  if (conversion != 0) value = TRY((conversion == 'r' ? repr_of : conversion == 's' ? str_of : ascii_of)(vm, value));
  if (specification.is_none() && value.is_exact<Str>()) return value;
  return format_value(vm, value, specification.is_none() ? vm.empty_str : specification.as<Str>());
}

Value call_unpacked(Vm& vm, Value callee, Value positional, Value keywords) {
  if (!positional.is_exact<Tuple>()) {
    if (!is_iterable(vm, positional)) {
      return viper::raise(vm, Error::TypeError, "{} argument after * must be an iterable, not {}",
                          TRY(describe_callee(vm, callee)), type_name(vm, positional));
    }
    positional = TRY(to_tuple(vm, positional));
  }
  if (!keywords.is_none() && !keywords.is_exact<Dict>()) {
    if (!TRY(find_attribute(vm, keywords, intern(vm, "keys")))) {
      return viper::raise(vm, Error::TypeError, "{} argument after ** must be a mapping, not {}",
                          TRY(describe_callee(vm, callee)), type_name(vm, keywords));
    }
    Dict* copy = new_dict(vm);
    MUST(dict_update(vm, copy, keywords));
    keywords = copy;
  }
  return viper::call_unpacked(vm, callee, positional.as<Tuple>()->span(),
                              keywords.is_none() ? nullptr : keywords.as<Dict>());
}

Value call_first(Vm& vm, Arguments arguments) { return call(vm, arguments.values[0], arguments.without_first()); }

Function* make_function(Vm& vm, Bytecode* code, const Value* run, bool has_details) {
  Function* function = new_function(vm, code);
  ++code->closure_count;
  if (has_details) {
    if (!run[0].is_none()) function->defaults.set(function, run[0].as<Tuple>());
    if (!run[1].is_none()) function->keyword_defaults.set(function, run[1].as<Dict>());
    if (!run[2].is_none()) function->details.set(function, run[2]);
    run += 3;
  }
  for (std::size_t index = 0; index < code->free_count; ++index)
    function->cells()[index].set(function, run[index].as<Cell>());
  return function;
}

Generator* make_generator(Vm& vm, Function* function, Bytecode* code) {
  const std::int32_t slot_count = code->prototype().register_count;
  auto* generator = allocate<Generator>(vm, slot_count * sizeof(Value), layout_for(code->kind));
  generator->code.set(generator, code);
  generator->function.set(generator, function);
  generator->slot_count = slot_count;
  return generator;
}

Value raise_stop_iteration(Vm& vm, Value returned) {
  return raise_with_argument(vm, exception_class(vm, Error::StopIteration), returned.is_none() ? Value() : returned);
}

Value raise(Vm& vm, Value raised, Value cause_or_empty) {
  return raise_exception(vm, TRY(exception_to_raise(vm, raised, cause_or_empty)));
}

}  // namespace viper::helpers

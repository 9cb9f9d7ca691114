// Records calls: inlined where that pays, else straight into the callee's compiled code, else through the runtime.
#include <algorithm>

#include "interp/bytecode/primitives.h"
#include "interp/frameless_call.h"
#include "interp/helpers.h"
#include "jit/recorder/host.h"
#include "jit/recorder/intrinsics/intrinsics.h"
#include "runtime/objects/members.h"

namespace viper::jit {
namespace {

using From = ArgumentSource::From;

bool makes_calls(const Bytecode* code) {
  return std::ranges::any_of(code->prototype().instructions,
                             [](const Instruction& at) { return at.operation == Operation::call; });
}

}  // namespace

void Recorder::record_call_instruction(const Instruction& at) {
  std::vector<Ref> values;
  if (at.flags != 0 && !observe(is_same(slot(at.b + 1), Value()))) values.push_back(slot(at.b + 1));
  values.insert(values.end(), &slot(at.b + 2), &slot(at.b + 2) + at.c);
  record_call(slot(at.b), std::move(values), top().code->call_sites[at.d].keywords);
  is_polymorphic_ = false;
}

void Recorder::record_call_unpacked(Ref callee, Ref positional, Ref keywords) {
  constexpr std::int64_t most_spread = 8;
  const Value items = value(positional);
  const std::int64_t count = items.is_exact<Tuple>()  ? items.as<Tuple>()->length
                             : items.is_exact<List>() ? items.as<List>()->length
                                                      : -1;
  const std::int64_t named = value(keywords).is_none()          ? 0
                             : value(keywords).is_exact<Dict>() ? value(keywords).as<Dict>()->length
                                                                : -1;
  if (is_generic() || count < 0 || count > most_spread || named < 0)
    return complete_call(helper::call_unpacked, {reference(top().code), callee, positional, keywords});
  if (named == 0) promote(value(keywords).is_none() ? keywords : plain_length(keywords));
  promote(plain_length(positional));
  std::vector<Ref> values;
  for (std::int64_t index = 0; index < count; ++index) values.push_back(item_at(positional, integer(index)));
  Tuple* names = named == 0 ? nullptr : spread_keywords(keywords, values);
  if (named != 0 && names == nullptr)
    return complete_call(helper::call_unpacked, {reference(top().code), callee, positional, keywords});
  keep(names);
  record_call(callee, std::move(values), names);
}

void Recorder::record_call(Ref callee, std::vector<Ref> values, Tuple* keywords) {
  const bool is_unguarded = callee == unguarded_callee_ || is_generic();
  if (value(callee).is<BoundMethod>() && chain() <= 2 * longest_chain) {
    guard_layout(callee);
    values.insert(values.begin(), load(callee, member::method_self));
    callee = load(callee, member::method_function);
  }
  const Value concrete = value(callee);
  if (is_unguarded && !is_constant(callee)) {
    if (keywords == nullptr && chain() <= 2 * longest_chain && call_any_function(callee, values)) return;
  } else if (concrete.is<Function>()) {
    if (call_function(callee, values, keywords)) return;
  } else if (concrete.is<NativeFunction>()) {
    return call_native(value(promote(callee)).as<NativeFunction>(), values, keywords);
  } else if (concrete.is<Class>()) {
    if (construct(value(promote(callee)).as<Class>(), values, keywords)) return;
  } else if (class_of(vm, concrete)->spec == &slot_wrapper_type) {
    if (keywords == nullptr && Intrinsics(*this, values).call_slot_wrapper(callee)) return;
  } else if (Function* method = script_method(callee, Special::call)) {
    std::vector<Ref> with_self{callee};
    with_self.insert(with_self.end(), values.begin(), values.end());
    if (call_function(reference(method), with_self, keywords)) return;
  }
  values.insert(values.begin(), {reference(top().code), callee});
  complete_native(helper::native, call_without_frame, values, keywords);
}

bool Recorder::call_protocol(std::string_view name, std::initializer_list<Ref> values) {
  return frames_.size() + 3 <= most_frames && call_function(hidden_function(vm, "protocols", name), values);
}

Ref Recorder::default_of(Ref function, std::size_t index) {
  const Ref defaults = load(function, member::function_defaults);
  observe(is_same(defaults, Value()));
  promote(load(defaults, member::tuple_length));
  return load(defaults, member::tuple_item(index));
}

bool Recorder::bind_parameters(Ref function, Refs values, Tuple* keywords, std::vector<Ref>& parameters) {
  auto* concrete = value(function).as<Function>();
  const std::size_t positional_count = values.size() - (keywords != nullptr ? keywords->length : 0);
  std::vector<ArgumentSource> sources(concrete->code->signature.parameter_count());
  if (sources.size() > most_inline_items || values.size() > most_inline_items) return false;
  if (!plan_binding(vm, concrete, positional_count, keywords, sources.data())) return false;
  const auto is_taken = [&](std::size_t argument) {
    return std::ranges::any_of(
        sources, [&](ArgumentSource source) { return source.from == From::argument && source.index == argument; });
  };
  for (const ArgumentSource source : sources) {
    switch (source.from) {
      case From::argument: parameters.push_back(values[source.index]); break;
      case From::positional_default: parameters.push_back(default_of(function, source.index)); break;
      case From::keyword_default:
        // The dict stays as it is until the function is marked as changed.
        if (!is_constant(function) || (concrete->flags & Function::was_changed) != 0) return false;
        parameters.push_back(reference(concrete->keyword_defaults->entries[source.index].value));
        break;
      case From::extra_positional:
        parameters.push_back(
            new_tuple(values.first(positional_count).subspan(std::min<std::size_t>(source.index, positional_count))));
        break;
      case From::extra_keywords: {
        std::vector<Ref> extras;
        for (std::size_t argument = positional_count; argument < values.size(); ++argument) {
          const Ref name = reference(keywords->at(static_cast<std::int64_t>(argument - positional_count)));
          if (!is_taken(argument)) extras.insert(extras.end(), {name, values[argument]});
        }
        parameters.push_back(new_dict(extras));
        if (parameters.back() == Ref::none) return false;
        break;
      }
    }
  }
  return true;
}

// The obstacle is for the script's author to read.
bool Recorder::inline_if(bool condition, const char* obstacle) {
  if (!condition) why_not_inlined = obstacle;
  return condition;
}

bool Recorder::should_inline(const Bytecode* code, Ref function) {
  constexpr std::size_t tiny = 24;
  constexpr std::size_t small = 64;
  constexpr std::size_t huge = 400;
  const Prototype& prototype = code->prototype();
  const std::size_t size = prototype.instructions.size();
  if (!inline_if(frames_.size() < most_frames, "calls are nested too deeply here")) return false;
  if (code->kind != CodeKind::function) return true;  // All that the call does is make the generator.
  const auto copies = std::ranges::count_if(frames_, [&](const InlinedFrame& frame) {
    // Stacked decorators share their code, and are not recursion.
    return frame.code == code && (code->free_count == 0 || value(frame.function) == value(function));
  });
  if (code->is_hidden) return inline_if(copies < 3, "it is recursive");
  // A copy of what is long or forks often would cost more to compile than the call does to make.
  constexpr std::int32_t most_operations = 700;
  constexpr std::int32_t most_branch_bridges = 8;
  if (code->inlined_size > most_operations || (code->branch_bridges > most_branch_bridges && makes_calls(code)))
    return inline_if(false, code->inlined_size > most_operations ? "it is too long" : "it takes many different paths");
  if (copies > 0)
    return inline_if(copies == 1 && size <= tiny && prototype.loop_count == 0 && !is_frugal && !is_polymorphic_,
                     "it is recursive");
  if ((is_frugal || is_polymorphic_) && makes_calls(code) && (size > tiny || frames_.size() > 2 || is_frugal))
    return inline_if(
        false, is_frugal ? "the code around the call takes many different paths" : "the call sees several classes");
  return inline_if(size <= (prototype.loop_count == 0 ? huge : small), "it is too long");
}

Ref Recorder::call_compiled(Ref code, Ref function, Refs parameters) {
  const std::int32_t exit = exit_at(top().position, ExitKind::interrupt);
  guard_through(exit, Opcode::guard_true,
                {apply(Opcode::int_less, integer(depth_margin), load(vm_address(), member::depth_left))});
  guard_through(exit, Opcode::guard_no_poll, {});
  std::vector<Ref> arguments{code, function};
  std::vector<Word> concrete;
  for (const Ref parameter : parameters) {
    arguments.push_back(parameter);
    concrete.push_back(word(parameter));
  }
  ResOperation operation{Opcode::call_assembler, arguments};
  operation.depth = static_cast<std::uint8_t>(frames_.size() - (is_resumer(value(code).as<Bytecode>()) ? 1 : 0));
  vm.execution.depth_left -= operation.depth;
  const Value outcome = call_bound(vm, value(function).as<Function>(), concrete);
  vm.execution.depth_left += operation.depth;
  may_be_invalid_ = true;
  return append(std::move(operation), outcome.bits());
}

// Given an `instance`, the function is its `__init__`.
bool Recorder::call_function(Ref function, Refs values, Tuple* keywords, Ref instance) {
  Bytecode* code = bytecode_of(value(function).as<Function>());
  const bool inlines = instance != Ref::none ? frames_.size() < most_frames && code->kind == CodeKind::function
                                             : should_inline(code, function);
  if (!inlines && instance != Ref::none) return false;
  depend_on(vm.function_changed);
  // Where only a few closures of this code exist, knowing which one it is makes its cells and defaults constants.
  constexpr std::int64_t few_closures = 8;
  const bool has_own_values = code->free_count != 0 || value(function).as<Function>()->defaults;
  if (inlines && has_own_values && code->closure_count <= few_closures && options_.threshold > few_closures &&
      opcode_of(function) != Opcode::allocate && chain() < 3)
    function = promote(function);
  guard_layout(function);
  promote(load(function, member::function_code));
  std::vector<Ref> parameters;
  if (!bind_parameters(function, values, keywords, parameters)) return false;
  if (!inlines) {
    if (const Ref outcome = call_compiled(reference(code), function, parameters); succeeded(outcome)) complete(outcome);
    return true;
  }
  push(code, function, instance != Ref::none ? ReturnMode::initializer : ReturnMode::outcome);
  top().receiver = instance;
  std::ranges::copy(parameters, top().registers.begin());
  return true;
}

// Through the entry of whichever function it turns out to be.
bool Recorder::call_any_function(Ref function, Refs values) {
  if (!value(function).is<Function>()) return false;
  const Function* concrete = value(function).as<Function>();
  const std::int64_t missing = concrete->code->plain_arity - std::ssize(values);
  if (missing < 0 || missing > (concrete->defaults ? concrete->defaults->length : 0) ||
      values.size() + missing > most_inline_items)
    return false;
  depend_on(vm.function_changed);
  guard_layout(function);
  const Ref code = load(function, member::function_code);
  promote(load(code, member::plain_arity));
  std::vector<Ref> parameters(values.begin(), values.end());
  for (std::int64_t from_end = missing; from_end > 0; --from_end)
    parameters.push_back(default_of(function, concrete->defaults->length - from_end));
  if (const Ref outcome = call_compiled(code, function, parameters); succeeded(outcome)) complete(outcome);
  return true;
}

bool Recorder::construct_through_new(Class* type, Refs values, Tuple* keywords) {
  const AttributePlan maker = plan_get(vm, type, vm.name(Special::construct));
  if (type->overrides(Special::init) || type->native->initialize != nullptr ||
      maker.action != AttributeAction::constant || frames_.size() + 3 > most_frames)
    return false;
  std::vector<Ref> all{reference(maker.target), reference(type)};
  all.insert(all.end(), values.begin(), values.end());
  return call_function(reference(hidden_function(vm, "protocols", "construct")), all, keywords);
}

bool Recorder::construct(Class* type, Refs values, Tuple* keywords) {
  if (Intrinsics intrinsics(*this, values);
      type->spec != nullptr && !is_generic() &&
      (keywords == nullptr ? intrinsics.convert(type) : intrinsics.convert_keywords(type, keywords)))
    return true;
  depend_on(type);
  depend_on(class_of(vm, type));
  if (keywords == nullptr && values.size() <= most_inline_items && is_plain_exception_class(vm, type)) {
    complete(new_exception(type, values));
    return true;
  }
  if (class_of(vm, type)->overrides(Special::call)) {
    const Value method = find_special(vm, type, Special::call);
    std::vector<Ref> with_class{reference(type)};
    with_class.insert(with_class.end(), values.begin(), values.end());
    return method.is<Function>() && call_function(reference(method), with_class, keywords);
  }
  if (type->overrides(Special::construct)) return construct_through_new(type, values, keywords);
  const bool is_exception = type->native->construct == exception_type.construct && type->overrides(Special::init) &&
                            !type->overrides(Special::del);
  if (const Value initializer = find_in_class(vm, type, vm.name(Special::init));
      is_exception && initializer.is<Function>() && values.size() <= most_inline_items) {
    std::vector<Ref> with_self{
        new_exception(type, values.first(values.size() - (keywords != nullptr ? keywords->length : 0)))};
    with_self.insert(with_self.end(), values.begin(), values.end());
    return call_function(reference(initializer), with_self, keywords, with_self[0]);
  }
  const ConstructionPlan plan = plan_construction(vm, type);
  if (plan.shape == nullptr || (plan.initializer == nullptr && !values.empty())) return false;
  const std::size_t size = instance_size(plan.shape, sizeof(Object));
  if (size > largest_cell) return false;
  std::vector<Ref> with_self{allocate(plan.shape->id, Layout::object, size)};
  with_self.insert(with_self.end(), values.begin(), values.end());
  if (plan.initializer != nullptr) return call_function(reference(plan.initializer), with_self, keywords, with_self[0]);
  complete(with_self[0]);
  return true;
}

void Recorder::call_native(NativeFunction* function, Refs values, Tuple* keywords) {
  // What the recorder has seen stays alive for as long as it records.
  if (function->module_name && str_equal(function->module_name, "_objects") && str_equal(function->name, "collect"))
    return abandon("the script asked for a collection");
  if (keywords == nullptr && HostCrossings(*this).call(function, values)) return;
  const bool has_self = function->owner && function->spec->kind == MethodKind::instance;
  const bool is_direct =
      keywords == nullptr && values.size() >= function->fewest_arguments && values.size() <= function->most_arguments &&
      (!has_self || (!is_generic() && has_class(vm, value(values[0]), function->owner) && guard_shape(values[0])));
  if (keywords == nullptr && (is_direct || function->body == nullptr) && !is_generic() &&
      Intrinsics(*this, values).call(function))
    return;
  if (function->body == nullptr && function->script_body &&
      call_function(reference(function->script_body.get()), values, keywords))
    return;
  if (!is_direct || function->body == nullptr) {
    std::vector<Ref> with_callee{reference(function)};
    with_callee.insert(with_callee.end(), values.begin(), values.end());
    return complete_native(helper::native, helpers::call_first, with_callee, keywords);
  }
  // The methods of strings and numbers, and mathematics, have nothing to call back when given only such values.
  const Layout owner = has_self ? function->owner->native->layout : Layout::none;
  const bool is_pure_sort = owner == Layout::str || owner == Layout::integer || owner == Layout::floating ||
                            (!function->owner && function->module_name && str_equal(function->module_name, "math"));
  const bool joins_list =
      owner == Layout::str && str_equal(function->name, "join") && !is_generic() && guard_exact<List>(values[1]);
  const bool is_leaf = joins_list || (is_pure_sort && !is_generic() &&
                                      std::ranges::all_of(values, [&](Ref argument) { return guard_plain(argument); }));
  complete_native(is_leaf ? helper::leaf_native : helper::native, function->body, values);
}

void Recorder::record_primitive(const Instruction& at) {
  const std::vector<Ref> run = run_of(at);
  switch (is_generic() ? PrimitiveId::import_name : static_cast<PrimitiveId>(at.d)) {
    case PrimitiveId::iterate: return record_iterate(run[0]);
    case PrimitiveId::type_of: return complete(reference(guard_shape(run[0])));

    case PrimitiveId::handled_exception:
      if (const Ref handled = load(vm_address(), member::handled); !observe(is_same(handled, Value::none())))
        return complete(handled);
      break;
    case PrimitiveId::special_method:
      if (const Value found = find_in_class(vm, guard_shape(run[0]), value(run[1]).as<Str>()); found.is<Function>()) {
        promote(run[1]);
        return complete(bind(reference(found), run[0]));
      }
      break;
    case PrimitiveId::unpack_with_star:
      if (const Ref targets = unpack_with_star(run[0], run[1], run[2]); targets != Ref::none) return complete(targets);
      break;
    case PrimitiveId::prepend:
      if (value(run.back()).is_exact<Tuple>() && value(run.back()).as<Tuple>()->length + run.size() <= 12) {
        std::vector<Ref> items(run.begin(), run.end() - 1);
        const std::int64_t count = number(promote(plain_length(run.back())));
        for (std::int64_t index = 0; index < count; ++index) items.push_back(item_at(run.back(), integer(index)));
        return complete(new_tuple(items));
      }
      break;
    default:
      if (!is_generic() && Intrinsics(*this, run).primitive(static_cast<PrimitiveId>(at.d))) return;
  }
  complete_native(helper::native, primitive_at(at.d).body, run);
}

}  // namespace viper::jit

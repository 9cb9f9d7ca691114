#include "jit/profiler/evidence.h"

#include <utility>

#include "jit/recorder/recorder.h"
#include "jit/trace/execute.h"
#include "runtime/objects/int.h"
#include "runtime/objects/name_cell.h"
#include "runtime/objects/str.h"

namespace viper::jit {
namespace {

std::string text_of(const Str* name) { return printable(to_utf8(name)); }

SeenType type_of(const Vm& vm, Value value) {
  if (value.is_none()) return {"None"};
  const Class* type = class_of(vm, value);
  return {text_of(type->name), "", type->spec == nullptr ? word_of(type) : 0,
          value.is_exact<BigInt>() && !is_wide_int(value) && !is_uint(value)};
}

SeenType type_with_attributes(const Vm& vm, Value value) {
  if (value.is<Class>()) return {"class " + text_of(value.as<Class>()->name), "", value.bits()};
  SeenType type = type_of(vm, value);
  for (const Shape* shape = shape_of(vm, value); shape->parent && shape->name; shape = shape->parent)
    type.attributes.insert(0, text_of(shape->name) + (type.attributes.empty() ? "" : ", "));
  return type;
}

SeenType type_of_callee(const Vm& vm, Value callee) {
  if (callee.is<BoundMethod>()) callee = callee.as<BoundMethod>()->function;
  if (callee.is<Function>()) {
    const Code* code = callee.as<Function>()->code;
    return {text_of(code->qualified_name), "", word_of(code)};
  }
  if (callee.is<Class>()) return {text_of(callee.as<Class>()->name), "", callee.bits()};
  return callee.is<NativeFunction>() ? SeenType{text_of(callee.as<NativeFunction>()->name)} : type_of(vm, callee);
}

// Registers also hold markers that belong to no class.
bool has_type(Value value) { return value && kind_bit_of(value) != KindBit::other; }

bool is_filling_in(const ResOperation& operation, Ref object) {
  const Opcode opcode = operation.opcode;
  if (opcode == Opcode::write_barrier || opcode == Opcode::interior) return true;
  return opcode == Opcode::store && operation[0] == object;
}

Escape::Way way_of(const ResOperation& use, Ref object) {
  using enum Escape::Way;
  switch (use.opcode) {
    case Opcode::store: return stored;
    case Opcode::store_element: return use[2] == object ? stored : indexed;
    case Opcode::load_element: return indexed;
    case Opcode::call:
    case Opcode::call_assembler: return passed;
    case Opcode::finish: return returned;
    case Opcode::jump:
    case Opcode::label: return carried;
    case Opcode::reserve_list: return grown;
    default: return needed;
  }
}

}  // namespace

void note_types(Journal& journal, Recorder& recorder, std::span<Step> steps) {
  const Vm& vm = recorder.vm;
  const Context& context = *recorder.context();
  Step& step = steps.back();
  step.is_generic = recorder.is_generic();
  if (steps.size() > 1) {
    Step& last = steps[steps.size() - 2];
    last.why_not_inlined = std::exchange(recorder.why_not_inlined, "");
    const Instruction& done = journal.routines.instruction_at(last.site->position);
    const bool is_same_frame =
        last.site->caller == step.site->caller && last.site->position.routine == step.site->position.routine;
    if (is_same_frame && traits_of(done.operation).a == Role::out && has_type(recorder.peek_register(done.a)))
      last.result = journal.intern(type_of(vm, recorder.peek_register(done.a)));
  }

  const auto note = [&](Register source, SeenType (*describe)(const Vm&, Value) = type_of) {
    if (const Value value = recorder.peek_register(source); has_type(value))
      step.operands.push_back({source, journal.intern(describe(vm, value))});
  };
  const Instruction& at = context.instruction();
  switch (at.operation) {
    case Operation::loop_header:
      for (const Register live : context.live_registers(ExitKind::anchor))
        if (live < std::ssize(context.code->prototype().variable_names)) note(live);
      return;
    case Operation::get_attribute:
    case Operation::load_method: return note(at.b, type_with_attributes);
    case Operation::set_attribute: return note(at.a, type_with_attributes);
    case Operation::call:
      note(at.b, type_of_callee);
      if (at.flags != 0) note(static_cast<Register>(at.b + 1));
      return;
    case Operation::set_item: note(at.a); return note(at.b);
    case Operation::get_slice:
    case Operation::unary:
    case Operation::for_prepare:
    case Operation::format:
    case Operation::unpack: return note(at.b);
    case Operation::is:
    case Operation::jump_if_is:
    case Operation::jump_if_matches: return;
    default:
      if (traits_of(at.operation).b != Role::value || traits_of(at.operation).c != Role::value) return;
      note(at.b);
      note(at.c);
  }
}

void note_escapes(const Vm& vm, const Trace& optimized, TraceRecord& record) {
  const auto type_name = [&](Ref object) {
    return text_of(shape_with_id(vm, optimized[object].descriptor<Allocation>().shape)->type->name);
  };
  std::vector<std::pair<std::int32_t, Ref>> taken_along;
  for (std::size_t index = 0; index < optimized.size(); ++index) {
    const ResOperation& use = optimized.operations[index];
    if (use.opcode == Opcode::allocate) {
      const bool is_inherited = use.origin == Ref::none || index_of(use.origin) < record.steps[0].first_operation;
      record.escapes[static_cast<std::int32_t>(index)] = {type_name(static_cast<Ref>(index)), "", is_inherited};
    }
    for (Ref argument : use.arguments()) {
      if (optimized[argument].opcode == Opcode::interior) argument = optimized[argument][0];
      const auto found = record.escapes.find(static_cast<std::int32_t>(argument));
      if (found == record.escapes.end() || found->second.way != Escape::Way::unknown) continue;
      if (is_filling_in(use, argument)) {
        if (use[0] == argument) record.operations[index].allocation = found->first;
        continue;
      }
      found->second.way = way_of(use, argument);
      found->second.step = record.operations[index].step;
      const auto owner =
          use.opcode == Opcode::store ? record.escapes.find(static_cast<std::int32_t>(use[0])) : record.escapes.end();
      if (owner != record.escapes.end() && owner->second.way == Escape::Way::unknown)
        taken_along.emplace_back(found->first, use[0]);
    }
  }
  // An object is filled in before the one that holds it.
  for (auto pair = taken_along.rbegin(); pair != taken_along.rend(); ++pair) {
    const Escape& owner = record.escapes[static_cast<std::int32_t>(pair->second)];
    Escape& escape = record.escapes[pair->first];
    escape = {escape.type, owner.type, escape.is_inherited, owner.way, owner.step};
  }
}

Change identify_change(const Vm& vm, const Watchpoint* watchpoint, std::span<const Value> constants) {
  using enum Change::Sort;
  if (watchpoint == &vm.function_changed) return {function};
  for (const Value constant : constants) {
    if (constant.is<Class>() && watchpoint == &constant.as<Class>()->changed)
      return {type, text_of(constant.as<Class>()->name)};
    if (constant.is<NameCell>()) {
      const auto* cell = constant.as<NameCell>();
      if (watchpoint == &cell->changed) return {name, text_of(cell->name)};
      if (watchpoint == &cell->kind.widened) return {name_type, text_of(cell->name)};
    }
    for (const Shape* at = constant.is<Shape>() ? constant.as<Shape>() : nullptr; at != nullptr; at = at->parent) {
      if (watchpoint == &at->left) return {shape, text_of(at->type->name)};
      if (watchpoint == &at->kind.widened) return {field_type, text_of(at->name), text_of(at->type->name)};
    }
  }
  return {};
}

}  // namespace viper::jit

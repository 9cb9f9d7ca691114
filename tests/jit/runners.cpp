#include "tests/jit/runners.h"

#include <doctest/doctest.h>

#include "jit/trace/execute.h"
#include "jit/trace/text.h"
#include "runtime/vm.h"

namespace viper::jit::testing {
namespace {

bool is_true_of(const Knowledge& known, Type type, Word word) {
  if (type != Type::reference) return type == Type::floating || known.range.contains(static_cast<std::int64_t>(word));
  const Value value = Value::from_bits(word);
  if ((kind_bit_of(value) & known.kinds) == 0) return false;
  return known.shape.id == no_shape || !value.is_object() || value.as_object()->shape == known.shape.id;
}

bool is_true_of(const VirtualState& state, std::span<const Word> values) {
  for (std::size_t index = 0; index < state.variables.size(); ++index)
    if (!is_true_of(state.variables[index].knowledge, state.variables[index].type, values[index])) return false;
  return true;
}

// What the table of operations asks of the arguments.
bool may_run(const ResOperation& operation, std::span<const Word> arguments) {
  const auto number = [&](std::size_t index) { return static_cast<std::int64_t>(arguments[index]); };
  const auto value = [&] { return Value::from_bits(arguments[0]); };
  switch (operation.opcode) {
    case Opcode::int_floor_divide:
    case Opcode::int_modulo: return number(1) > 0;
    case Opcode::int_shift_left:
    case Opcode::uint_shift_right:
    case Opcode::int_shift_right: return arguments[1] < 64;
    case Opcode::box_small_int: return Value::fits_small_int(number(0));
    case Opcode::box_bool: return arguments[0] < 2;
    case Opcode::box_character: return arguments[0] < 256;
    case Opcode::unbox_int: return value().is_small_int();
    case Opcode::unbox_wide_int: return is_wide_int(value());
    case Opcode::unbox_uint: return is_uint(value());
    case Opcode::unbox_float: return value().is_float();
    case Opcode::unbox_bool: return value().is_bool();
    case Opcode::guard_shape: return value().is_object();
    case Opcode::guard_shape_or_none: return value().is_object() || value().is_none();
    case Opcode::assume_range: return Range{number(1), number(2)}.contains(number(0));
    case Opcode::assume_kind: return (kind_bit_of(value()) & operation.word) != 0;
    case Opcode::assume_shape:
      return is_true_of({.shape = operation.descriptor<KnownShape>()}, Type::reference, arguments[0]);
    case Opcode::label:
    case Opcode::jump: return operation.word == 0 || is_true_of(operation.descriptor<TargetToken*>()->state, arguments);
    default: return true;
  }
}

}  // namespace

std::size_t Evaluator::add(const Trace& trace, std::optional<GuardId> origin) {
  const std::size_t number = traces.size();
  traces.push_back(trace);
  if (origin) bridges_[*origin] = number;
  for (std::size_t position = 0; position < trace.size(); ++position)
    if (trace.operations[position].opcode == Opcode::label)
      labels_[trace.operations[position].word] = {number, position};
  return number;
}

Outcome Evaluator::run(std::size_t trace, std::span<const Word> inputs) {
  GuardId at{};
  std::vector<Word> results;
  std::vector<Word> incoming;
  std::size_t next_input = 0;
  bool overflowed = false;
  const auto go_to = [&](GuardId place, std::vector<Word> values) {
    at = place;
    results.resize(traces[at.trace].size());
    incoming = std::move(values);
    next_input = 0;
  };
  const auto read = [&](std::span<const Ref> refs) {
    std::vector<Word> words;
    for (const Ref ref : refs)
      words.push_back(traces[at.trace].is_constant(ref) ? traces[at.trace][ref].word : results[index_of(ref)]);
    return words;
  };

  for (go_to({trace, 0}, {inputs.begin(), inputs.end()});;) {
    const GuardId here{at.trace, at.position++};
    const ResOperation& operation = traces[here.trace].operations[here.position];
    if (operation.opcode == Opcode::constant || operation.opcode == Opcode::removed) continue;
    const std::vector<Word> arguments = read(operation.arguments());
    const auto fail = [&](const std::string& problem) {
      FAIL(problem, " in trace ", here.trace, " at ", to_lines(traces[here.trace])[here.position]);
    };
    if (!may_run(operation, arguments)) fail("an assumption is untrue");
    switch (operation.opcode) {
      case Opcode::input: results[here.position] = incoming.at(next_input++); continue;
      case Opcode::label: go_to(at, arguments); continue;
      case Opcode::jump:
        go_to(labels_.at(operation.word), arguments);
        ++at.position;
        continue;
      case Opcode::finish: return {std::nullopt, arguments};
      case Opcode::guard_not_invalidated:
      case Opcode::guard_no_poll:
        if (vm_.execution.poll_word < stack_position()) continue;
        break;
      case Opcode::guard_no_overflow:
      case Opcode::guard_overflow:
        if (overflowed == (operation.opcode == Opcode::guard_overflow)) continue;
        break;
      default:
        if (is_checked(operation.opcode)) overflowed = overflows(operation.opcode, arguments[0], arguments[1]);
        if (!operation.is_guard()) results[here.position] = execute(vm_, operation, arguments);
        if (!operation.is_guard() || guard_holds(operation, arguments)) continue;
    }
    const Exit& exit = exit_of(here);
    std::vector<Word> values = read(exit.values);
    if (exit.state && !is_true_of(*exit.state, values)) fail("the exit knows something untrue");
    if (!bridges_.contains(here)) return {here, std::move(values)};
    go_to({bridges_[here], 0}, std::move(values));
  }
}

Compiled::Compiled(Vm& vm, bool stress_guards) : backend(vm, {.on_exit = on_exit}, stress_guards) {}

GuardDescriptor& Compiled::descriptor_of(GuardId guard) { return *descriptors_.at(guard); }

std::size_t Compiled::add(const Trace& trace, std::optional<GuardId> origin) {
  const std::size_t number = traces.size();
  traces.push_back(trace);
  codes.push_back(backend.assemble(trace, origin ? &descriptor_of(*origin) : nullptr));
  REQUIRE(codes.back().get() != nullptr);
  std::size_t guard_count = 0;
  for (std::size_t position = 0; position < trace.size(); ++position) {
    if (!trace.operations[position].is_guard()) continue;
    GuardDescriptor& descriptor = codes.back()->guards.at(guard_count++);
    sites_.push_back({this, {number, position}});
    descriptor.owner = &sites_.back();
    descriptors_[{number, position}] = &descriptor;
  }
  if (origin) backend.redirect(descriptor_of(*origin), codes.back().get());
  return number;
}

Outcome Compiled::run(std::size_t trace, std::span<const Word> inputs) {
  outcome_ = {};
  if (backend.stress_countdown == 0) backend.stress_countdown = 23;
  std::copy(inputs.begin(), inputs.end(), backend.arguments.begin());
  const Value result = backend.enter(codes[trace]->start);
  if (!outcome_.guard) outcome_.values = {result.bits()};
  return outcome_;
}

Value Compiled::on_exit(Vm& /*vm*/, GuardDescriptor& guard, const MachineState& machine) {
  const Site& site = *static_cast<Site*>(guard.owner);
  site.runner->outcome_.guard = site.guard;
  for (const Location location : guard.locations)
    site.runner->outcome_.values.push_back(read_location(machine, location));
  return Value::none();
}

}  // namespace viper::jit::testing

// Checks a trace against the table of operations and the rules in trace.h.
#include "jit/trace/verifier.h"

#include <algorithm>

#include "jit/trace/text.h"
#include "jit/trace/vocabulary.h"
#include "runtime/gc/heap.h"

namespace viper::jit {
namespace {

using Fault = std::string_view;  // empty if all is well
using Form = VirtualState::Node::Form;

bool is_value_type(Type type) { return type != Type::nothing && type != Type::varies; }
bool fits(Type type, char letter) { return letter == '?' || vocabulary::letter_of(type) == letter; }
bool is_overflow_guard(Opcode opcode) {
  return opcode == Opcode::guard_no_overflow || opcode == Opcode::guard_overflow;
}
bool ends_trace(Opcode opcode) { return opcode == Opcode::jump || opcode == Opcode::finish || opcode == Opcode::exit; }

Fault check_place(Place place, Type content) {
  if (!std::has_single_bit(place.size) || place.size > 8) return "a place has 1, 2, 4 or 8 bytes";
  if ((place.size != 8 || place.is_length != 0) && content != Type::integer) return "this place holds an integer";
  return {};
}

Fault check_allocation(Allocation allocation) {
  return allocation.size < sizeof(Object) || allocation.size > largest_cell ? "the allocation does not fit a cell" : "";
}

Fault check_object(const VirtualState& state, const VirtualState::Node& object) {
  if (std::size_t{object.operand} + object.field_count > state.fields.size()) return "a virtual's fields are missing";
  const auto allocation = std::bit_cast<Allocation>(object.word);
  for (const auto& [place, node] : state.fields_of(object)) {
    if (node >= state.nodes.size()) return "a virtual's field has no node";
    if (place.offset < 0 || place.offset > allocation.size - place.size) return "a field lies outside its virtual";
    if (const Fault fault = check_place(place, state.nodes[node].type); !fault.empty()) return fault;
  }
  return check_allocation(allocation);
}

Fault check_derived(const VirtualState& state, const VirtualState::Node& node) {
  if (node.operand >= state.nodes.size()) return "a node of the state has no operand";
  const VirtualState::Node& operand = state.nodes[node.operand];
  if (operand.form == Form::box || operand.form == Form::interior) return "boxes and interiors do not nest";
  if (node.form == Form::interior) return operand.type == Type::reference ? "" : "an interior needs a reference";
  if (node.word >= opcode_traits.size() || !is_box(static_cast<Opcode>(node.word))) return "a box has no box opcode";
  return fits(operand.type, opcode_traits[node.word].arguments[0]) ? "" : "a box holds the wrong type";
}

Fault check_call(const VirtualState& state, const VirtualState::Node& call) {
  if (std::size_t{call.operand} + call.field_count > state.fields.size())
    return "a deferred call's arguments are missing";
  for (const VirtualState::Member& argument : state.fields_of(call))
    if (argument.node >= &call - state.nodes.data()) return "a deferred call comes before its argument";
  return std::bit_cast<const Helper*>(call.word)->purity == Helper::Purity::deferrable ? ""
                                                                                       : "this call cannot be deferred";
}

Fault check_node(const VirtualState& state, const VirtualState::Node& node) {
  if (node.form == Form::constant) return is_value_type(node.type) ? "" : "a constant of the state has no type";
  if (node.form == Form::variable) {
    if (node.operand >= state.variables.size()) return "a node of the state has no variable";
    return node.type == state.variables[node.operand].type ? "" : "a node's type is not its variable's";
  }
  if (node.type != Type::reference) return "a virtual is a reference";
  if (node.form == Form::call) return check_call(state, node);
  return node.form == Form::object ? check_object(state, node) : check_derived(state, node);
}

Fault check_state(const VirtualState& state) {
  for (const VirtualState::NodeIndex slot : state.slots)
    if (slot >= state.nodes.size()) return "a slot has no node";
  for (const auto& [base, member] : state.delayed_stores)
    if (std::max(base, member.node) >= state.nodes.size()) return "a delayed store has no node";
  for (const VirtualState::Node& node : state.nodes)
    if (const Fault fault = check_node(state, node); !fault.empty()) return fault;
  return {};
}

class Verifier {
 public:
  explicit Verifier(const Trace& trace) : trace_(trace) {}

  std::string run() {
    for (position_ = 0; position_ < trace_.size(); ++position_) {
      const ResOperation& operation = trace_.operations[position_];
      if (operation.opcode == Opcode::removed) continue;
      if (operation.opcode == Opcode::constant) {
        if (!is_value_type(operation.type)) return "a constant has no type";
        continue;
      }
      // Each check may rely on those before it.
      for (const auto check : {&Verifier::check_arguments, &Verifier::check_result, &Verifier::check_order,
                               &Verifier::check_particulars, &Verifier::check_exit}) {
        if (const Fault fault = (this->*check)(operation); !fault.empty())
          return std::string(fault) + ": " + to_lines(trace_)[position_];
      }
      advance(operation);
    }
    return has_ended() ? "" : "the trace does not end with a jump, a finish or an exit";
  }

 private:
  bool has_ended() const { return previous_ != Ref::none && ends_trace(trace_[previous_].opcode); }
  Type type_of(Ref ref) const { return trace_[ref].type; }

  void advance(const ResOperation& operation) {
    previous_ = static_cast<Ref>(position_);
    if (operation.opcode == Opcode::label) {
      scope_start_ = position_;
      awaited_inputs_ = operation.arguments();
    }
    if (operation.opcode != Opcode::input) {
      is_at_start_ = false;
    } else if (!is_at_start_) {
      awaited_inputs_ = awaited_inputs_.subspan(1);
    }
  }

  Fault check_uses(std::span<const Ref> refs) const {
    for (const Ref ref : refs) {
      if (index_of(ref) >= trace_.size()) return "uses a value that does not exist";
      if (trace_[ref].opcode == Opcode::removed) return "uses a value that was removed";
      if (!is_value_type(type_of(ref))) return "uses an operation that has no result";
      if (trace_.is_constant(ref)) continue;
      if (index_of(ref) >= position_) return "uses a value before its definition";
      if (index_of(ref) < scope_start_) return "uses a value from before the label";
    }
    return {};
  }

  Fault check_arguments(const ResOperation& operation) const {
    if (const Fault fault = check_uses(operation.arguments()); !fault.empty()) return fault;
    const std::string_view letters = traits_of(operation.opcode).arguments;
    if (letters == "*") return {};
    if (letters.size() != operation.arguments().size()) return "has the wrong number of arguments";
    for (std::size_t index = 0; index < letters.size(); ++index)
      if (!fits(type_of(operation[index]), letters[index])) return "an argument has the wrong type";
    return {};
  }

  Fault check_result(const ResOperation& operation) const {
    Type expected = traits_of(operation.opcode).result;
    if (operation.opcode == Opcode::call) {
      if (operation.word == 0) return "a call needs a helper";
      expected = operation.descriptor<const Helper*>()->result;
    }
    const bool is_right = expected == Type::varies ? is_value_type(operation.type) : operation.type == expected;
    return is_right ? "" : "the result has the wrong type";
  }

  Fault check_order(const ResOperation& operation) const {
    if (has_ended()) return "comes after the end of the trace";
    if (!awaited_inputs_.empty()) {
      if (operation.opcode != Opcode::input) return "the label needs an input for each argument";
      return operation.type == type_of(awaited_inputs_[0]) ? ""
                                                           : "the input's type is not that of the label's argument";
    }
    if (operation.opcode == Opcode::input && !is_at_start_) return "an input belongs at the start or to a label";
    const bool follows_checked = previous_ != Ref::none && is_checked(trace_[previous_].opcode);
    if (!is_overflow_guard(operation.opcode)) return follows_checked ? "stands where an overflow guard must" : "";
    return follows_checked && operation[0] == previous_ ? "" : "does not directly follow its checked operation";
  }

  Fault check_particulars(const ResOperation& operation) const {
    switch (operation.opcode) {
      case Opcode::label:
      case Opcode::jump: return check_target(operation);
      case Opcode::load:
      case Opcode::load_element: return check_access(operation, operation.type);
      case Opcode::store:
      case Opcode::store_element: return check_access(operation, type_of(operation.arguments().back()));
      case Opcode::allocate: return check_allocation(operation.descriptor<Allocation>());
      case Opcode::call: return check_call(operation.arguments(), *operation.descriptor<const Helper*>());
      case Opcode::call_assembler: return operation.arguments().size() < 2 ? "needs a bytecode and a function" : "";
      case Opcode::guard_value:
        if (type_of(operation[0]) != type_of(operation[1]) || type_of(operation[0]) == Type::floating)
          return "compares two integers or two references";
        return trace_.is_constant(operation[1]) ? "" : "the expected value must be a constant";
      case Opcode::assume_range:
        return trace_.is_constant(operation[1]) && trace_.is_constant(operation[2]) ? "" : "bounds must be constants";
      default: return {};
    }
  }

  Fault check_access(const ResOperation& operation, Type content) const {
    if (type_of(operation[0]) == Type::floating) return "a float is no address";
    return check_place(operation.descriptor<Place>(), content);
  }

  Fault check_call(std::span<const Ref> arguments, const Helper& helper) const {
    if (helper.convention == Helper::Convention::native) {
      const bool is_complete =
          arguments.size() >= 2 && trace_.is_constant(arguments[0]) && trace_.is_constant(arguments[1]);
      return is_complete ? "" : "a native call starts with two constants";
    }
    if (helper.convention == Helper::Convention::host)
      return !arguments.empty() && trace_.is_constant(arguments[0]) ? "" : "a host call starts with a constant";
    if (helper.result == Type::floating) {
      const bool are_floats = std::ranges::all_of(arguments, [&](Ref ref) { return type_of(ref) == Type::floating; });
      return are_floats && !arguments.empty() && arguments.size() <= 2 ? "" : "this helper takes one or two floats";
    }
    const std::size_t most = helper.convention == Helper::Convention::with_vm ? 5 : 6;
    return arguments.size() > most ? "a helper takes at most six words" : "";
  }

  std::vector<Type> types_of(std::span<const Ref> refs) const {
    std::vector<Type> types;
    for (const Ref ref : refs) types.push_back(type_of(ref));
    return types;
  }

  Fault check_target(const ResOperation& operation) const {
    const auto* token = operation.descriptor<const TargetToken*>();
    if (token == nullptr) return {};
    const std::vector<Type> given = types_of(operation.arguments());
    for (const ResOperation& earlier : std::span(trace_.operations).first(position_)) {
      if (earlier.opcode != Opcode::label || earlier.word != operation.word) continue;
      if (operation.opcode == Opcode::label) return "the label is defined twice";
      if (types_of(earlier.arguments()) != given) return "the arguments do not match the label's";
    }
    if (token->state.nodes.empty()) return {};
    std::vector<Type> expected;
    for (const VirtualState::Variable& variable : token->state.variables) expected.push_back(variable.type);
    for (const Ref ref : token->hoisted) expected.push_back(token->short_preamble[ref].type);
    return given == expected ? check_state(token->state) : "the arguments do not match the label's state";
  }

  Fault check_exit(const ResOperation& operation) const {
    if (operation.exit < 0) return operation.is_guard() ? "a guard needs an exit" : "";
    if (!operation.is_guard() && operation.opcode != Opcode::jump) return "only a guard or a jump has an exit";
    if (static_cast<std::size_t>(operation.exit) >= trace_.exits.size()) return "the exit does not exist";
    const Exit& exit = trace_.exits[static_cast<std::size_t>(operation.exit)];
    if (const Fault fault = check_uses(exit.values); !fault.empty()) return fault;
    if (exit.loop == nullptr && !exit.hoisted.empty()) return "hoisted values need a loop";
    for (const std::int32_t index : exit.hoisted)
      if (index < -1 || index >= std::ssize(exit.values)) return "a hoisted value is not among the exit's";
    if (!exit.state) return {};
    // A bridge gives each of its inputs a place of its own.
    for (const Ref value : exit.values)
      if (trace_.is_constant(value) || std::ranges::count(exit.values, value) > 1)
        return "the values of an exit with a state must be distinct variables";
    if (exit.values.size() < exit.state->variables.size()) return "the exit has too few values for its state";
    for (std::size_t index = 0; index < exit.state->variables.size(); ++index)
      if (type_of(exit.values[index]) != exit.state->variables[index].type) return "an exit's value has the wrong type";
    return check_state(*exit.state);
  }

  const Trace& trace_;
  std::size_t position_ = 0;
  std::size_t scope_start_ = 0;
  Ref previous_ = Ref::none;  // not counting constants and what was removed
  bool is_at_start_ = true;
  std::span<const Ref> awaited_inputs_;  // the arguments of the last label that have no input yet
};

}  // namespace

std::string find_fault(const Trace& trace) { return Verifier(trace).run(); }

}  // namespace viper::jit

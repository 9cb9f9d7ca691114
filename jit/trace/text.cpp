// Prints traces. A trace that the verifier rejects still prints, with `?` for whatever makes no sense.
#include "jit/trace/text.h"

#include <charconv>

#include "jit/trace/vocabulary.h"

namespace viper::jit {
namespace {

using Form = VirtualState::Node::Form;
using Texts = std::vector<std::string>;

template <class Names, class Index>
std::string name_in(const Names& names, Index index) {
  const auto position = static_cast<std::size_t>(index);
  return position < names.size() ? std::string(names[position]) : "?";
}

std::string join(const Texts& parts, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

template <class... Arguments>
std::string digits(Arguments... arguments) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr};
}

// Numbers this large are mostly addresses, masks and limits, which read better in hexadecimal.
std::string integer_text(std::int64_t number) {
  const Word magnitude = number < 0 ? -word_of(number) : word_of(number);
  return magnitude < Word{1} << 40 ? digits(number) : (number < 0 ? "-0x" : "0x") + digits(magnitude, 16);
}

std::string float_text(double number) {
  const std::string text = digits(number);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string constant_text(Type type, Word word, const Spelling& spelling) {
  if (type == Type::integer) return integer_text(static_cast<std::int64_t>(word));
  if (type == Type::floating) return float_text(std::bit_cast<double>(word));
  const Value value = Value::from_bits(word);
  if (value.is_small_int()) return "int(" + integer_text(value.as_small_int()) + ")";
  if (value.is_float()) return "float(" + float_text(value.as_float()) + ")";
  for (const auto& [name, singleton] : vocabulary::singletons)
    if (value == singleton) return std::string(name);
  return "@" + (value.is_object() ? spelling.object(value) : Spelling{}.object(value));
}

std::string place_text(Place place) {
  std::string text = name_in(vocabulary::regions, place.region) + (place.offset < 0 ? "" : "+") + digits(place.offset);
  if (place.name != 0) text += "#" + digits(place.name);
  if (place.size != 8) text += ":u" + digits(place.size * 8);
  return place.is_length != 0 ? text + ":length" : text;
}

std::string allocation_text(Allocation allocation, const Spelling& spelling) {
  const std::string text = join(
      {spelling.shape(allocation.shape), name_in(vocabulary::layouts, allocation.layout), digits(allocation.size)});
  return allocation.flags != 0 ? text + ", flags=" + digits(allocation.flags) : text;
}

std::string kinds_text(Word kinds) {
  if (kinds == KindBit::anything) return "anything";
  Texts names;
  for (std::size_t bit = 0; bit < vocabulary::kinds.size(); ++bit)
    if (((kinds >> bit) & 1) != 0) names.emplace_back(vocabulary::kinds[bit]);
  return names.empty() ? "nothing" : join(names, "|");
}

std::string shape_text(KnownShape shape, const Spelling& spelling) {
  return (shape.is_stable != 0 ? "stable " : "") + spelling.shape(shape.id);
}

std::string opcode_text(Word opcode) {
  return opcode < opcode_traits.size() ? std::string(opcode_traits[opcode].name) : "?";
}

// Virtual objects are numbered as they are met, so the text does not depend on the order of the nodes.
class StatePrinter {
 public:
  StatePrinter(const VirtualState& state, const Texts& variables, const Spelling& spelling)
      : state_(state), variables_(variables), spelling_(spelling), object_names_(state.nodes.size()) {}

  std::string print() {
    Texts slots;
    for (const VirtualState::NodeIndex slot : state_.slots) slots.push_back(node_text(slot));
    Texts stores;
    for (const auto& [base, member] : state_.delayed_stores)
      stores.push_back(node_text(base) + " " + place_text(member.place) + ": " + node_text(member.node));
    Texts definitions;
    while (definitions.size() < objects_.size()) definitions.push_back(definition(objects_[definitions.size()]));
    return "[" + join(slots) + "]" + (stores.empty() ? "" : " storing " + join(stores)) +
           (definitions.empty() ? "" : " where " + join(definitions));
  }

 private:
  std::string node_text(VirtualState::NodeIndex index, bool is_operand = false) {
    if (index >= state_.nodes.size()) return "?";
    const VirtualState::Node& node = state_.nodes[index];
    if (node.form == Form::constant) return constant_text(node.type, node.word, spelling_);
    if (node.form == Form::variable) return name_in(variables_, node.operand);
    if (node.form == Form::object) return object_name(index);
    if (is_operand) return "?";
    if (node.form == Form::call) return call_text(node);
    const std::string operand = node_text(node.operand, true);
    if (node.form == Form::box) return opcode_text(node.word) + "(" + operand + ")";
    return "interior(" + operand + ", " + integer_text(static_cast<std::int64_t>(node.word)) + ")";
  }

  std::string call_text(const VirtualState::Node& call) {
    Texts arguments;
    for (const VirtualState::Member& argument : state_.fields_of(call)) arguments.push_back(node_text(argument.node));
    return "call " + std::string(std::bit_cast<const Helper*>(call.word)->name) + "(" + join(arguments) + ")";
  }

  std::string object_name(VirtualState::NodeIndex index) {
    if (object_names_[index].empty()) {
      object_names_[index] = "v" + digits(objects_.size());
      objects_.push_back(index);
    }
    return object_names_[index];
  }

  std::string definition(VirtualState::NodeIndex index) {
    const VirtualState::Node& object = state_.nodes[index];
    Texts fields;
    if (std::size_t{object.operand} + object.field_count <= state_.fields.size()) {
      for (const VirtualState::Member& field : state_.fields_of(object))
        fields.push_back(place_text(field.place) + ": " + node_text(field.node));
    }
    return object_names_[index] + " = allocate(" + allocation_text(std::bit_cast<Allocation>(object.word), spelling_) +
           ") {" + join(fields) + "}";
  }

  const VirtualState& state_;
  const Texts& variables_;
  const Spelling& spelling_;
  Texts object_names_;
  std::vector<VirtualState::NodeIndex> objects_;
};

class TracePrinter {
 public:
  TracePrinter(const Trace& trace, const Spelling& spelling) : trace_(trace), spelling_(spelling) {
    std::size_t count = 0;
    for (const ResOperation& operation : trace.operations) {
      if (operation.opcode == Opcode::constant) {
        names_.push_back(constant_text(operation.type, operation.word, spelling));
      } else {
        names_.push_back(has_result(operation) ? vocabulary::letter_of(operation.type) + digits(count++) : "?");
      }
    }
  }

  std::string line(std::size_t index) const {
    const ResOperation& operation = trace_.operations[index];
    if (operation.opcode == Opcode::constant || operation.opcode == Opcode::removed) return "";
    std::string text = has_result(operation) ? names_[index] + " = " : "";
    text += std::string(traits_of(operation.opcode).name) + callee_text(operation);
    Texts arguments = names_of(operation.arguments());
    if (std::string descriptor = descriptor_text(operation); !descriptor.empty())
      arguments.push_back(std::move(descriptor));
    text += "(" + join(arguments) + ")";
    if (operation.depth != 0) text += " depth=" + digits(operation.depth);
    if (const Exit* exit = exit_of(operation)) text += " " + exit_text(*exit);
    return text;
  }

  const Exit* exit_of(const ResOperation& operation) const {
    const auto index = static_cast<std::size_t>(operation.exit);
    return operation.opcode != Opcode::removed && index < trace_.exits.size() ? &trace_.exits[index] : nullptr;
  }

 private:
  static bool has_result(const ResOperation& operation) {
    return operation.type != Type::nothing && operation.opcode != Opcode::removed;
  }

  Texts names_of(std::span<const Ref> refs) const {
    Texts names;
    for (const Ref ref : refs) names.push_back(name_in(names_, ref));
    return names;
  }

  std::string callee_text(const ResOperation& operation) const {
    if (operation.word == 0) return "";
    const Descriptor descriptor = traits_of(operation.opcode).descriptor;
    if (descriptor == Descriptor::helper) return " " + std::string(operation.descriptor<const Helper*>()->name);
    return descriptor == Descriptor::target ? " " + spelling_.target(operation.descriptor<const TargetToken*>()) : "";
  }

  std::string descriptor_text(const ResOperation& operation) const {
    switch (traits_of(operation.opcode).descriptor) {
      case Descriptor::number: return integer_text(operation.descriptor<std::int64_t>());
      case Descriptor::place: return place_text(operation.descriptor<Place>());
      case Descriptor::allocation: return allocation_text(operation.descriptor<Allocation>(), spelling_);
      case Descriptor::kinds: return kinds_text(operation.word);
      case Descriptor::shape: return shape_text(operation.descriptor<KnownShape>(), spelling_);
      default: return "";
    }
  }

  std::string exit_text(const Exit& exit) const {
    std::string text = exit.kind == ExitKind::retry ? "" : name_in(vocabulary::exit_kinds, exit.kind) + " ";
    if (exit.chain != 0) text += "chain=" + digits(exit.chain) + " ";
    const Texts values = names_of(exit.values);
    text += exit.state ? StatePrinter(*exit.state, values, spelling_).print() : "[" + join(values) + "]";
    if (exit.loop == nullptr) return text;
    Texts hoisted;
    for (const std::int32_t index : exit.hoisted) hoisted.push_back(index < 0 ? "_" : name_in(values, index));
    return text + " hoisted " + spelling_.target(exit.loop) + "(" + join(hoisted) + ")";
  }

  const Trace& trace_;
  const Spelling& spelling_;
  Texts names_;
};

std::string knowledge_text(const VirtualState::Variable& variable, const Spelling& spelling) {
  const Knowledge& known = variable.knowledge;
  if (variable.type == Type::integer && known.range != Range{})
    return integer_text(known.range.least) + ".." + integer_text(known.range.most);
  if (variable.type != Type::reference) return "";
  if (known.shape.id != no_shape) return kinds_text(known.kinds) + " " + shape_text(known.shape, spelling);
  return known.kinds != KindBit::anything ? kinds_text(known.kinds) : "";
}

}  // namespace

std::string Spelling::object(Value constant) const { return "0x" + digits(constant.bits(), 16); }

std::string Spelling::shape(ShapeId id) const {
  return id < first_dynamic_shape ? name_in(vocabulary::layouts, id) : "shape" + digits(static_cast<std::uint32_t>(id));
}

std::string Spelling::target(const TargetToken* token) const { return "label_" + digits(word_of(token), 16); }

std::string Spelling::source(const Exit& /*exit*/) const { return ""; }

std::vector<std::string> to_lines(const Trace& trace, const Spelling& spelling) {
  const TracePrinter printer(trace, spelling);
  Texts lines;
  for (std::size_t index = 0; index < trace.size(); ++index) lines.push_back(printer.line(index));
  return lines;
}

std::string to_text(const Trace& trace, const Spelling& spelling) {
  const TracePrinter printer(trace, spelling);
  std::string text;
  std::string last_source;
  for (std::size_t index = 0; index < trace.size(); ++index) {
    const std::string line = printer.line(index);
    if (line.empty()) continue;
    const Exit* exit = printer.exit_of(trace.operations[index]);
    if (std::string source = exit != nullptr ? spelling.source(*exit) : ""; !source.empty() && source != last_source) {
      last_source = std::move(source);
      text += "# " + last_source + "\n";
    }
    text += line + "\n";
  }
  return text;
}

std::string to_text(const VirtualState& state, const Spelling& spelling) {
  Texts names;
  Texts assumptions;
  for (const VirtualState::Variable& variable : state.variables) {
    names.push_back(vocabulary::letter_of(variable.type) + digits(names.size()));
    if (const std::string known = knowledge_text(variable, spelling); !known.empty())
      assumptions.push_back(names.back() + ": " + known);
  }
  return StatePrinter(state, names, spelling).print() + (assumptions.empty() ? "" : " with " + join(assumptions));
}

}  // namespace viper::jit

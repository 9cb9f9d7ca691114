// Prints each operand by the role that the bytecode table gives it.
#include "interp/bytecode/disassembler.h"

#include <algorithm>

#include "interp/bytecode/primitives.h"
#include "runtime/objects/float.h"

namespace viper {
namespace {

std::string show_immediate(Value value) {
  if (value.is_small_int()) return std::to_string(value.as_small_int());
  if (value.is_float()) return float_repr(value.as_float());
  if (value.is_bool()) return value.as_bool() ? "True" : "False";
  return value.is_none() ? "None" : "...";
}

std::string show_text(std::string_view text) {
  std::string shown = "'";
  for (const char byte : text) shown += byte == '\n' ? "\\n" : std::string(1, byte);
  return shown + "'";
}

std::string show(const Constant& constant) {
  using enum Constant::Type;
  switch (constant.type) {
    case immediate: return show_immediate(Value::from_bits(constant.bits));
    case big_int: return "int(" + show_text(constant.text) + ", " + std::to_string(constant.bits) + ")";
    case imaginary: return float_repr(std::bit_cast<double>(constant.bits)) + "j";
    case str: return show_text(constant.text);
    case bytes: return "b" + show_text(constant.text);
    case globals: return "globals()";
    default: break;
  }
  std::string items;
  for (const Constant& item : constant.items) items.append(items.empty() ? "" : ", ").append(show(item));
  return constant.type == tuple ? "(" + items + ")" : "{" + items + "}";
}

class Disassembler {
 public:
  explicit Disassembler(std::string_view source) {
    while (!source.empty()) {
      const std::string_view line = source.substr(0, source.find('\n'));
      lines_.push_back(line.substr(std::min(line.find_first_not_of(" \t"), line.size())));
      source.remove_prefix(std::min(line.size() + 1, source.size()));
    }
  }

  std::string run(const Prototype& outermost) {
    std::vector<const Prototype*> waiting{&outermost};
    while (!waiting.empty()) {
      prototype_ = waiting.back();
      waiting.pop_back();
      write_function();
      for (std::size_t index = prototype_->functions.size(); index-- > 0;) {
        waiting.push_back(prototype_->functions[index].get());
      }
    }
    return text_;
  }

 private:
  void write_function() {
    text_ += prototype_->qualified_name + " (" + std::to_string(prototype_->register_count) + " registers)\n";
    std::size_t shown_line = 0;
    for (position_ = 0; position_ < std::ssize(prototype_->instructions); ++position_) {
      const std::size_t line = prototype_->lines[position_];
      if (line != shown_line && line - 1 < lines_.size()) {
        text_.append("  # ").append(std::to_string(line)).append(": ").append(lines_[line - 1]).append("\n");
      }
      shown_line = line;
      write_instruction(prototype_->instructions[position_]);
    }
    for (const Handler& handler : prototype_->handlers) {
      text_ += "  on raising in [" + std::to_string(handler.start) + ", " + std::to_string(handler.end) + ") -> " +
               std::to_string(handler.target) + " with " + show_register(handler.exception) + "\n";
    }
  }

  void write_instruction(const Instruction& instruction) {
    const OperationTraits& traits = traits_of(instruction.operation);
    const std::string number = std::to_string(position_);
    text_.append(number.size() < 6 ? 6 - number.size() : 0, ' ').append(number).append("  ").append(traits.name);
    if (instruction.flags != 0) text_ += "." + std::to_string(instruction.flags);
    const char* separator = " ";
    const auto write = [&](Role role, int operand) {
      if (role == Role::none) return;
      text_.append(separator).append(show_operand(role, operand));
      separator = ", ";
    };
    write(traits.a, instruction.a);
    write(traits.b, instruction.b);
    write(traits.c, instruction.c);
    if (instruction.operation == Operation::primitive) {
      text_.append(separator).append(primitive_at(instruction.d).name);
    } else {
      write(traits.d, instruction.d);
    }
    text_ += '\n';
  }

  std::string show_operand(Role role, int operand) const {
    const auto constant = [this](int index) { return show(prototype_->constants[index]); };
    switch (role) {
      case Role::number: return std::to_string(operand);
      case Role::value: return operand < 0 ? constant(~operand) : show_register(operand);
      case Role::target: return "-> " + std::to_string(position_ + operand);
      case Role::constant: return constant(operand);
      case Role::global: return prototype_->global_names[operand];
      case Role::attribute: return constant(prototype_->attribute_sites[operand]);
      case Role::call_site:
        return prototype_->call_sites[operand] < 0 ? "()" : constant(prototype_->call_sites[operand]);
      case Role::function: return prototype_->functions[operand]->qualified_name;
      default: return show_register(operand);
    }
  }

  std::string show_register(int index) const {
    if (index < std::ssize(prototype_->variable_names)) return prototype_->variable_names[index];
    return "%" + std::to_string(index);
  }

  std::vector<std::string_view> lines_;
  const Prototype* prototype_ = nullptr;
  std::int32_t position_ = 0;
  std::string text_;
};

}  // namespace

std::string disassemble(const Prototype& prototype, std::string_view source) {
  return Disassembler(source).run(prototype);
}

}  // namespace viper

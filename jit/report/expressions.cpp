#include "jit/report/expressions.h"

#include <algorithm>
#include <charconv>

#include "interp/bytecode/dataflow.h"
#include "interp/bytecode/primitives.h"
#include "interp/frame.h"
#include "jit/profiler/routines.h"

namespace viper::jit {
namespace {

#define VIPER_AS_SYMBOL(name, symbol, stem) symbol,
constexpr std::array binary_symbols{VIPER_BINARY_OPERATORS(VIPER_AS_SYMBOL)};
constexpr std::array comparison_symbols{"<", "<=", "==", "!=", ">", ">="};

class Speller {
 public:
  explicit Speller(const Prototype& prototype) : prototype_(prototype) {}

  std::string operand(std::int32_t position, int source, int depth) const {
    if (source < 0) return constant(prototype_.constants[~source]);
    if (source < std::ssize(prototype_.variable_names)) return prototype_.variable_names[source];
    const std::int32_t definition = definition_of(position, source);
    return definition < 0 || depth > deepest ? unknown() : instruction(definition, depth + 1);
  }

  std::string instruction(std::int32_t position, int depth) const {
    const Instruction& at = prototype_.instructions[position];
    const auto plain = [&](int source) { return operand(position, source, depth); };
    // In brackets if it binds less tightly than that.
    const auto binding = [&](int source, int least) {
      const std::string text = plain(source);
      const bool is_temporary = source >= std::ssize(prototype_.variable_names) && text != unknown();
      const std::int32_t definition = is_temporary ? definition_of(position, source) : -1;
      return definition >= 0 && precedence_of(prototype_.instructions[definition]) < least ? "(" + text + ")" : text;
    };
    const auto tight = [&](int source) { return binding(source, tightest); };
    const auto infix = [&](const std::string& symbol) {
      const int own = is_infix(at) ? precedence_of(at) : 0;
      return binding(at.b, own == 0 || at.operation == Operation::power ? own + 1 : own) + " " + symbol + " " +
             binding(at.c, own + 1);
    };
    const auto listed = [&](int first, int count) {
      if (count > 3) return unknown();
      std::string text;
      for (int index = 0; index < count; ++index) text += (index != 0 ? ", " : "") + plain(first + index);
      return text;
    };
    const auto attribute = [&] { return "." + prototype_.constants[prototype_.attribute_sites[at.d]].text; };
    const auto bound = [&](int source) { return plain(source) == "None" ? "" : plain(source); };
    using enum Operation;
    switch (at.operation) {
      case move:
      case for_prepare:
      case unpack:
      case jump_if: return plain(at.b);
      case load_constant: return constant(prototype_.constants[at.d]);
      case load_global:
      case store_global: return prototype_.global_names[at.d];
      case load_cell: return plain(at.b);
      case store_cell: return plain(at.a);
      case load_free: return prototype_.free_names[at.b];
      case store_free: return prototype_.free_names[at.a];
      case unary: return at.flags <= 2 ? "-+~"[at.flags] + tight(at.b) : unknown();
      case compare: return infix(comparison_symbols[at.flags]);
      case contains: return infix(at.flags != 0 ? "not in" : "in");
      case jump_if_contains: return infix("in");
      case get_attribute:
      case load_method: return tight(at.b) + attribute();
      case set_attribute: return tight(at.a) + attribute();
      case load_super_method: return "super()" + attribute();
      case get_item: return tight(at.b) + "[" + plain(at.c) + "]";
      case set_item: return tight(at.a) + "[" + plain(at.b) + "]";
      case get_slice: return tight(at.b) + "[" + bound(at.b + 1) + ":" + bound(at.b + 2) + "]";
      case call:
        return tight(at.b) + "(" + (prototype_.call_sites[at.d] >= 0 ? unknown() : listed(at.b + 2, at.c)) + ")";
      case call_unpacked: return tight(at.b) + "(...)";
      case build_tuple: return "(" + listed(at.b, at.c) + (at.c == 1 ? ",)" : ")");
      case build_list: return "[" + listed(at.b, at.c) + "]";
      case build_dict: return at.c == 0 ? "{}" : "{...}";
      case build_string:
      case format: return "f\"...\"";
      case primitive:
        switch (static_cast<PrimitiveId>(at.d)) {
          case PrimitiveId::call_with_scope: return tight(at.b) + "(" + listed(at.b + 1, at.c - 3) + ")";
          case PrimitiveId::collect_locals: return "locals()";
          case PrimitiveId::build_class: return "class ...";
          case PrimitiveId::delete_item: return "del " + tight(at.b) + "[" + plain(at.b + 1) + "]";
          case PrimitiveId::build_set: return at.c == 0 ? "{...}" : "{" + listed(at.b, at.c) + "}";
          default: return unknown();
        }
      default: break;
    }
    if (at.operation >= jump_if_less && at.operation <= jump_if_greater_equal)
      return infix(comparison_symbols[static_cast<int>(at.operation) - static_cast<int>(jump_if_less)]);
    if (!is_infix(at)) return unknown();
    return infix(std::string(binary_symbols[static_cast<std::size_t>(binary_operator_of(at))]) +
                 (at.flags != 0 ? "=" : ""));
  }

 private:
  static constexpr int deepest = 3;
  static constexpr int tightest = 9;

  static std::string unknown() { return std::string(unknown_expression); }
  static bool is_infix(const Instruction& at) {
    return (at.operation >= Operation::add && at.operation <= Operation::matrix_multiply) ||
           at.operation == Operation::compare || at.operation == Operation::contains;
  }

  static int precedence_of(const Instruction& at) {
    constexpr std::array of_operators{5, 5, 6, 6, 6, 6, 4, 4, 3, 1, 2, 8, 6};  // in the order of BinaryOperator
    if (!is_infix(at)) return at.operation == Operation::unary ? 7 : tightest;
    return at.operation > Operation::matrix_multiply ? 0
                                                     : of_operators[static_cast<std::size_t>(binary_operator_of(at))];
  }

  static std::string constant(const Constant& value) {
    constexpr std::size_t longest = 24;
    if (value.type == Constant::Type::str) return "\"" + (value.text.size() <= longest ? value.text : unknown()) + "\"";
    if (value.type != Constant::Type::immediate) return unknown();
    const Value immediate = Value::from_bits(value.bits);
    if (immediate.is_small_int()) return std::to_string(immediate.as_small_int());
    if (immediate.is_bool()) return immediate.as_bool() ? "True" : "False";
    if (!immediate.is_float()) return immediate.is_none() ? "None" : unknown();
    std::array<char, 32> buffer{};
    const std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), immediate.as_float()).ptr);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }

  // The one instruction that can have given a temporary its value, or -1.
  std::int32_t definition_of(std::int32_t use, int temporary) const {
    const std::vector<Instruction>& all = prototype_.instructions;
    std::int32_t position = use - 1;
    while (position >= 0 && (temporary < all[position].a || temporary >= all[position].a + result_count(all[position])))
      --position;
    if (position < 0 || all[position].operation == Operation::unpack) return -1;
    if (all[position].operation == Operation::load_method && temporary != all[position].a) return -1;
    // A comprehension fills its list in a loop.
    const auto is_header = [](const Instruction& at) { return at.operation == Operation::loop_header; };
    const bool is_empty_display = traits_of(all[position].operation).b == Role::in_run && all[position].c == 0;
    if (is_empty_display && std::any_of(all.begin() + position, all.begin() + use, is_header)) return -1;
    for (std::int32_t jump = 0; jump < position; ++jump)
      if (can_jump(all[jump].operation) && jump + all[jump].d > position && jump + all[jump].d <= use) return -1;
    return position;
  }

  const Prototype& prototype_;
};

}  // namespace

std::string operand_text(const Prototype& prototype, std::int32_t position, Register operand) {
  return printable(Speller(prototype).operand(position, operand, 0));
}

std::string instruction_text(const Prototype& prototype, std::int32_t position) {
  return printable(Speller(prototype).instruction(position, 0));
}

}  // namespace viper::jit

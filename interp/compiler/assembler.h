// Collects one function's instructions, then tidies them and lays them out as a Prototype.
//
// The compiler emits naively: a `check_bound` for each read of a local, and code that nothing reaches.
// What is not needed goes in `finish`.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "interp/bytecode/dataflow.h"
#include "interp/bytecode/prototype.h"
#include "interp/syntax/diagnostic.h"

namespace viper::compiler {

enum class Label : std::int32_t { none = -1 };

// A register or, if negative, a constant: see Role::value.
using Operand = Register;

// Where an exception goes.
struct Catcher {
  Label target = Label::none;
  Register exception = 0;
};

// What each instruction takes over from the code around it.
struct Surroundings {
  std::int32_t line = 1;
  Underline underline;
  Catcher catcher;
  Label loop = Label::none;  // The header of the innermost loop.
};

class Assembler {
 public:
  Assembler(Prototype& prototype, syntax::Budget& budget) : prototype_(prototype), budget_(budget) {
    budget_.spend(4 * sizeof(Prototype));
  }

  Surroundings surroundings;

  Label new_label();
  void bind(Label label);

  // For an attribute or call site, `d` is the constant that the site refers to.
  Instruction& emit(Operation operation, int a = 0, int b = 0, int c = 0, int d = 0);
  void emit_jump(Label target) { emit(Operation::jump, 0, 0, 0, static_cast<int>(target)); }
  // Jumps if the condition's truth equals `truth`.
  void emit_branch(Operation operation, Operand left, Operand right, bool truth, Label target);
  void emit_check_bound(Register variable, std::string_view name);
  // Starts a variable off unbound. Dropped if nothing could tell.
  void emit_declaration(Register variable);
  // Says that the variable is read without a check, even though it may be unbound.
  void keep_declaration(Register variable) { observed_variables_.push_back(variable); }

  int add_constant(Constant constant);
  int add_name(std::string_view name);
  int add_global(std::string_view name);
  void add_inlined_scope(Label start, Label end, std::string_view name);

  void finish();
  std::int32_t size() const { return static_cast<std::int32_t>(items_.size()); }

 private:
  struct Item {
    Instruction instruction;  // A jump's `d` is a Label.
    Surroundings surroundings;
    bool is_declaration = false;
    bool is_needed = true;
  };

  struct PendingScope {
    Label start;
    Label end;
    Surroundings outside;
    std::string_view name;
  };

  std::int32_t position_of(Label label) const { return labels_[static_cast<std::size_t>(label)]; }
  std::int32_t target_of(const Item& item) const { return labels_[item.instruction.d]; }
  [[noreturn]] void fail_too_large() const;

  void thread_jump(std::int32_t position);
  void drop_unreachable_code_and_checks();
  bool sweep_unbound_variables(std::vector<RegisterSet>& unbound_at);
  void drop_unobserved_declarations();
  void drop_short_jumps();
  void compact();
  void lay_out(const Item& item, std::int32_t position);
  void lay_out_handler(const Catcher& catcher, std::int32_t position);

  Prototype& prototype_;
  syntax::Budget& budget_;
  std::vector<Item> items_;
  std::vector<std::int32_t> labels_;
  std::vector<std::string_view> checked_names_;
  std::vector<Register> observed_variables_;
  std::vector<PendingScope> inlined_scopes_;
  std::unordered_map<std::string, int> constant_indices_;
  std::unordered_map<std::string_view, int> global_indices_;
};

}  // namespace viper::compiler

// Gives variables their registers, and compiles reading, assigning and deleting.
#include <algorithm>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

using syntax::ParameterKind;

namespace {

Signature signature_of(const syntax::Parameters& parameters) {
  Signature signature;
  for (const syntax::Parameter& parameter : parameters) {
    switch (parameter.kind) {
      case ParameterKind::positional_only: ++signature.positional_only_count; [[fallthrough]];
      case ParameterKind::positional: ++signature.positional_count; break;
      case ParameterKind::keyword_only: ++signature.keyword_only_count; break;
      case ParameterKind::star: signature.has_star = true; break;
      case ParameterKind::double_star: signature.has_double_star = true; break;
    }
  }
  return signature;
}

}  // namespace

// Emits the prologue. Code that has a hidden parameter has no others.
void FunctionCompiler::declare_variables(const syntax::Parameters& parameters, std::string_view hidden_parameter) {
  Signature& signature = prototype_->signature = signature_of(parameters);
  std::vector<const Symbol*> variables;
  for (const Symbol* symbol : frame_.symbols) {
    if (symbol->owns_variable()) variables.push_back(symbol);
  }
  if (frame_.class_cell != nullptr) variables.push_back(frame_.class_cell);
  if (signature.has_star) {  // It is written before the keyword-only parameters, but numbered after them.
    const auto star = variables.begin() + signature.positional_count;
    std::rotate(star, star + 1, star + 1 + signature.keyword_only_count);
  }
  if (!hidden_parameter.empty()) {
    signature.positional_count = 1;
    prototype_->variable_names.emplace_back(hidden_parameter);
    allocate();
  }
  for (const Symbol* variable : variables) {
    prototype_->variable_names.emplace_back(variable->name);
    initialize_variable(*variable, allocate());
  }
  if (compilation_.keeps_variables) {
    for (Register variable = 0; variable < top_; ++variable) code_.keep_declaration(variable);
    prototype_->keeps_variables_from = code_.size();  // Tidying drops nothing before it, so it does not move.
  }
  for (const Symbol* variable : frame_.free_variables) {
    free_indices_.emplace(variable, prototype_->free_names.size());
    prototype_->free_names.emplace_back(variable->name);
  }
  const auto uses_builtin = [&](std::string_view name) {
    const Symbol* symbol = frame_.find(name);
    return symbol != nullptr && symbol->lookup == Lookup::global;
  };
  if (uses_builtin("exec") || uses_builtin("eval") || uses_builtin("locals")) {
    locals_dict_ = top_;
    emit_run(Operation::build_dict, top_, top_);
  }
  variable_count_ = top_;
  if (prototype_->kind != CodeKind::function) start_generator();
}

// The variables of a scope without a frame are temporaries of the code around it.
void FunctionCompiler::declare_block_variables(const Scope& scope) {
  for (const Symbol* symbol : scope.symbols) {
    if (symbol->owns_variable()) initialize_variable(*symbol, allocate());
  }
}

void FunctionCompiler::initialize_variable(const Symbol& variable, Register home) {
  registers_[&variable] = home;
  if (!variable.is_parameter) code_.emit_declaration(home);
  if (!variable.is_captured) return;
  code_.keep_declaration(home);
  code_.emit(Operation::make_cell, home, home);
}

// ---- Names ----

Lookup FunctionCompiler::lookup_of(const Symbol& symbol) const {
  const bool namespace_is_globals = frame_.kind == ScopeKind::module && !compilation_.has_locals;
  return symbol.lookup == Lookup::namespace_ && namespace_is_globals ? Lookup::global : symbol.lookup;
}

// The register that holds the value itself, and not a cell.
std::optional<Register> FunctionCompiler::register_of(const Symbol& symbol) const {
  if (symbol.lookup != Lookup::variable || symbol.variable->is_captured) return std::nullopt;
  return registers_.at(symbol.variable);
}

std::optional<Register> FunctionCompiler::register_of(const Expression& expression) const {
  if (expression.kind != ExpressionKind::name) return std::nullopt;
  return register_of(symbol_of(expression.as<Name>()));
}

Operand FunctionCompiler::namespace_operand() {
  if (frame_.kind == ScopeKind::class_ || compilation_.has_locals) return namespace_register;
  return constant(empty_constant(Constant::Type::globals));
}

// Loads the cell of a captured variable, or else the value, which may be empty.
void FunctionCompiler::load_storage(const Symbol& variable, Register result) {
  if (const auto free = free_indices_.find(&variable); free != free_indices_.end()) {
    code_.emit(Operation::load_free_cell, result, free->second);
  } else {
    move(result, registers_.at(&variable));
  }
}

void FunctionCompiler::load(const Symbol& symbol, Register result) {
  const Temporaries temporaries(*this);
  const Lookup lookup = lookup_of(symbol);
  if (lookup == Lookup::global) {
    code_.emit(Operation::load_global, result, 0, 0, code_.add_global(symbol.name));
  } else if (lookup == Lookup::namespace_) {
    emit_primitive(PrimitiveId::load_name, result,
                   {namespace_register, name_constant(symbol.name), constant(empty_constant(Constant::Type::globals))});
  } else if (lookup == Lookup::namespace_then_variable) {
    const Register cell = allocate();
    load_storage(*symbol.variable, cell);
    emit_primitive(PrimitiveId::load_class_variable, result, {namespace_register, name_constant(symbol.name), cell});
  } else if (const std::optional<Register> home = register_of(symbol)) {
    code_.emit_check_bound(*home, symbol.name);
    move(result, *home);
  } else if (const auto free = free_indices_.find(symbol.variable); free != free_indices_.end()) {
    code_.emit(Operation::load_free, result, free->second, 0, code_.add_name(symbol.name));
  } else {
    code_.emit(Operation::load_cell, result, registers_.at(symbol.variable), 0, code_.add_name(symbol.name));
  }
}

void FunctionCompiler::store(const Symbol& symbol, Operand value) {
  const Temporaries temporaries(*this);
  const Lookup lookup = lookup_of(symbol);
  if (lookup == Lookup::global) {
    code_.emit(Operation::store_global, value, 0, 0, code_.add_global(symbol.name));
  } else if (lookup != Lookup::variable) {
    code_.emit(Operation::set_item, namespace_register, name_constant(symbol.name), value);
  } else if (const std::optional<Register> home = register_of(symbol)) {
    move(*home, value);
  } else if (const auto free = free_indices_.find(symbol.variable); free != free_indices_.end()) {
    code_.emit(Operation::store_free, free->second, value);
  } else {
    code_.emit(Operation::store_cell, registers_.at(symbol.variable), value);
  }
}

// As `del`, but the name may already be unbound.
void FunctionCompiler::unbind(const Symbol& symbol) {
  const Temporaries temporaries(*this);
  if (symbol.lookup != Lookup::variable) {
    store(symbol, none());
    delete_name(symbol);
  } else if (const std::optional<Register> home = register_of(symbol)) {
    code_.emit(Operation::unbind, *home);
  } else {
    const Register empty = allocate();
    code_.emit(Operation::unbind, empty);
    store(symbol, empty);
  }
}

void FunctionCompiler::delete_name(const Symbol& symbol) {
  const Temporaries temporaries(*this);
  if (symbol.lookup == Lookup::variable) {
    const std::optional<Register> home = register_of(symbol);
    load(symbol, home ? *home : allocate());  // Only to raise if it is unbound.
    unbind(symbol);
    return;
  }
  const bool is_global = lookup_of(symbol) == Lookup::global;
  const Operand names = is_global ? constant(empty_constant(Constant::Type::globals)) : namespace_register;
  primitive_result(PrimitiveId::delete_name, {names, name_constant(symbol.name)});
}

// ---- Targets ----

void FunctionCompiler::assign(const Expression& target, Operand value) {
  const Visit visit(*this, target);
  switch (target.kind) {
    case ExpressionKind::name: store(symbol_of(target.as<Name>()), value); break;
    case ExpressionKind::attribute: {
      const auto& attribute = target.as<syntax::Attribute>();
      assign_attribute(attribute, compile_to_register(*attribute.object), value);
      break;
    }
    case ExpressionKind::subscript: {
      const Register container = compile_to_register(*target.as<syntax::Subscript>().object);
      code_.emit(Operation::set_item, container, compile(*target.as<syntax::Subscript>().index), value);
      break;
    }
    case ExpressionKind::starred: assign(*target.as<syntax::Prefixed>().operand, value); break;
    default: assign_items(target.as<syntax::Sequence>().items, value);
  }
}

void FunctionCompiler::assign_attribute(const syntax::Attribute& target, Register object, Operand value) {
  const std::string_view name = mangle(target.name);
  if (target.object->kind == ExpressionKind::name && prototype_->signature.positional_count > 0) {
    if (symbol_of(target.object->as<Name>()).name == prototype_->variable_names.front())
      attributes_of_self_.insert(name);
  }
  const Visit visit(*this, target);
  move_to_name_of(target);
  code_.emit(Operation::set_attribute, object, value, 0, code_.add_name(name));
}

void FunctionCompiler::assign_items(const Expressions& targets, Operand value) {
  const auto count = static_cast<int>(targets.size());
  if (const std::optional<Register> first = consecutive_registers_of(targets)) {
    code_.emit(Operation::unpack, *first, value, count);
    return;
  }
  const auto* star = std::find_if(targets.begin(), targets.end(),
                                  [](const Expression* target) { return target->kind == ExpressionKind::starred; });
  if (star != targets.end()) {
    value = primitive_result(PrimitiveId::unpack_with_star,
                             {value, int_operand(targets.size()), int_operand(star - targets.begin())});
  }
  Register item = allocate(targets.size());
  code_.emit(Operation::unpack, item, value, count);
  for (const Expression* target : targets) assign(*target, item++);
}

std::optional<Register> FunctionCompiler::consecutive_registers_of(const Expressions& targets) const {
  const std::optional<Register> first = targets.empty() ? std::nullopt : register_of(*targets.front());
  if (!first) return std::nullopt;
  for (std::size_t index = 1; index < targets.size(); ++index) {
    if (register_of(*targets[index]) != *first + static_cast<int>(index)) return std::nullopt;
  }
  return first;
}

void FunctionCompiler::delete_target(const Expression& target) {
  const Visit visit(*this, target);
  switch (target.kind) {
    case ExpressionKind::name: delete_name(symbol_of(target.as<Name>())); break;
    case ExpressionKind::attribute: {
      const Register first = push(*target.as<syntax::Attribute>().object);
      push_constant(str_constant(mangle(target.as<syntax::Attribute>().name)));
      emit_primitive_run(PrimitiveId::delete_attribute, first, first);
      break;
    }
    case ExpressionKind::subscript: {
      const Register first = push(*target.as<syntax::Subscript>().object);
      push(*target.as<syntax::Subscript>().index);
      emit_primitive_run(PrimitiveId::delete_item, first, first);
      break;
    }
    default:
      for (const Expression* item : target.as<syntax::Sequence>().items) delete_target(*item);
  }
}

}  // namespace viper::compiler

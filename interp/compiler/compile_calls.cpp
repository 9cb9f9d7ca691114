// Compiles calls, and hands the few builtins that look at their caller what they would find there.
#include <algorithm>
#include <utility>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

using syntax::Call;
using syntax::KeywordArgument;

namespace {

constexpr std::size_t max_direct_arguments = 250;

bool is_starred(const Expression* argument) { return argument->kind == ExpressionKind::starred; }

bool needs_unpacking(const syntax::Arguments& arguments) {
  const auto& [positional, keywords] = arguments;
  return positional.size() + keywords.size() > max_direct_arguments ||
         std::any_of(positional.begin(), positional.end(), is_starred) ||
         std::any_of(keywords.begin(), keywords.end(),
                     [](const KeywordArgument& keyword) { return keyword.name.empty(); });
}

std::string_view called_name(const Call& call) {
  return call.callee->kind == ExpressionKind::name ? call.callee->as<Name>().identifier : "";
}

}  // namespace

void FunctionCompiler::compile_call(const Call& call, Register result) {
  if (needs_unpacking(call.arguments)) {
    compile_unpacked_call(call, result);
    return;
  }
  if (needs_scope(call)) {
    compile_call_with_scope(call, result);
    return;
  }
  const Register first = start_run(result);
  if (is_implicit_super(call)) {
    push_super_context(call);
    emit_primitive_run(PrimitiveId::implicit_super, result, first);
    return;
  }
  const bool is_method = push_method(*call.callee);
  for (const Expression* argument : call.arguments.positional) push(*argument);
  Constant keywords = empty_constant(Constant::Type::tuple);
  for (const KeywordArgument& keyword : call.arguments.keywords) {
    push(*keyword.value);
    keywords.items.push_back(str_constant(keyword.name));
  }
  const int keywords_index = keywords.items.empty() ? -1 : code_.add_constant(std::move(keywords));
  emit_call(result, first, keywords_index).flags = is_method ? 1 : 0;
}

// Pushes the callee and the register for `self`, and returns whether that may have been filled.
bool FunctionCompiler::push_method(const Expression& callee) {
  if (callee.kind != ExpressionKind::attribute) {
    push(callee);
    allocate();
    return false;
  }
  const auto& method = callee.as<syntax::Attribute>();
  const int name = code_.add_name(mangle(method.name));
  const Register first = top_;
  move_to_name_of(method);
  if (method.span.end.line != method.span.begin.line) code_.surroundings.underline.end = Underline::to_line_end;
  const Underline of_call = code_.surroundings.underline;
  set_place(method.span);
  move_to_name_of(method);
  if (is_implicit_super(*method.object)) {
    push_super_context(method.object->as<Call>());
    emit_run(Operation::load_super_method, first, first, name);
  } else {
    code_.emit(Operation::load_method, first, compile_to_register(*method.object), 0, name);
  }
  code_.surroundings.underline = of_call;
  top_ = first;
  allocate(2);
  return true;
}

Instruction& FunctionCompiler::emit_call(Register result, Register first, int keywords) {
  Instruction& call = emit_run(Operation::call, result, first, keywords);
  call.c = static_cast<Register>(call.c - 2);  // The callee and `self` are not arguments.
  return call;
}

// ---- Calls with * and ** ----

void FunctionCompiler::compile_unpacked_call(const Call& call, Register result) {
  const Register first = start_run(result);
  push(*call.callee);
  push_unpacked_positional(call.arguments.positional);
  const auto& keywords = call.arguments.keywords;
  if (keywords.size() == 1 && keywords.front().name.empty()) {
    // The mapping goes uncopied. But None would pass for "no keywords", so it takes the way that raises.
    const Register mapping = push(*keywords.front().value);
    const Temporaries temporaries(*this);
    const Label is_usable = code_.new_label();
    code_.emit_branch(Operation::jump_if_is, mapping, none(), false, is_usable);
    primitive_result(PrimitiveId::merge_keywords, {mapping, mapping, first});
    code_.bind(is_usable);
  } else {
    push_keyword_mapping(keywords, first);
  }
  emit_run(Operation::call_unpacked, result, first);
}

void FunctionCompiler::push_unpacked_positional(const Expressions& arguments) {
  const auto* star = std::find_if(arguments.begin(), arguments.end(), is_starred);
  if (arguments.empty()) {
    push_constant(empty_constant(Constant::Type::tuple));
  } else if (star != &arguments.back() || arguments.size() > max_run_length) {
    compile_tuple(arguments, allocate());
  } else {
    const Register first = top_;
    for (const Expression* argument : arguments) {
      push(argument == *star ? *argument->as<syntax::Prefixed>().operand : *argument);
    }
    if (arguments.size() > 1) emit_primitive_run(PrimitiveId::prepend, first, first);
  }
}

// Pushes a new dict, or None if there are no keywords. `callee` is for error messages.
void FunctionCompiler::push_keyword_mapping(const syntax::List<KeywordArgument>& keywords, Operand callee) {
  const KeywordArgument* keyword = keywords.begin();
  const auto push_named_group = [&] {
    const Register first = top_;
    for (; keyword != keywords.end() && !keyword->name.empty() && std::cmp_less(top_ - first, max_run_length);
         ++keyword) {
      push_constant(str_constant(keyword->name));
      push(*keyword->value);
    }
    emit_run(Operation::build_dict, first, first);
    return first;
  };
  if (keywords.empty()) {
    push_constant({});
    return;
  }
  const Register merged = push_named_group();
  while (keyword != keywords.end()) {
    const Temporaries temporaries(*this);
    const Operand more = keyword->name.empty() ? compile(*(keyword++)->value) : push_named_group();
    primitive_result(PrimitiveId::merge_keywords, {merged, more, callee});
  }
}

// ---- super() ----

bool FunctionCompiler::is_implicit_super(const Expression& expression) const {
  if (expression.kind != ExpressionKind::call) return false;
  const auto& call = expression.as<Call>();
  if (called_name(call) != "super" || !call.arguments.positional.empty() || !call.arguments.keywords.empty())
    return false;
  if (frame_.kind != ScopeKind::function || prototype_->signature.positional_count == 0) return false;
  return scope_->find("__class__")->lookup == Lookup::variable;
}

void FunctionCompiler::push_super_context(const Call& call) {
  push(*call.callee);
  load(*scope_->find("__class__"), allocate());
  load(*frame_.symbols.front(), allocate());
}

// ---- locals() and its kin ----

bool FunctionCompiler::needs_scope(const Call& call) const {
  const std::string_view name = called_name(call);
  const Expressions& arguments = call.arguments.positional;
  const bool lacks_globals = arguments.size() == 1 || (arguments.size() > 1 && arguments.size() <= 3 &&
                                                       arguments[1]->kind == ExpressionKind::none);
  const bool looks_at_caller = arguments.empty()
                                   ? name == "globals" || name == "locals" || name == "vars" || name == "dir"
                                   : lacks_globals && (name == "eval" || name == "exec");
  if (!looks_at_caller || !call.arguments.keywords.empty()) return false;
  // A function that the program defines under such a name gets an ordinary, fast call.
  const Symbol* global = compilation_.scopes.module().find(name);
  const bool is_redefined = global != nullptr && global->is_bound && !global->is_imported;
  return symbol_of(call.callee->as<Name>()).lookup != Lookup::variable && !is_redefined;
}

void FunctionCompiler::compile_call_with_scope(const Call& call, Register result) {
  const Register first = start_run(result);
  push(*call.callee);
  for (const Expression* argument : call.arguments.positional) push(*argument);
  push_constant(empty_constant(Constant::Type::globals));
  if (called_name(call) == "globals") {
    push_constant({});
  } else {
    push_locals();
  }
  emit_primitive_run(PrimitiveId::call_with_scope, result, first);
}

void FunctionCompiler::push_locals() {
  const Register first = top_;
  if (scope_->kind == ScopeKind::module || scope_->kind == ScopeKind::class_) {
    allocate();
    const Temporaries temporaries(*this);
    move(first, namespace_operand());
    return;
  }
  std::vector<const Symbol*> variables;
  for (const Symbol* symbol : scope_->symbols) {
    if (symbol->lookup == Lookup::variable) variables.push_back(symbol->variable);
  }
  const auto cells = std::stable_partition(variables.begin(), variables.end(),
                                           [](const Symbol* variable) { return !variable->is_captured; });
  Constant names = empty_constant(Constant::Type::tuple);
  for (const Symbol* variable : variables) names.items.push_back(str_constant(variable->name));

  if (locals_dict_ && scope_ == &frame_) {
    push(*locals_dict_);
  } else {
    emit_run(Operation::build_dict, first, first);
  }
  push_constant(std::move(names));
  push_constant(int_constant(cells - variables.begin()));
  for (const Symbol* variable : variables) {
    if (!variable->is_captured) code_.keep_declaration(registers_.at(variable));
    load_storage(*variable, allocate());
  }
  emit_primitive_run(PrimitiveId::collect_locals, first, first);
}

}  // namespace viper::compiler

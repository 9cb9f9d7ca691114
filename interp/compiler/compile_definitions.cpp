// Compiles what has code of its own: functions, lambdas, generator expressions, classes and type aliases.
#include <algorithm>
#include <utility>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

using syntax::Definition;
using syntax::Parameter;
using syntax::ParameterKind;

namespace {

// Before its cells, the run of `make_function` has defaults, keyword defaults and annotations, or none of them.
constexpr int function_details = 3;

std::uint32_t first_line_of(const Definition& definition) {
  return (definition.decorators.empty() ? definition.span : definition.decorators.front()->span).begin.line;
}

bool has_defaults(const syntax::Parameters& parameters) {
  return std::any_of(parameters.begin(), parameters.end(),
                     [](const Parameter& each) { return each.default_value != nullptr; });
}

bool has_annotations(const syntax::FunctionDefinition& function) {
  return function.return_annotation != nullptr ||
         std::any_of(function.parameters.begin(), function.parameters.end(),
                     [](const Parameter& each) { return each.annotation != nullptr; });
}

// `types.coroutine` changes what `yield from` accepts, which is settled before any decorator runs.
bool is_called_coroutine(const Expression* decorator) {
  if (decorator->kind == syntax::ExpressionKind::attribute)
    return decorator->as<syntax::Attribute>().name == "coroutine";
  return decorator->kind == syntax::ExpressionKind::name && decorator->as<Name>().identifier == "coroutine";
}

}  // namespace

// `body` compiles the code, given a compiler for it. The details, if any, have been pushed from `first` on.
template <class Body>
void FunctionCompiler::make_function(Register result, Register first, const void* owner, std::string_view name,
                                     std::string qualified_name, std::uint32_t first_line, Body body) {
  const Scope& scope = compilation_.scopes.scope_of(owner);
  // A `finally` block is compiled several times, but the functions in it only once.
  const auto [entry, is_new] = function_indices_.try_emplace(owner, prototype_->functions.size());
  if (is_new) {
    const auto nested =
        std::make_unique<FunctionCompiler>(compilation_, scope, name, std::move(qualified_name), first_line);
    body(*nested);
    prototype_->functions.push_back(nested->finish());
  }
  const bool has_details = top_ - first == function_details;
  for (const Symbol* variable : scope.free_variables) load_storage(*variable, allocate());
  emit_run(Operation::make_function, result, first, entry->second).flags = has_details ? 1 : 0;
}

std::string FunctionCompiler::qualify(const Name& name) const {
  const Scope& owner = scope_->kind == ScopeKind::type_parameters ? *scope_->parent : *scope_;
  const bool is_global = compilation_.scopes.symbol_of(owner, name.identifier).is_global;
  return (is_global ? "" : name_prefix_) + std::string(name.identifier);
}

void FunctionCompiler::compile_definition(const Definition& definition) {
  const Scope* outer_scope = scope_;
  if (!definition.type_parameters.empty())
    declare_block_variables(compilation_.scopes.scope_of(&definition.type_parameters));
  // Each decorator's call has the next one's result as its argument.
  for (const Expression* decorator : definition.decorators) {
    push(*decorator);
    allocate();
  }
  Register defined = allocate();
  switch (definition.kind) {
    case syntax::StatementKind::function: compile_function(definition.as<syntax::FunctionDefinition>(), defined); break;
    case syntax::StatementKind::class_: compile_class(definition.as<syntax::ClassDefinition>(), defined); break;
    default: compile_type_alias(definition.as<syntax::TypeAlias>(), defined);
  }
  record_type_parameters(definition, defined);
  scope_ = outer_scope;
  for (std::size_t index = definition.decorators.size(); index-- > 0;) {
    set_place(definition.decorators[index]->span);
    defined = static_cast<Register>(defined - 2);
    emit_call(defined, defined);
  }
  assign(*definition.name, defined);
}

// ---- Functions ----

void FunctionCompiler::compile_function(const syntax::FunctionDefinition& function, Register result) {
  const Register first = start_run(result);
  // The library's annotations are for its type checker. CPython's functions have none, and they would slow imports.
  const bool is_annotated = has_annotations(function) && !compilation_.is_library;
  const bool has_details = has_defaults(function.parameters) || is_annotated;
  if (has_details) push_defaults(function.parameters);
  enter_type_parameters(function);
  if (is_annotated) {
    push_annotations(function);
  } else if (has_details) {
    push_constant({});
  }
  make_function(result, first, &function, function.name->identifier, qualify(*function.name), first_line_of(function),
                [&](FunctionCompiler& nested) {
                  if (const auto* text = docstring_of(function.body))
                    nested.prototype_->documentation = str_constant(text->value);
                  nested.may_yield_from_coroutine_ = std::ranges::any_of(function.decorators, is_called_coroutine);
                  nested.declare_variables(function.parameters);
                  nested.compile_block(function.body);
                });
}

void FunctionCompiler::compile_lambda(const syntax::Lambda& lambda, Register result) {
  const Register first = start_run(result);
  if (has_defaults(lambda.parameters)) {
    push_defaults(lambda.parameters);
    push_constant({});
  }
  make_function(result, first, &lambda, "<lambda>", name_prefix_ + "<lambda>", lambda.span.begin.line,
                [&](FunctionCompiler& nested) {
                  nested.declare_variables(lambda.parameters);
                  nested.compile_return(lambda.body);
                });
}

void FunctionCompiler::compile_generator_expression(const syntax::Comprehension& comprehension, Register result) {
  const syntax::ForClause& outermost = comprehension.clauses.front();
  const Register first = start_run(result);
  make_function(first, first, &comprehension, "<genexpr>", name_prefix_ + "<genexpr>", comprehension.span.begin.line,
                [&](FunctionCompiler& nested) {
                  nested.declare_variables({}, ".0");
                  // This is what `for_prepare` makes of an iterator, but without asking it for `__iter__` again.
                  const Register iteration = nested.top_;
                  nested.push(Operand{0});
                  nested.push_constant({});
                  nested.push_constant({});
                  nested.compile_clauses(comprehension, 0, iteration, 0);
                });
  allocate();
  const Register iterator = top_;
  const Operand iterable = compile_iterable(*outermost.iterable);
  if (top_ == iterator) push(iterable);
  emit_primitive_run(outermost.is_async ? PrimitiveId::get_async_iterator : PrimitiveId::iterate, iterator, iterator);
  emit_call(result, first);
}

// Pushes a tuple of the positional defaults and a dict of the keyword-only ones, or None for either.
void FunctionCompiler::push_defaults(const syntax::Parameters& parameters) {
  Constant folded = empty_constant(Constant::Type::tuple);
  std::vector<const Expression*> positional;
  for (const Parameter& parameter : parameters) {
    if (parameter.default_value == nullptr || parameter.kind == ParameterKind::keyword_only) continue;
    positional.push_back(parameter.default_value);
    if (auto value = fold(vm_, *parameter.default_value)) folded.items.push_back(std::move(*value));
  }
  if (folded.items.size() == positional.size()) {
    push_constant(positional.empty() ? Constant{} : std::move(folded));
  } else {
    const Register first = top_;
    for (const Expression* value : positional) push(*value);
    emit_run(Operation::build_tuple, first, first);
  }
  const Register first = top_;
  for (const Parameter& parameter : parameters) {
    if (parameter.default_value == nullptr || parameter.kind != ParameterKind::keyword_only) continue;
    push_constant(str_constant(mangle(parameter.name)));
    push(*parameter.default_value);
  }
  build_or_none(Operation::build_dict, first);
}

void FunctionCompiler::push_annotations(const syntax::FunctionDefinition& function) {
  using enum ParameterKind;
  const Register first = top_;
  for (const ParameterKind kind : {positional, positional_only, star, keyword_only, double_star}) {  // CPython's order.
    for (const Parameter& parameter : function.parameters) {
      if (parameter.kind != kind || parameter.annotation == nullptr) continue;
      push_constant(str_constant(mangle(parameter.name)));
      push_annotation(*parameter.annotation);
    }
  }
  if (function.return_annotation != nullptr) {
    push_constant(str_constant("return"));
    push_annotation(*function.return_annotation);
  }
  build_or_none(Operation::build_tuple, first);
}

// Replaces the registers from `first` on with a container of them, or pushes None if there are none.
void FunctionCompiler::build_or_none(Operation build, Register first) {
  if (top_ == first) {
    push_constant({});
  } else {
    emit_run(build, first, first);
  }
}

Register FunctionCompiler::push_annotation(const Expression& annotation) {
  const Register result = top_;
  if (compilation_.scopes.has_string_annotations()) {
    push_constant(str_constant(source_text(vm_, annotation, compilation_.nesting)));
  } else if (annotation.kind == ExpressionKind::starred) {
    code_.emit(Operation::unpack, result, push(*annotation.as<syntax::Prefixed>().operand), 1);
  } else {
    push(annotation);
  }
  return result;
}

// ---- Classes ----

void FunctionCompiler::compile_class(const syntax::ClassDefinition& definition, Register result) {
  const Register first = start_run(result);
  enter_type_parameters(definition);
  make_function(first, first, &definition, definition.name->identifier, qualify(*definition.name),
                first_line_of(definition),
                [&](FunctionCompiler& nested) { nested.compile_class_body(definition.body); });
  push_constant(str_constant(definition.name->identifier));
  const Register bases = allocate();
  compile_tuple(definition.arguments.positional, bases);
  if (!definition.type_parameters.empty()) {
    const Register helper = top_;
    push_constant(str_constant("add_generic_base"));
    push(bases);
    push_type_parameters(definition);
    emit_primitive_run(PrimitiveId::call_type_helper, bases, helper);
  }
  push_keyword_mapping(definition.arguments.keywords, first);
  emit_primitive_run(PrimitiveId::build_class, result, first);
}

void FunctionCompiler::compile_class_body(const Block& body) {
  declare_variables({}, ".namespace");
  const Register module_name = allocate();
  load(namespace_entry("__name__"), module_name);
  store(namespace_entry("__module__"), module_name);
  store(namespace_entry("__qualname__"), name_constant(prototype_->qualified_name));
  compile_namespace_body(body);
  if (frame_.class_cell != nullptr) code_.emit(Operation::return_value, registers_.at(frame_.class_cell));
}

// What a module and a class body have in common.
void FunctionCompiler::compile_namespace_body(const Block& body) {
  if (frame_.has_annotations) {
    const Temporaries temporaries(*this);
    primitive_result(PrimitiveId::setup_annotations, {namespace_operand()});
  }
  const bool is_prompt = compilation_.mode == syntax::Mode::interactive && frame_.kind == ScopeKind::module;
  if (const auto* text = docstring_of(body); text != nullptr && !is_prompt) {
    store(namespace_entry("__doc__"), compile(*text));
  }
  compile_block(body);
}

// ---- Type parameters and aliases, whose objects runtime/builtins/type_parameters.vp makes ----

void FunctionCompiler::compile_type_alias(const syntax::TypeAlias& alias, Register result) {
  const Register first = start_run(result);
  enter_type_parameters(alias);
  push_constant(str_constant("make_alias"));
  push_constant(str_constant(alias.name->identifier));
  push_deferred(alias.value, alias.name->identifier);
  emit_primitive_run(PrimitiveId::call_type_helper, result, first);
}

// The caller of the definition restores the scope.
void FunctionCompiler::enter_type_parameters(const Definition& definition) {
  if (definition.type_parameters.empty()) return;
  scope_ = &compilation_.scopes.scope_of(&definition.type_parameters);
  for (const syntax::TypeParameter& parameter : definition.type_parameters) {
    constexpr std::array helpers{"make_type_variable", "make_type_variable_tuple", "make_parameter_specification"};
    const Temporaries temporaries(*this);
    const Register first = top_;
    push_constant(str_constant(helpers[static_cast<std::size_t>(parameter.kind)]));
    push_constant(str_constant(parameter.name->identifier));
    if (parameter.bound != nullptr) push_deferred(parameter.bound, parameter.name->identifier);
    emit_primitive_run(PrimitiveId::call_type_helper, first, first);
    assign(*parameter.name, first);
  }
}

void FunctionCompiler::push_type_parameters(const Definition& definition) {
  const Register first = top_;
  for (const syntax::TypeParameter& parameter : definition.type_parameters) push(*parameter.name);
  emit_run(Operation::build_tuple, first, first);
}

void FunctionCompiler::record_type_parameters(const Definition& definition, Register defined) {
  if (definition.type_parameters.empty()) return;
  const Temporaries temporaries(*this);
  push_type_parameters(definition);
  code_.emit(Operation::set_attribute, defined, top_ - 1, 0, code_.add_name("__type_params__"));
}

// Pushes a function that evaluates the expression.
void FunctionCompiler::push_deferred(const Expression* const& expression, std::string_view name) {
  make_function(top_, top_, static_cast<const void*>(&expression), name, name_prefix_ + std::string(name),
                expression->span.begin.line, [&](FunctionCompiler& nested) {
                  nested.declare_variables({});
                  nested.compile_return(expression);
                });
}

}  // namespace viper::compiler

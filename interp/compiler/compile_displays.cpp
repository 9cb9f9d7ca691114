// Compiles the expressions that build a container or a string from parts.
#include <utility>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

using syntax::Comprehension;
using syntax::ComprehensionKind;

namespace {

// How many items come before the first starred one, up to `limit`.
std::size_t count_plain_items(const Expressions& items, std::size_t limit) {
  std::size_t count = 0;
  while (count < items.size() && count < limit && items[count]->kind != ExpressionKind::starred) ++count;
  return count;
}

std::string_view name_of(ComprehensionKind kind) {
  if (kind == ComprehensionKind::list) return "<listcomp>";
  return kind == ComprehensionKind::set ? "<setcomp>" : "<dictcomp>";
}

}  // namespace

void FunctionCompiler::compile_tuple(const Expressions& items, Register result) {
  const Temporaries temporaries(*this);
  const Register first = start_run(result);
  if (count_plain_items(items, max_run_length) == items.size()) {
    for (const Expression* item : items) push(*item);
    emit_run(Operation::build_tuple, result, first);
  } else {
    compile_collection(items, false, allocate());
    emit_primitive_run(PrimitiveId::list_to_tuple, result, first);
  }
}

void FunctionCompiler::compile_collection(const Expressions& items, bool is_set, Register result) {
  // A short list is cheapest made in one step. For a set, the threshold is CPython's, as it shows in the order.
  const std::size_t most_to_build_singly = is_set ? 2 : 16;
  const PrimitiveId extend = is_set ? PrimitiveId::set_update : PrimitiveId::list_extend;
  const Temporaries temporaries(*this);
  std::optional<Constant> folded;
  if (items.size() > most_to_build_singly) {
    folded = fold_items(vm_, items, is_set ? Constant::Type::frozenset : Constant::Type::tuple);
  }
  const std::size_t leading = folded ? 0 : count_plain_items(items, max_run_length);
  const Register first = start_run(result);
  const Register collection = leading == items.size() ? result : first;
  for (std::size_t index = 0; index < leading; ++index) push(*items[index]);
  if (is_set) {
    emit_primitive_run(PrimitiveId::build_set, collection, first);
  } else {
    emit_run(Operation::build_list, collection, first);
  }
  if (folded) primitive_result(extend, {collection, constant(std::move(*folded))});
  for (std::size_t index = leading; index < items.size() && !folded; ++index) {
    const Temporaries for_item(*this);
    const Expression& item = *items[index];
    if (item.kind == ExpressionKind::starred) {
      primitive_result(extend, {collection, compile(*item.as<syntax::Prefixed>().operand)});
    } else if (is_set) {
      primitive_result(PrimitiveId::set_add, {collection, compile(item)});
    } else {
      code_.emit(Operation::list_append, collection, compile(item));
    }
  }
  move(result, collection);
}

void FunctionCompiler::compile_dict(const syntax::DictDisplay& display, Register result) {
  const Register first = start_run(result);
  const syntax::DictEntry* entry = display.entries.begin();
  const syntax::DictEntry* end = display.entries.end();
  for (; entry != end && entry->key != nullptr && std::cmp_less(top_ - first, max_run_length); ++entry) {
    push(*entry->key);
    push(*entry->value);
  }
  const Register dict = entry == end ? result : first;
  emit_run(Operation::build_dict, dict, first);
  for (; entry != end; ++entry) {
    const Temporaries temporaries(*this);
    if (entry->key == nullptr) {
      primitive_result(PrimitiveId::dict_update, {dict, compile(*entry->value)});
    } else {
      const Operand key = compile(*entry->key);
      code_.emit(Operation::set_item, dict, key, compile(*entry->value));
    }
  }
  move(result, dict);
}

void FunctionCompiler::compile_formatted_string(const Expressions& parts, Register result) {
  if (parts.empty()) {
    load_constant(result, str_constant(""));
  } else if (parts.size() == 1) {
    compile_into(*parts.front(), result);
  } else {
    const Register first = start_run(result);
    for (const Expression* part : parts) {
      if (std::cmp_equal(top_ - first, max_run_length)) emit_run(Operation::build_string, first, first);
      push(*part);
    }
    emit_run(Operation::build_string, result, first);
  }
}

void FunctionCompiler::compile_formatted_value(const syntax::FormattedValue& field, Register result) {
  const Operand value = compile(*field.value);
  const Expression* format = field.format;
  if (format != nullptr && format->as<syntax::Sequence>().items.size() == 1) {
    format = format->as<syntax::Sequence>().items.front();  // Usually a constant, which needs no register.
  }
  code_.emit(Operation::format, result, value, compile_or_none(format)).flags =
      static_cast<std::uint8_t>(field.conversion);
}

// ---- Comprehensions ----

void FunctionCompiler::compile_comprehension(const Comprehension& comprehension, Register result) {
  if (comprehension.result == ComprehensionKind::generator) {
    compile_generator_expression(comprehension, result);
    return;
  }
  const Register collection = scratch_for(result);
  const syntax::ForClause& outermost = comprehension.clauses.front();
  const Register iteration = start_iteration(*outermost.iterable, outermost.is_async);

  const std::string_view name = name_of(comprehension.result);
  const Label start = code_.new_label();
  const Label end = code_.new_label();
  code_.add_inlined_scope(start, end, name);
  code_.bind(start);
  const Scope* outer_scope = std::exchange(scope_, &compilation_.scopes.scope_of(&comprehension));
  const std::size_t outer_prefix_size = name_prefix_.size();
  name_prefix_.append(name).append(".");

  declare_block_variables(*scope_);
  if (comprehension.result == ComprehensionKind::set) {
    emit_primitive(PrimitiveId::build_set, collection, {});
  } else {
    emit_run(comprehension.key != nullptr ? Operation::build_dict : Operation::build_list, collection, top_);
  }
  compile_clauses(comprehension, 0, iteration, collection);

  name_prefix_.resize(outer_prefix_size);
  scope_ = outer_scope;
  code_.bind(end);
  move(result, collection);
}

void FunctionCompiler::compile_clauses(const Comprehension& comprehension, std::size_t index, Register iteration,
                                       Register collection) {
  const Visit visit(*this, comprehension.span);
  const syntax::ForClause& clause = comprehension.clauses[index];
  const Loop loop = open_for_loop(iteration, *clause.target, clause.is_async);
  const Label next = code_.new_label();
  for (const Expression* condition : clause.conditions) branch(*condition, false, next);
  if (index + 1 == comprehension.clauses.size()) {
    compile_element(comprehension, collection);
  } else {
    const syntax::ForClause& inner = comprehension.clauses[index + 1];
    compile_clauses(comprehension, index + 1, start_iteration(*inner.iterable, inner.is_async), collection);
  }
  code_.bind(next);
  close_loop(loop);
}

void FunctionCompiler::compile_element(const Comprehension& comprehension, Register collection) {
  const Expression& element = *comprehension.element;
  switch (comprehension.result) {
    case ComprehensionKind::list: code_.emit(Operation::list_append, collection, compile(element)); break;
    case ComprehensionKind::set: {
      const Register first = top_;
      push(collection);
      push(element);
      emit_primitive_run(PrimitiveId::set_add, first, first);
      break;
    }
    case ComprehensionKind::dict: {
      const Operand key = compile(*comprehension.key);
      code_.emit(Operation::set_item, collection, key, compile(element));
      break;
    }
    case ComprehensionKind::generator: {
      const Register sent = top_;
      const Operand item = compile(element);
      if (top_ == sent) allocate();
      emit_yield(sent, item);
      break;
    }
  }
}

}  // namespace viper::compiler

// Compiles `match` into a series of tests that jump to the next case when they fail.
#include <algorithm>
#include <utility>

#include "interp/compiler/function_compiler.h"

namespace viper::compiler {

using syntax::CapturePattern;
using syntax::PatternKind;
using syntax::PatternList;
using syntax::Patterns;

namespace {

auto find_name(const std::vector<const Name*>& names, const Name& name) {
  return std::find_if(names.begin(), names.end(),
                      [&](const Name* each) { return each->identifier == name.identifier; });
}

void add_capture(std::vector<const Name*>& names, const Name* name) {
  if (name == nullptr) return;
  if (find_name(names, *name) != names.end()) {
    fail(name->span, "multiple assignments to name " + syntax::quoted(name->identifier) + " in pattern");
  }
  names.push_back(name);
}

bool is_wildcard(const Pattern* pattern) {
  if (pattern->kind != PatternKind::capture && pattern->kind != PatternKind::star) return false;
  return pattern->as<CapturePattern>().target == nullptr;
}

// Numbers that are equal are one key, whatever their types.
std::string identity_as_key(Constant key) {
  const Value value = Value::from_bits(key.bits);
  if (key.type == Constant::Type::imaginary && std::bit_cast<double>(key.bits) == 0) {
    key = {.bits = Value::floating(0).bits(), .text = {}, .items = {}};
  } else if (key.type == Constant::Type::immediate && !value.is_none()) {
    const double number = value.is_float()  ? value.as_float()
                          : value.is_bool() ? static_cast<double>(value.as_bool())
                                            : static_cast<double>(value.as_small_int());
    key.bits = Value::floating(number == 0 ? 0 : number).bits();
  }
  return identity_of(key);
}

}  // namespace

void FunctionCompiler::compile_match(const syntax::Match& statement) {
  const Register subject = push(*statement.subject);
  const Label end = code_.new_label();
  for (const syntax::MatchCase& match_case : statement.cases) {
    const Label next = code_.new_label();
    {
      const Visit visit(*this, match_case.pattern->span);
      Captures captures;
      const bool may_be_irrefutable = match_case.guard != nullptr || &match_case == &statement.cases.back();
      collect_captures(*match_case.pattern, may_be_irrefutable, captures.names);
      Register captured = captures.first = allocate(captures.names.size());
      match(*match_case.pattern, subject, captures, next);
      for (const Name* name : captures.names) assign(*name, captured++);
    }
    if (match_case.guard != nullptr) branch(*match_case.guard, false, next);
    compile_block(match_case.body);
    code_.emit_jump(end);
    code_.bind(next);
  }
  code_.bind(end);
}

// ---- The names that a pattern binds ----

void FunctionCompiler::collect_captures(const Pattern& pattern, bool may_be_irrefutable,
                                        std::vector<const Name*>& names) {
  const Visit visit(*this, pattern.span);
  const auto collect_each = [&](const Patterns& items) {
    for (const Pattern* item : items) collect_captures(*item, true, names);
  };
  switch (pattern.kind) {
    case PatternKind::value: break;
    case PatternKind::capture:
    case PatternKind::star: {
      const auto& named = pattern.as<CapturePattern>();
      if (named.pattern != nullptr) {
        collect_captures(*named.pattern, may_be_irrefutable, names);
      } else if (!may_be_irrefutable) {
        const std::string culprit =
            named.target ? "name capture " + syntax::quoted(named.target->identifier) : "wildcard";
        fail(pattern.span, culprit + " makes remaining patterns unreachable");
      }
      add_capture(names, named.target);
      break;
    }
    case PatternKind::sequence: collect_each(pattern.as<PatternList>().items); break;
    case PatternKind::alternatives:
      collect_alternatives(pattern.as<PatternList>().items, may_be_irrefutable, names);
      break;
    case PatternKind::mapping:
      collect_each(pattern.as<syntax::MappingPattern>().values);
      add_capture(names, pattern.as<syntax::MappingPattern>().rest);
      break;
    case PatternKind::instance: collect_each(pattern.as<syntax::InstancePattern>().items); break;
  }
}

void FunctionCompiler::collect_alternatives(const Patterns& alternatives, bool may_be_irrefutable,
                                            std::vector<const Name*>& names) {
  std::vector<const Name*> expected;
  for (const Pattern* alternative : alternatives) {
    std::vector<const Name*> bound;
    collect_captures(*alternative, may_be_irrefutable && alternative == alternatives.back(), bound);
    if (alternative == alternatives.front()) expected = bound;
    const auto is_expected = [&](const Name* name) { return find_name(expected, *name) != expected.end(); };
    if (bound.size() != expected.size() || !std::all_of(bound.begin(), bound.end(), is_expected)) {
      fail(alternative->span, "alternative patterns bind different names");
    }
  }
  for (const Name* name : expected) add_capture(names, name);
}

void FunctionCompiler::capture(const Name* name, Register value, const Captures& captures) {
  if (name == nullptr) return;
  move(static_cast<Register>(captures.first + (find_name(captures.names, *name) - captures.names.begin())), value);
}

// ---- Tests ----

void FunctionCompiler::match(const Pattern& pattern, Register subject, const Captures& captures, Label failure) {
  const Visit visit(*this, pattern.span);
  switch (pattern.kind) {
    case PatternKind::value: {
      const Expression& value = *pattern.as<syntax::ValuePattern>().value;
      const bool is_singleton = value.kind <= ExpressionKind::false_;
      code_.emit_branch(is_singleton ? Operation::jump_if_is : Operation::jump_if_equal, subject, compile(value), false,
                        failure);
      break;
    }
    case PatternKind::capture:
    case PatternKind::star:
      if (const Pattern* inner = pattern.as<CapturePattern>().pattern) match(*inner, subject, captures, failure);
      capture(pattern.as<CapturePattern>().target, subject, captures);
      break;
    case PatternKind::sequence: match_sequence(pattern.as<PatternList>().items, subject, captures, failure); break;
    case PatternKind::alternatives:
      match_alternatives(pattern.as<PatternList>().items, subject, captures, failure);
      break;
    case PatternKind::mapping: match_mapping(pattern.as<syntax::MappingPattern>(), subject, captures, failure); break;
    case PatternKind::instance:
      match_instance(pattern.as<syntax::InstancePattern>(), subject, captures, failure);
      break;
  }
}

// `values` holds one item for each pattern.
void FunctionCompiler::match_each(const Patterns& patterns, Register values, const Captures& captures, Label failure) {
  Register item = allocate(patterns.size());
  code_.emit(Operation::unpack, item, values, static_cast<int>(patterns.size()));
  for (const Pattern* pattern : patterns) match(*pattern, item++, captures, failure);
}

void FunctionCompiler::match_alternatives(const Patterns& patterns, Register subject, const Captures& captures,
                                          Label failure) {
  const Label matched = code_.new_label();
  for (std::size_t index = 0; index + 1 < patterns.size(); ++index) {
    const Label next = code_.new_label();
    match(*patterns[index], subject, captures, next);
    code_.emit_jump(matched);
    code_.bind(next);
  }
  match(*patterns.back(), subject, captures, failure);
  code_.bind(matched);
}

void FunctionCompiler::match_sequence(const Patterns& patterns, Register subject, const Captures& captures,
                                      Label failure) {
  const std::size_t count = patterns.size();
  const auto is_star = [](const Pattern* pattern) { return pattern->kind == PatternKind::star; };
  const std::size_t star = std::find_if(patterns.begin(), patterns.end(), is_star) - patterns.begin();
  const Register length = count == 1 && star == 0 ? primitive_result(PrimitiveId::match_sequence, {subject, none()})
                                                  : primitive_result(PrimitiveId::match_sequence, {subject});
  if (star == count) {
    code_.emit_branch(Operation::jump_if_equal, length, int_operand(count), false, failure);
    if (!std::all_of(patterns.begin(), patterns.end(), is_wildcard)) match_each(patterns, subject, captures, failure);
    return;
  }
  code_.emit_branch(Operation::jump_if_less, length, int_operand(count - 1), true, failure);
  if (!is_wildcard(patterns[star])) {
    const Register items =
        primitive_result(PrimitiveId::unpack_with_star, {subject, int_operand(count), int_operand(star)});
    match_each(patterns, items, captures, failure);
    return;
  }
  // With `*_`, the middle of the sequence is not even read.
  for (std::size_t index = 0; index < count; ++index) {
    if (is_wildcard(patterns[index])) continue;
    const Temporaries temporaries(*this);
    const Register item = allocate();
    if (index > star) code_.emit(Operation::subtract, item, length, int_operand(count - index));
    code_.emit(Operation::get_item, item, subject, index > star ? item : int_operand(index));
    match(*patterns[index], item, captures, failure);
  }
}

void FunctionCompiler::match_mapping(const syntax::MappingPattern& pattern, Register subject, const Captures& captures,
                                     Label failure) {
  const Register length = pattern.keys.empty() ? primitive_result(PrimitiveId::match_mapping, {subject, none()})
                                               : primitive_result(PrimitiveId::match_mapping, {subject});
  code_.emit_branch(Operation::jump_if_less, length, int_operand(pattern.keys.size()), true, failure);
  const Register keys = allocate();
  std::unordered_set<std::string> literals;
  for (const Expression* key : pattern.keys) {
    if (const auto folded = fold(vm_, *key); folded && !literals.insert(identity_as_key(*folded)).second) {
      fail(pattern.span, "mapping pattern checks duplicate key (" + source_text(vm_, *key, compilation_.nesting) + ")");
    }
  }
  if (auto folded = fold_items(vm_, pattern.keys, Constant::Type::tuple)) {
    load_constant(keys, std::move(*folded));
  } else {
    compile_tuple(pattern.keys, keys);
  }
  const Register values = primitive_result(PrimitiveId::match_keys, {subject, keys});
  code_.emit_branch(Operation::jump_if_is, values, none(), true, failure);
  match_each(pattern.values, values, captures, failure);
  if (pattern.rest != nullptr)
    capture(pattern.rest, primitive_result(PrimitiveId::copy_without_keys, {subject, keys}), captures);
}

void FunctionCompiler::match_instance(const syntax::InstancePattern& pattern, Register subject,
                                      const Captures& captures, Label failure) {
  const Operand type = compile(*pattern.type);
  code_.emit_branch(Operation::jump_if, primitive_result(PrimitiveId::match_instance, {subject, type}), 0, false,
                    failure);
  if (pattern.items.empty()) return;
  Constant keywords = empty_constant(Constant::Type::tuple);
  std::unordered_set<std::string_view> seen;
  for (const std::string_view keyword : pattern.keywords) {
    if (!seen.insert(keyword).second)
      fail(pattern.span, "attribute name repeated in class pattern: " + std::string(keyword));
    keywords.items.push_back(str_constant(keyword));
  }
  const Operand positional_count = int_operand(pattern.items.size() - pattern.keywords.size());
  const Register values =
      primitive_result(PrimitiveId::match_attributes, {subject, type, positional_count, constant(std::move(keywords))});
  code_.emit_branch(Operation::jump_if_is, values, none(), true, failure);
  match_each(pattern.items, values, captures, failure);
}

}  // namespace viper::compiler

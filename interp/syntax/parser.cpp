// The parser's entry point, and its choice of which error to report.
#include "interp/syntax/parser.h"

#include "interp/syntax/source.h"
#include "interp/syntax/unicode.h"

namespace viper::syntax {

using enum TokenKind;

std::optional<Diagnostic> parse(Tree& tree, std::string_view text, Mode mode, Budget& budget) {
  try {
    tree.mode = mode;
    tree.text = normalize_newlines(text);
    if (!tree.text.ends_with('\n')) tree.text += '\n';
    NestingLimit nesting(budget);
    const TokenList tokens = tokenize(tree.text, nesting);
    tree.body = Parser(tokens, tree.arena, nesting).parse_input(mode);
    return std::nullopt;
  } catch (const SourceError& problem) {
    return diagnose(problem, tree.text);
  }
}

Block Parser::parse_input(Mode mode) {
  try {
    if (mode == Mode::eval) return parse_eval_input();
    if (mode == Mode::interactive) return parse_interactive_input();
    Block block;
    while (!is_at(end_of_input)) parse_statement(block);
    return block;
  } catch (SourceError& problem) {
    if (tokens_.error && is_explained_by_lexer(problem)) problem = *tokens_.error;
    throw;
  }
}

Block Parser::parse_eval_input() {
  const Position begin = position();
  Expression* value = parse_expression();
  if (is_at(comma)) value = parse_tuple_after(begin, value, &Parser::parse_expression);
  Block block;
  block.push(arena_, make_value_statement(StatementKind::expression, begin, value));
  expect(newline);
  if (!is_at(end_of_input)) fail_here();
  return block;
}

Block Parser::parse_interactive_input() {
  Block block;
  if (!is_at(end_of_input)) parse_statement(block);
  if (!is_at(end_of_input)) fail_here("multiple statements found while compiling a single statement");
  return block;
}

std::string_view Parser::parse_identifier() {
  const Token& token = *token_;
  expect(name);
  return token.is_plain ? token.text : arena_.copy(normalize_nfkc(token.text));
}

Name* Parser::parse_name() {
  const Position begin = position();
  const std::string_view identifier = parse_identifier();
  auto* node = make<Name>(ExpressionKind::name, begin);
  node->identifier = identifier;
  return node;
}

bool Parser::is_at_end_of_input() const {
  const Token* token = token_;
  while (token->kind == dedent) ++token;
  return token->kind == end_of_input;
}

bool Parser::is_explained_by_lexer(const SourceError& problem) const {
  if (is_at(error)) return true;
  if (problem.kind != ErrorKind::syntax) return false;
  switch (tokens_.error_priority) {
    case ErrorPriority::always: return true;
    case ErrorPriority::from_next_line: return position().line > tokens_.tokens.back().span.begin.line;
    default: return false;
  }
}

void Parser::fail_here(const char* message) const {
  if (is_at(indent)) fail({token_->span.end, token_->span.end}, "unexpected indent", ErrorKind::indentation);
  throw SourceError{.span = token_->span, .message = message, .is_incomplete_input = is_at_end_of_input()};
}

}  // namespace viper::syntax

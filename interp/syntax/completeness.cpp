#include "interp/syntax/completeness.h"

#include "interp/syntax/lexer.h"
#include "interp/syntax/parse.h"

namespace viper::syntax {

bool needs_more_lines(const std::string& lines, Budget& budget) {
  const bool ends_with_empty_line = lines.ends_with("\n\n");
  Tree tree;
  const std::optional<Diagnostic> error = parse(tree, lines, Mode::interactive, budget);
  if (!error) {
    const StatementKind last = tree.body.empty() ? StatementKind::pass : tree.body.back()->kind;
    return last >= StatementKind::if_ && last <= StatementKind::class_ && !ends_with_empty_line;
  }
  if (!error->is_incomplete_input || !ends_with_empty_line) return error->is_incomplete_input;
  // An empty line means nothing between brackets or triple quotes, which only the lexer knows about.
  NestingLimit nesting(budget);
  return tokenize(tree.text, nesting).error.has_value();
}

}  // namespace viper::syntax

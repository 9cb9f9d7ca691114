"""Shrinks a program for as long as it stays interesting."""

import ast
import time
from collections.abc import Callable, Iterator


def replacements(node: ast.AST) -> Iterator[list[ast.AST]]:
    """What could stand in a node's place, boldest first."""
    if isinstance(node, ast.If | ast.For | ast.While | ast.Try | ast.With):
        yield [*node.body]
        if not isinstance(node, ast.With) and node.orelse:
            yield [*node.orelse]
    if isinstance(node, ast.expr) and not isinstance(node, ast.Constant | ast.Name):
        yield [ast.Constant(1)]
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                yield [child]


class Reducer:
    def __init__(self, source: str, is_interesting: Callable[[str], bool], seconds: float) -> None:
        self.best = source
        self.tree = ast.parse(source)
        self.length = len(ast.unparse(self.tree)) + 1
        self.is_interesting = is_interesting
        self.deadline = time.monotonic() + seconds
        self.rejected: set[str] = set()

    def accepts_tree(self) -> bool:
        if time.monotonic() > self.deadline:
            return False
        try:
            source = ast.unparse(self.tree) + "\n"
        except (ValueError, AssertionError, IndexError):  # Not every tree has a text.
            return False
        if len(source) >= self.length or source in self.rejected or not self.is_interesting(source):
            self.rejected.add(source)
            return False
        self.best, self.length = source, len(source)
        return True

    def shrink_list(self, nodes: list[ast.AST], kinds: tuple[type, ...], is_body: bool) -> None:
        for index in reversed(range(len(nodes))):
            before = nodes[:]
            if isinstance(nodes[index], kinds) and not (isinstance(nodes[index], ast.Pass) and len(nodes) == 1):
                options: list[list[ast.AST]] = [[], *replacements(nodes[index])]
                for replacement in options:
                    nodes[index:index + 1] = replacement
                    if is_body and not nodes:
                        nodes.append(ast.Pass())
                    if self.accepts_tree():
                        break
                    nodes[:] = before

    def shrink(self, node: ast.AST, kinds: tuple[type, ...]) -> None:
        for name, child in ast.iter_fields(node):
            if isinstance(child, list):
                self.shrink_list(child, kinds, is_body=name == "body")
            elif isinstance(child, ast.expr) and isinstance(child, kinds):
                for replacement, in replacements(child):
                    setattr(node, name, replacement)
                    if self.accepts_tree():
                        break
                    setattr(node, name, child)
        for child in reversed(list(ast.iter_child_nodes(node))):
            self.shrink(child, kinds)


def reduce(source: str, is_interesting: Callable[[str], bool], seconds: float) -> str:
    reducer = Reducer(source, is_interesting, seconds)
    for kinds in (ast.stmt,), (ast.AST,):  # Statements first: there are fewer, and each takes more with it.
        before = None
        while reducer.best != before:
            before = reducer.best
            reducer.shrink(reducer.tree, kinds)
    return reducer.best

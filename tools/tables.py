"""Prints Markdown tables that also line up in a terminal."""

from collections.abc import Sequence


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The first column holds names; the others hold figures and are aligned to the right."""
    first, *others = (max(3, *map(len, column)) for column in zip(header, *rows))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    print(f"{title}\n")
    for name, *figures in (header, rule, *rows):
        print("|", " | ".join([name.ljust(first), *map(str.rjust, figures, others)]), "|")
    print()

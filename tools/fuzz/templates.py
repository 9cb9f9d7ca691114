"""Reads the grammar in grammar/*.txt, from which programs are generated.

    == int                          A rule, followed by its alternatives.
    3 masks: ($int * $int & $mask)  A weight, a topic or some conditions, and a template.
    1 nest: if $bool:               A template goes on over indented lines, less their first two spaces.
          $block

In a template:

    $int                  Expands a rule, or one of the generator's own holes.
    $List, $LIST          A variable of that kind, to read or to assign.
    $int#1                The same text wherever it recurs in this template.
    $block/loop+k!0       Expands with a condition met, with `k` in scope, or at a lower level of calls.
    `+ -`, `a b ; c d`    One of the words, or of the phrases between semicolons.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

GRAMMAR = Path(__file__).parent / "grammar"

CONDITIONS = frozenset({
    "leaf",   # Not a demand: this alternative is one of those left when an expression is deep enough.
    "nest",   # A compound statement would not be too deep.
    "loop",   # `break` is allowed.
    "return",
    "yield",
    "plain",  # Not in a generator, whose `finally` only CPython runs when it is dropped.
    "calls",  # The level is at least 1. Code calls only code of a lower level, so every program ends.
    "deep",   # The level is at least 2.
    "loud",   # Implied by a statement's use of `log`. Many programs do without, as appending hides what lists hold.
    "main",   # In a hot loop, whose counter is `i`.
})

PART = re.compile(r"`(?P<choice>[^`]*)`|\$(?P<name>\w+)(?P<conditions>(?:/[a-z]+)*)(?P<names>(?:\+[a-z]+)*)"
                  r"(?:!(?P<level>\d))?(?P<label>#\d)?")


@dataclass(frozen=True)
class Hole:
    name: str
    conditions: frozenset[str]
    names: tuple[str, ...]
    level: int | None
    label: str | None
    newline: str  # With the indentation of the line that the hole is on.


@dataclass(frozen=True)
class Choice:
    options: tuple["Template", ...]


Template = tuple[str | Hole | Choice, ...]


@dataclass(frozen=True)
class Alternative:
    template: Template
    topics: frozenset[str]
    conditions: frozenset[str]


@dataclass
class Rule:
    """Each alternative appears as many times as its weight."""

    alternatives: list[Alternative] = field(default_factory=list)
    leaves: list[Alternative] = field(default_factory=list)


def parse_template(text: str, newline: str = "\n") -> Template:
    parts: list[str | Hole | Choice] = []
    position = 0
    for match in PART.finditer(text):
        parts.append(text[position:match.start()])
        position = match.end()
        line = text[:match.start()].rpartition("\n")[2]
        indented = newline + " " * (len(line) - len(line.lstrip()))
        if (choice := match["choice"]) is not None:
            options = choice.split(" ; " if " ; " in choice else None)
            parts.append(Choice(tuple(parse_template(option, indented) for option in options)))
            continue
        parts.append(Hole(match["name"], frozenset(match["conditions"].split("/")[1:]),
                          tuple(match["names"].split("+")[1:]), int(match["level"]) if match["level"] else None,
                          match["label"] and match["name"] + match["label"], indented))
    return tuple(part for part in (*parts, text[position:]) if part)


@cache
def load_rules() -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for path in sorted(GRAMMAR.glob("*.txt")):
        text = re.sub(r"^(#.*)?\n", "", path.read_text(), flags=re.MULTILINE)
        for section in re.split(r"^== ", text, flags=re.MULTILINE)[1:]:
            name, *entries = re.split(r"\n(?! )", section.rstrip())
            rule = rules.setdefault(name, Rule())
            for entry in entries:
                heading, _, template = entry.partition(": ")
                weight, *words = heading.split()
                tags = frozenset(words + ["loud"] * (name in ("statement", "observe") and "log." in template))
                alternative = Alternative(parse_template(template.replace("\n  ", "\n")), tags - CONDITIONS,
                                          tags & CONDITIONS - {"leaf"})
                rule.alternatives += [alternative] * int(weight)
                rule.leaves += [alternative] * int(weight) * ("leaf" in tags)
    return rules


@cache
def load_topics() -> list[str]:
    return sorted({topic for rule in load_rules().values() for one in rule.alternatives for topic in one.topics})


@cache
def load_library() -> dict[str, str]:
    """The definitions in library.txt by name, in order."""
    library = {}
    for text in GRAMMAR.with_name("library.txt").read_text().strip().split("\n\n\n")[1:]:
        if match := re.search(r"^(?:from \w+ )?(?:import |class |def |async def )?(\w+)", text, re.MULTILINE):
            library[match[1]] = text
    return library

"""Turns a seed into a program, by expanding the grammar.

Each program draws on only a few topics, so that their rules meet each other far more often than they would in an even
mixture. Variables, functions and classes are made when a template first asks for one.
"""

import random
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from fuzz.templates import Alternative, Choice, Hole, Template, load_library, load_rules, load_topics

UNPRINTABLE_KINDS = ("function", "functions", "iterator", "span")
MUTABLE_KINDS = ("list", "dict", "record", "set", "packed", "object")
PARAMETER_KINDS = {"self": "object", "other": "object"}  # Any other parameter is an int.
MOST_DEFINITIONS = {"def_class": 9}
WORD = re.compile(r"[A-Za-z_]\w*")


@dataclass
class Scope:
    """The variables of one function, or of the module."""

    parent: "Scope | None" = None
    variables: dict[str, list[str]] = field(default_factory=dict)
    opening: list[str] = field(default_factory=list)  # The statements that declare and initialise them.


class Place(NamedTuple):
    """Where in the program a template is being expanded."""

    scope: Scope
    conditions: frozenset[str] = frozenset()
    parameters: tuple[str, ...] = ()
    depth: int = 2    # How many more levels an expression may have,
    nesting: int = 2  # and a statement.


class Generator:
    def __init__(self, seed: int, with_host: bool) -> None:
        self.random = random.Random(seed)
        topics = [topic for topic in load_topics() if topic != "host"]
        self.topics = set(self.random.sample(topics, self.random.choice((1, 2, 2, 3, 3, 4, 6))))
        self.topics |= {"host"} if with_host else set()
        self.rules = load_rules()
        self.module = Scope()
        self.style = frozenset({"loud"} if self.below(2) else ())
        self.share_of_globals = self.random.choice((0, 0.05, 0.3))
        self.definitions: list[str] = []
        self.defined: dict[str, list[str]] = {}
        self.finished_classes = ["Base"]
        self.names_made = 0

    def below(self, limit: int) -> int:
        return int(self.random.random() * limit)

    def fresh(self, stem: str) -> str:
        self.names_made += 1
        return f"{stem}{self.names_made}"

    def program(self) -> str:
        main = self.expand("program", Place(self.module, self.style))
        text = "\n".join([*self.definitions, *self.module.opening, main])
        return "\n".join([*library_for(text), text]) + "\n"

    def choose(self, name: str, place: Place) -> Alternative:
        rule = self.rules[name]
        candidates = rule.leaves if place.depth <= 0 and rule.leaves else rule.alternatives
        while True:
            candidate = candidates[self.below(len(candidates))]
            if candidate.topics <= self.topics and candidate.conditions <= place.conditions:
                return candidate

    def expand(self, name: str, place: Place, labelled: dict[str, str] | None = None) -> str:
        template = self.choose(name, place).template
        inner = Place(place.scope, place.conditions, place.parameters, place.depth - 1, place.nesting)
        return self.fill(template, inner, labelled or {})

    def fill(self, template: Template, place: Place, labelled: dict[str, str]) -> str:
        pieces = []
        for part in template:
            if isinstance(part, str):
                pieces.append(part)
            elif isinstance(part, Choice):
                pieces.append(self.fill(part.options[self.below(len(part.options))], place, labelled))
            elif part.label in labelled:
                pieces.append(labelled[part.label])
            else:
                text = self.fill_hole(part.name, enter(part, place))
                # CPython 3.11.2 compiles `a, a = 1, 2` wrongly, so targets with different labels must differ.
                while part.label and part.name.isupper() and text in labelled.values():
                    text = self.fill_hole(part.name, place)
                if part.label:
                    labelled[part.label] = text
                pieces.append(text.replace("\n", part.newline))
        return "".join(pieces)

    def fill_hole(self, name: str, place: Place) -> str:
        if name[0].isupper():
            return self.variable(name.lower(), place, is_assigned=name.isupper())
        if name.startswith("def_"):
            return self.definition(name)
        if name.endswith("_body"):
            return self.function_body(name, place)
        if name in self.rules:
            return self.expand(name, place)
        match name:
            case "block":
                return self.statements(1 + self.below(2), place)
            case "long_block":
                return self.statements(3 + self.below(7), place)
            case "fresh":
                return self.fresh("name")
            case "base":
                return self.random.choice(self.finished_classes)
            case "variables":
                return "".join(f"{variable}, " for kind, names in place.scope.variables.items()
                               for variable in names if kind not in UNPRINTABLE_KINDS)
            case "digit":
                return str(self.below(10))
            case "moment":
                return str(6 + self.below(26))
        raise KeyError(f"the grammar has no rule {name}")

    def statements(self, count: int, place: Place) -> str:
        conditions = place.conditions | {"nest"} if place.nesting > 0 else place.conditions - {"nest"}
        return "\n".join(self.expand("statement", Place(place.scope, conditions, place.parameters, 2 + self.below(2),
                                                        place.nesting - 1)) for _ in range(count))

    def function_body(self, name: str, place: Place) -> str:
        scope = Scope(place.scope)
        conditions = place.conditions - {"loop", "yield", "main", "return"} | {"plain"}
        if "generator" in name:
            conditions = conditions - {"plain"} | {"yield"}
        body = self.expand(name, Place(scope, conditions, place.parameters, 3, 2 if "main" in name else 1))
        return "\n".join([*scope.opening, body])

    def definition(self, rule: str) -> str:
        """The name of a function or class at the top of the program, which may be new."""
        names = self.defined.setdefault(rule, [])
        if names and self.below(MOST_DEFINITIONS.get(rule, 3)) < len(names):
            return self.random.choice(names)
        name = self.fresh(rule.removeprefix("def_") + "_")
        names.append(name)
        self.definitions.append(self.expand(rule, Place(self.module, self.style), {"name#0": name}))
        if rule == "def_class":
            self.finished_classes.append(name)
        return name

    def variable(self, kind: str, place: Place, is_assigned: bool) -> str:
        if not is_assigned and self.below(2):
            if parameters := [name for name in place.parameters if PARAMETER_KINDS.get(name, "int") == kind]:
                return self.random.choice(parameters)
        owner = place.scope
        if self.random.random() < self.share_of_globals:
            owner = self.module
        elif owner.parent is not None and owner.parent is not self.module and self.below(3):
            owner = owner.parent
        names = owner.variables.setdefault(kind, [])
        if self.below(5 if kind == "int" else 3) >= len(names) and (not names or self.below(2)):
            is_alias = kind in MUTABLE_KINDS and names and self.below(2)
            value = self.random.choice(names) if is_alias else self.expand(f"new_{kind}", Place(self.module))
            names.append(self.fresh(kind))
            owner.opening.append(f"{names[-1]} = {value}")
        name = self.random.choice(names)
        declaration = f"{'global' if owner is self.module else 'nonlocal'} {name}"
        if is_assigned and owner is not place.scope and declaration not in place.scope.opening:
            place.scope.opening.insert(0, declaration)
        return name


def enter(hole: Hole, place: Place) -> Place:
    if not hole.conditions and not hole.names and hole.level is None:
        return place
    conditions = place.conditions | hole.conditions
    if hole.level is not None:
        conditions = conditions - {"calls", "deep"} | set(("calls", "deep")[:hole.level])
    return place._replace(conditions=conditions, parameters=place.parameters + hole.names)


def library_for(text: str) -> list[str]:
    """The definitions that the text needs. Each uses only those before it."""
    words = set(WORD.findall(text))
    needed = []
    for name, definition in reversed(load_library().items()):
        if name in words:
            needed.append(definition)
            words.update(WORD.findall(definition))
    return needed[::-1]


def generate(seed: int, with_host: bool = False) -> str:
    return Generator(seed, with_host).program()

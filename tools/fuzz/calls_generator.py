"""Turns a seed into calls of builtins, methods and library functions, from the forms in calls_catalog.txt."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

CALLS_PER_SEED = 5000
WRONG_TYPE_SHARE = 0.45
WRONG_COUNT_SHARE = 0.04

HOLE = re.compile(r"\$([a-z]+)(!?)")
OPTIONAL = re.compile(r"(\w+=)?\$[a-z]+\?(, )?")


@dataclass(frozen=True)
class Form:
    text: str
    is_of_module: bool


@dataclass(frozen=True)
class Call:
    form: Form
    source: str
    is_spoiled: bool = False  # It is the call before it, with an argument of the wrong type or one too many.


def lines_of(text: str) -> list[str]:
    return [line for line in text.splitlines() if line and line[0] != "#"]


@cache
def forms() -> list[Form]:
    built_in, modules = Path(__file__).with_name("calls_catalog.txt").read_text().split("## modules")
    return [Form(line, False) for line in lines_of(built_in)] + [Form(line, True) for line in lines_of(modules)]


@cache
def kinds() -> dict[str, list[str]]:
    choices: dict[str, list[str]] = {}
    for line in lines_of(Path(__file__).with_name("calls_values.txt").read_text()):
        kind, _, values = line.partition(": ")
        choices.setdefault(kind, []).extend(values.split(" ; "))
    return choices


@cache
def split_choices(text: str) -> list[list[str]]:
    """The parts of the text in order, each as its alternatives. Only a `@(a|b)` has more than one."""
    before, opening, rest = text.partition("@(")
    if not opening:
        return [[text]]
    depth = 1
    for end, character in enumerate(rest):
        depth += (character == "(") - (character == ")")
        if depth == 0:
            return [[before], rest[:end].split("|"), *split_choices(rest[end + 1:])]
    raise ValueError(f"a choice is not closed in {text}")


class Generator:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(f"calls {seed}")

    def choose(self, text: str) -> str:
        return "".join(self.chance.choice(part) for part in split_choices(text)) if "@(" in text else text

    def value(self, kind: str) -> str:
        return HOLE.sub(lambda hole: self.value(hole[1]), self.choose(self.chance.choice(kinds()[kind])))

    def drop_optional(self, text: str) -> str:
        dropped_until = -1

        def decide(argument: re.Match[str]) -> str:
            nonlocal dropped_until
            follows_gap = argument.start() == dropped_until and not argument[1]
            if not follows_gap and self.chance.random() < 0.6:
                return argument[0].replace("?", "")
            dropped_until = argument.end()
            return ""

        return OPTIONAL.sub(decide, text).replace(", )", ")")

    def argument(self, kind: str, is_subject: bool = False) -> str:
        value = self.value(kind)
        return f"subject({value})" if is_subject else f"({value})" if value[0].isdigit() else value

    def with_surplus(self, source: str, takes_more: bool) -> str:
        surplus = "1, 1, 1, 1" if takes_more and self.chance.random() < 0.5 else "unknown=1"
        return f"{source[:-1]}{'' if source.endswith('()') else ', '}{surplus})"

    def calls(self) -> Iterator[Call]:
        """A call with arguments of the right kinds, and perhaps the same again with one thing wrong."""
        form = self.chance.choice(forms())
        text = self.drop_optional(self.choose(form.text))
        holes = list(HOLE.finditer(text))
        arguments = {hole.start(): self.argument(hole[1], is_subject=bool(hole[2])) for hole in holes}

        def source() -> str:
            return HOLE.sub(lambda hole: arguments[hole.start()], text)

        yield Call(form, source())
        luck = self.chance.random()
        if luck < WRONG_COUNT_SHARE:
            if text.endswith(")") and " " not in text.partition("(")[0]:
                yield Call(form, self.with_surplus(source(), "=" not in text and "**" not in text), True)
        elif luck < WRONG_TYPE_SHARE and (places := [hole.start() for hole in holes if not hole[2]]):
            arguments[self.chance.choice(places)] = self.argument("wrong")
            yield Call(form, source(), True)


def generate_calls(seed: int) -> list[Call]:
    generator = Generator(seed)
    calls: list[Call] = []
    while len(calls) < CALLS_PER_SEED:
        calls += generator.calls()
    return calls[:CALLS_PER_SEED]

"""What native/host.cpp offers to scripts, in plain Python, so that CPython can run the same programs."""

import operator
from collections.abc import Callable
from typing import Any

Convert = Callable[[Any], Any]


def integer(least: int, most: int) -> Convert:
    def convert(value: Any) -> int:
        number = int(operator.index(value))
        if not least <= number <= most:
            raise OverflowError
        return number
    return convert


int8, int16, int32, int64 = (integer(-1 << bits - 1, (1 << bits - 1) - 1) for bits in (8, 16, 32, 64))
uint8, uint64 = (integer(0, (1 << bits) - 1) for bits in (8, 64))


def real(value: Any) -> float:
    return float(value if isinstance(value, float) else operator.index(value))


def exactly(kind: type) -> Convert:
    def convert(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError
        return value
    return convert


def typed(function: Callable[..., Any], *converters: Convert) -> Callable[..., Any]:
    return lambda *arguments: function(*(convert(one) for convert, one in zip(converters, arguments, strict=True)))


class Field:
    def __init__(self, convert: Convert) -> None:
        self.convert = convert

    def __get__(self, instance: Any, owner: type) -> Any:
        return instance.values.get(self, self.convert(False))

    def __set__(self, instance: Any, value: Any) -> None:
        instance.values[self] = self.convert(value)


class Point:
    x = Field(real)
    y = Field(real)

    def __init__(self) -> None:
        self.values: dict[Field, Any] = {}


class Body:
    count = Field(int32)
    total = Field(int64)
    level = Field(uint8)
    is_awake = Field(exactly(bool))

    def __init__(self, count: Any) -> None:
        self.values: dict[Field, Any] = {}
        self.count = count
        self.position = Point()

    def bump(self, amount: Any) -> Any:
        self.count = int8(amount) + (self.count & 0xFFFF)
        return self.count

    def __repr__(self) -> str:
        return f"Body({self.count})"


class Span:
    def __init__(self, items: list[Any], convert: Convert, start: int = 0) -> None:
        self.items, self.convert, self.start = items, convert, start
        self.is_revoked = False

    def __len__(self) -> int:
        if self.is_revoked:
            raise ReferenceError
        return len(self.items) - self.start

    def __getitem__(self, index: int) -> Any:
        return self.items[self.start + range(len(self))[index]]

    def __setitem__(self, index: int, value: Any) -> None:
        position = self.start + range(len(self))[index]
        self.items[position] = self.convert(value)


ints = Span([0] * 8, int32)
later_ints = Span(ints.items, int32, 1)
bytes = Span([0] * 8, uint8)
reals = Span([0.0] * 8, real)
bodies = Span([Body(0) for _ in range(4)], exactly(Body))
first = bodies[0]
listeners: list[Callable[[int], object]] = []

add = typed(operator.add, int32, int16)
mix = typed(lambda word: word * 0x9E3779B97F4A7C15 % 2 ** 64, uint64)
scale = typed(operator.mul, real, real)
is_odd = typed(lambda number: number & 1 == 1, int64)
pick = typed(lambda which, first, second: first if which else second, exactly(bool), int64, int64)
weigh = typed(lambda a, b, c, d, e, f, g: a + 2 * b + 3.0 * c + 4 * d + 5.0 * e + 6 * f + 7.0 * g,
              int32, real, int32, real, int32, real, int32)
shout = typed(lambda text: text + "!", exactly(str))
poke = typed(ints.__setitem__, uint8, int32)
count_of = typed(lambda body: body.count, exactly(Body))
listen = listeners.append


def check(number: Any) -> Any:
    if int64(number) % 7 == 0:
        raise ValueError
    return int64(number)


def apply(function: Callable[[int], object], number: Any) -> object:
    return function(int64(number))


def notify(number: Any) -> None:
    if int64(number) % 16 == 0 and listeners:
        listeners[-1](int64(number))


def revoke_bytes() -> None:
    bytes.is_revoked = True

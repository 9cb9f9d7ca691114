"""Decides whether vjit's outcome of a call is close enough to CPython's. docs/language.md lists each allowance."""

import enum
import re

from fuzz.calls_generator import Call


class Verdict(enum.Enum):
    SAME = "same"
    REWORDED = "with an uncommon error in other words"
    OTHER_FAULT = "reporting the other of two faults"
    STRICTER = "refusing a wrong argument that CPython ignores"
    PLAIN_COPY = "giving a plain string for an unchanged subclass"
    REFUSED = "refused by name"
    NO_ORACLE = "that CPython did not survive"
    DIFFERENT = "different"


ERROR = re.compile(r"raises (\w+): (.*)( LEAVING .*)")
REFUSAL = re.compile(r"raises NotImplementedError: .*(not supported|unsupported)")

# The errors whose wording must match too.
COMMON_ERROR = re.compile("|".join((
    r"(KeyError|IndexError|ZeroDivisionError|StopIteration|Unicode\w+Error|JSONDecodeError):",
    r"unsupported operand type", r"bad operand type", r"not supported between", r"can only concatenate",
    r"can't multiply sequence", r"unhashable type", r"has no len\(\)", r"indices must be integers",
    r"object is not (iterable|callable|subscriptable|reversible|an iterator)", r"does not support item",
    r"cannot be interpreted as an integer", r"invalid literal", r"could not convert string", r"values to unpack",
    r"cannot unpack", r"math (domain|range) error", r"is not in (list|deque)", r"not in (list|tuple)",
    r"substring not found", r"empty (sequence|separator)", r"changed size during", r"mutated during",
    r"Unknown format code", r"format string", r"string formatting", r"sequence item", r"is not a valid",
    r"from a callback", r"from an iterator", r"function\(\)", r"cannot convert float",
)))


def judge(call: Call, expected: str, actual: str, unspoiled: str, all_messages: bool) -> Verdict:
    """If the call is spoiled, `unspoiled` is what CPython does with the sound one."""
    if actual.startswith("dies"):
        return Verdict.DIFFERENT
    if expected == actual:
        return Verdict.SAME
    result, separator, subject = expected.rpartition(" LEAVING ")
    if result.replace("Str:", "str:").replace("Bytes:", "bytes:") + separator + subject == actual:
        return Verdict.PLAIN_COPY
    if expected.startswith("dies"):
        return Verdict.NO_ORACLE
    if REFUSAL.match(actual):
        return Verdict.REFUSED
    wanted, got = ERROR.fullmatch(expected), ERROR.fullmatch(actual)
    is_misuse_of_module = call.is_spoiled and call.form.is_of_module and got and got[1] == "TypeError"
    if is_misuse_of_module and not wanted and expected == unspoiled:
        return Verdict.STRICTER
    if not (wanted and got and wanted[3] == got[3]):
        return Verdict.DIFFERENT
    if wanted[1] == got[1] and not all_messages and (is_misuse_of_module or not COMMON_ERROR.search(expected)):
        return Verdict.REWORDED
    if call.is_spoiled and (first_fault := ERROR.fullmatch(unspoiled)):
        if got.group(1, 2) == first_fault.group(1, 2) or expected == unspoiled and got[1] == "TypeError":
            return Verdict.OTHER_FAULT
    return Verdict.DIFFERENT

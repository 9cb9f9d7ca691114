"""`./dev fuzz calls`: generated calls must give, raise and leave behind what they do in CPython."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fuzz.calls_generator import Call, Form, generate_calls
from fuzz.calls_verdict import Verdict, judge
from fuzz.engines import INTERPRETER, Mode, Outcome, run_vjit
from project import CPYTHON, Failure

HARNESS = Path(__file__).with_name("calls_harness.txt")
ADDRESS = re.compile(r"0x[0-9a-f]{8,}(?=>|;)")

# One seed in this many runs each call several times under the JIT, so that its fast paths see the odd arguments too.
COMPILED_EVERY = 10
COMPILED: Mode = ("--jit=eager",)
# Just below the limit on the process, so that a vast repetition fits on both sides or on neither.
MEMORY_LIMIT = "--memory-limit=1900M"


@dataclass(frozen=True)
class Difference:
    seed: int
    call: Call
    expected: str
    actual: str

    def __str__(self) -> str:
        return f"seed {self.seed}: {self.call.source}\n  CPython {self.expected:.300}\n  vjit    {self.actual:.300}"


@dataclass
class Tally:
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    differences: list[Difference] = field(default_factory=list)


def outcomes(run: Callable[[str], Outcome], calls: list[Call], repeats: int) -> list[str]:
    """A line for each call. If one ends the process, its line says so and another process takes the rest."""
    lines: list[str] = []
    flush = False
    while len(lines) < len(calls):
        sources = [call.source for call in calls[len(lines):]]
        outcome = run(f"{HARNESS.read_text()}\nrun({sources!r}, {repeats}, {flush})\n")
        if outcome.status > 0:
            raise Failure(f"the harness failed:\n{outcome.errors}")
        if outcome.status == 0 or flush:
            lines += ADDRESS.sub("0x", outcome.output).splitlines()
            if outcome.status != 0:
                lines.append(f"dies: {outcome.ending}")
        flush = True
    return lines[:len(calls)]


def run_seed(vjit: Path, all_messages: bool, seed: int) -> Tally:
    calls = generate_calls(seed)
    mode, repeats = (COMPILED, 3) if seed % COMPILED_EVERY == 0 else (INTERPRETER, 1)
    expected = outcomes(partial(run_vjit, Path(CPYTHON), ("-E", "-S", "-B")), calls, 1)
    actual = outcomes(partial(run_vjit, vjit, (*mode, MEMORY_LIMIT), cpu_seconds=5 * repeats), calls, repeats)
    tally = Tally()
    for call, expected_line, actual_line, line_before in zip(calls, expected, actual, ["", *expected]):
        verdict = judge(call, expected_line, actual_line, line_before, all_messages)
        tally.verdicts[verdict] += 1
        if verdict is Verdict.DIFFERENT:
            tally.differences.append(Difference(seed, call, expected_line, actual_line))
    return tally


def run_seeds(run: Callable[[int], Tally], seeds: range, jobs: int) -> Iterator[Tally]:
    if jobs == 1:
        yield from map(run, seeds)
        return
    with ProcessPoolExecutor(jobs) as pool:
        yield from pool.map(run, seeds)


def compare_calls(vjit: Path, seeds: range, jobs: int, examples: int, all_messages: bool) -> bool:
    verdicts: Counter[Verdict] = Counter()
    seen: Counter[Form] = Counter()
    for done, tally in enumerate(run_seeds(partial(run_seed, vjit, all_messages), seeds, jobs), 1):
        verdicts += tally.verdicts
        for difference in tally.differences:
            seen[difference.call.form] += 1
            if seen[difference.call.form] <= examples:
                print(difference, flush=True)
        if done % 20 == 0 and done < len(seeds):
            print(f"{done} of {len(seeds)} seeds, {verdicts[Verdict.DIFFERENT]} differences", file=sys.stderr)
    counts = ", ".join(f"{verdicts[verdict]} {verdict.value}" for verdict in Verdict)
    print(f"{verdicts.total()} calls from seed {seeds.start}: {counts}")
    return verdicts[Verdict.DIFFERENT] == 0

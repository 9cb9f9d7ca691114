"""`./dev fuzz programs`: generated programs must print the same on CPython, the interpreter and the JIT."""

import os
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from fuzz.engines import INTERPRETER, Mode, Oracle, Outcome, modes_for, run_vjit
from fuzz.generator import generate
from fuzz.reducer import reduce
from project import short_name

BATCH = 100
PROGRESS_SECONDS = 10


@dataclass(frozen=True)
class Fault:
    mode: Mode
    symptom: str


@dataclass
class Tally:
    programs: int = 0
    skipped: int = 0  # CPython found them too slow.
    faults: list[str] = field(default_factory=list)


def compare(mode: Mode, outcome: Outcome, is_as_expected: bool) -> Fault | None:
    if outcome.status != 0:
        return Fault(mode, outcome.ending)
    return None if is_as_expected else Fault(mode, "wrong output")


@dataclass(frozen=True)
class Campaign:
    vjit: Path
    findings: Path
    with_host: bool = False
    reduce_seconds: float = 60
    most_faults: int = 10

    def find_fault(self, source: str, expected: Outcome, modes: list[Mode], cpu_seconds: int = 10) -> Fault | None:
        interpreted = run_vjit(self.vjit, INTERPRETER, source, cpu_seconds)
        fault = compare(INTERPRETER, interpreted, interpreted.portable_output == expected.portable_output)
        for mode in modes:
            if fault is None and mode != INTERPRETER:
                compiled = run_vjit(self.vjit, mode, source, cpu_seconds)
                fault = compare(mode, compiled, compiled.output == interpreted.output)
        return fault

    def save(self, seed: int, source: str, fault: Fault, oracle: Oracle) -> str:
        """Leaves a reduced program beside CPython's output for it, and says where."""
        def shows_fault(candidate: str) -> bool:
            expected = oracle.run(candidate)
            if expected is None or " at 0x" in expected.output:  # An address differs for no fault.
                return False
            return self.find_fault(candidate, expected, [fault.mode], 1) == fault

        reduced = reduce(source, shows_fault, self.reduce_seconds)
        path = self.findings / f"{'host' if self.with_host else 'program'}_{seed}.vp"
        path.parent.mkdir(parents=True, exist_ok=True)
        # At the end, so that the lines keep their numbers.
        path.write_text(f"{reduced}# {fault.symptom} with {' '.join(fault.mode)}\n")
        if expected := oracle.run(reduced):
            path.with_suffix(".out").write_text(expected.output)
        return f"seed {seed}: {fault.symptom}: {short_name(self.vjit)} {' '.join(fault.mode)} {short_name(path)}"

    def run_batch(self, seeds: range) -> Tally:
        tally = Tally()
        with Oracle() as oracle:
            for seed in seeds:
                tally.programs += 1
                source = generate(seed, self.with_host)
                expected = oracle.run(source)
                if expected is None:
                    tally.skipped += 1
                elif fault := self.find_fault(source, expected, modes_for(seed, self.with_host)):
                    tally.faults.append(self.save(seed, source, fault, oracle))
                    if len(tally.faults) == self.most_faults:
                        break
        return tally

    def run_batches(self, seeds: range, jobs: int) -> Iterator[Tally]:
        batches = (seeds[start:start + BATCH] for start in range(0, len(seeds), BATCH))
        if jobs == 1:
            yield from map(self.run_batch, batches)
            return
        with ProcessPoolExecutor(jobs) as pool:
            yield from pool.map(self.run_batch, batches)

    def run(self, seeds: range, jobs: int) -> bool:
        total = Tally()
        start = last_report = time.monotonic()
        cpu_before = sum(os.times()[:4])
        for tally in self.run_batches(seeds, jobs):
            total.programs += tally.programs
            total.skipped += tally.skipped
            total.faults += tally.faults
            for fault in tally.faults:
                print(fault, flush=True)
            if len(total.faults) >= self.most_faults:
                break
            if (now := time.monotonic()) > last_report + PROGRESS_SECONDS:
                last_report = now
                left = (now - start) * (len(seeds) / total.programs - 1)
                print(f"{total.programs} of {len(seeds)} programs, {len(total.faults)} faults, about {left:.0f} s left",
                      file=sys.stderr)
        milliseconds = (sum(os.times()[:4]) - cpu_before) * 1000 / total.programs
        print(f"{total.programs} programs from seed {seeds.start}, {total.skipped} skipped, {len(total.faults)} faults "
              f"({milliseconds:.0f} ms of CPU each)")
        # A broken grammar or a missing CPython module must not pass for a clean run.
        return not total.faults and total.skipped <= total.programs // 20

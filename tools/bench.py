"""Runs the programs in bench/ on some engines, checks their output and collects what they cost."""

import json
import re
import sys
import tempfile
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from engines import ORACLE, Engine
from measure import describe_machine, measure
from project import Failure, find_files
from results import FAILED, MISSING, UNABLE, Job, Results, Sample, Samples
from scripts import describe_difference, describe_exit

COUNTERS = ("compile_seconds", "pause_seconds", "longest_pause_seconds", "code_bytes")
USUAL_SIZE = re.compile(r"int\(sys\.argv\[1\]\) if len\(sys\.argv\) > 1 else (\d+)")


def select_programs(names: Sequence[str]) -> list[Path]:
    """A name is a suite, which is a folder of bench/, or one program, or "all"."""
    available = [path for path in find_files("*.vp", under=["bench"]) if path.with_suffix(".out").exists()]
    selected: list[Path] = []
    for name in names or ["core"]:
        matches = [path for path in available if name in ("all", path.parent.name, path.stem)]
        if not matches:
            suites = ", ".join(sorted({path.parent.name for path in available}))
            raise Failure(f"bench/ has no suite or program named {name!r}; the suites are {suites}")
        selected += [path for path in matches if path not in selected]
    return selected


def arguments_for(program: Path, scale: Fraction) -> list[str] | None:
    """None if the program cannot be run at that scale."""
    if scale == 1:
        return []
    usual = USUAL_SIZE.search(program.read_text())
    return [str(max(1, round(int(usual[1]) * scale)))] if usual else None


class Contest:
    """One program at one size. Without a recorded answer, the first engine to run supplies it."""

    def __init__(self, program: Path, arguments: Sequence[str], scratch: Path) -> None:
        self.program = program
        self.arguments = arguments
        self.scratch = scratch
        self.commands: dict[str, list[str]] = {}
        self.expected = None if arguments else program.with_suffix(".out").read_bytes()

    def run_once(self, engine: Engine) -> Sample | str:
        """What the run cost, or else FAILED or UNABLE."""
        if engine.name not in self.commands:
            self.commands[engine.name] = engine.command_for(self.program, self.scratch)
        binary, *words = self.commands[engine.name]
        counters = self.scratch / "counters.json"
        run = measure([binary, *([f"--jit-stats={counters}"] if engine.is_vjit else []), *words, *self.arguments])
        if run.status == 0 and self.expected is None:
            self.expected = run.stdout
        if run.status or run.stdout != self.expected:
            fault = (describe_exit(run.status, run.stderr) if run.status
                     else describe_difference(self.expected or b"", run.stdout))
            print(f"{self.program.stem} failed on {engine.name}: {fault}", file=sys.stderr)
            return UNABLE if run.status and not engine.is_vjit else FAILED
        counted = json.loads(counters.read_text()) if engine.is_vjit else {}
        return {"cpu_seconds": round(run.cpu_seconds, 6), "peak_mib": round(run.peak_mib, 3),
                **{name: counted[name] for name in COUNTERS if name in counted}}

    def run(self, engines: Sequence[Engine], runs: int) -> dict[str, Samples]:
        """The engines take turns, so that a busy spell on the machine slows them alike."""
        found: dict[str, Samples] = {engine.name: [] if engine.is_installed() else MISSING for engine in engines}
        # Peers go first, then the interpreter, so that the JIT is never the judge of its own answer.
        turns = sorted(engines, key=lambda engine: (engine.is_vjit, engine.name != "vjit-off"))
        for engine in turns * runs:
            samples = found[engine.name]
            if isinstance(samples, str):
                continue
            if self.expected is None and engine.is_vjit and engine.name != "vjit-off":
                if isinstance(self.run_once(ORACLE), str):
                    raise Failure(f"nothing could supply the answer of {self.program.stem}")
            sample = self.run_once(engine)
            found[engine.name] = sample if isinstance(sample, str) else [*samples, sample]
        return found


def run(engines: Sequence[Engine], programs: Sequence[Path], scales: Sequence[Fraction], runs: int,
        save_to: Path | None = None) -> Results:
    results = Results({"machine": describe_machine()})
    for scale in scales:
        for program in programs:
            arguments = arguments_for(program, scale)
            able = [engine for engine in engines if program.with_suffix(engine.suffix).exists()]
            if arguments is None or not able:
                continue
            print("running", program.stem, *arguments, file=sys.stderr)
            results.setting |= {engine.name: engine.version() for engine in able
                                if engine.name not in results.setting and engine.is_installed()}
            with tempfile.TemporaryDirectory() as scratch:
                contest = Contest(program, arguments, Path(scratch))
                results.jobs[Job(program.parent.name, program.stem, scale)] = contest.run(able, runs)
            if save_to:
                results.save(save_to)
    if not results.jobs:
        raise Failure("none of these programs runs on those engines at that scale")
    return results

"""Runs the programs in bench/ on vjit and its peers, checks their output and compares what they cost."""

import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from measure import measure
from project import CPYTHON, OPTIMIZER_PASSES, Failure, find_files
from scripts import describe_difference, describe_exit
from tables import print_table

ENGINE_NAMES = ("vjit", "vjit-off", "cpython", "pypy")
MISSING, FAILED = "missing", "failed"


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_mib: float


Engines = dict[str, list[str]]  # The command for each name.
Costs = dict[str, Cost | str]  # One program's cost on each engine, or the reason that there is none.
Figure = float | str
Column = Callable[[Costs], Figure]


def select_programs(names: Sequence[str]) -> list[Path]:
    """A name is a suite, which is a folder of bench/, or one program."""
    available = find_files("*.vp", under=["bench"])
    selected: list[Path] = []
    for name in names or ["core"]:
        matches = [path for path in available if name in (path.parent.name, path.stem)]
        if not matches:
            suites = ", ".join(sorted({path.parent.name for path in available}))
            raise Failure(f"bench/ has no suite or program named {name!r}; the suites are {suites}")
        selected += [path for path in matches if path not in selected]
    return selected


def select_engines(vjit: Path, names: Sequence[str]) -> Engines:
    commands = dict(zip(ENGINE_NAMES, ([str(vjit)], [str(vjit), "--jit=off"], [CPYTHON], ["pypy3"])))
    return {name: command for name, command in commands.items() if name in names}


def run_once(engine: str, command: Sequence[str], program: Path) -> Cost | str:
    if not shutil.which(command[0]):
        return MISSING
    run = measure([*command, str(program)])
    expected = program.with_suffix(".out").read_bytes()
    if run.status == 0 and run.stdout == expected:
        return Cost(run.cpu_seconds, run.peak_mib)
    fault = describe_exit(run.status, run.stderr) if run.status else describe_difference(expected, run.stdout)
    print(f"{program.stem} failed on {engine}: {fault}", file=sys.stderr)
    return FAILED


def run_program(engines: Engines, program: Path, runs: int) -> Costs:
    """Keeps each engine's fastest run. They take turns, so that a busy spell on the machine slows them alike."""
    print(f"running {program.stem}", file=sys.stderr)
    costs: Costs = {}
    for _ in range(runs):
        for engine, command in engines.items():
            best = costs.get(engine)
            if isinstance(best, str):
                continue
            cost = run_once(engine, command, program)
            if best is None or isinstance(cost, str) or cost.cpu_seconds < best.cpu_seconds:
                costs[engine] = cost
    return costs


def seconds(engine: str) -> Column:
    return lambda costs: cost if isinstance(cost := costs[engine], str) else cost.cpu_seconds


def memory(engine: str) -> Column:
    return lambda costs: cost if isinstance(cost := costs[engine], str) else cost.peak_mib


def time_ratio(numerator: str, denominator: str) -> Column:
    def ratio(costs: Costs) -> Figure:
        above, below = seconds(numerator)(costs), seconds(denominator)(costs)
        return above if isinstance(above, str) else below if isinstance(below, str) else above / below
    return ratio


def mean_of(figures: Sequence[Figure]) -> Figure:
    """A mean over only the programs that worked would flatter an engine, so one gap leaves no mean."""
    gaps = [figure for figure in figures if isinstance(figure, str)]
    return gaps[0] if gaps else geometric_mean(map(float, figures))


def report(title: str, layout: str, columns: dict[str, Column], results: dict[str, Costs]) -> None:
    if not columns:
        return
    rows = {program: [column(costs) for column in columns.values()] for program, costs in results.items()}
    rows["geometric mean"] = [mean_of(figures) for figures in zip(*rows.values())]
    print_table(title, ["program", *columns],
                [[name, *(figure if isinstance(figure, str) else layout.format(figure) for figure in figures)]
                 for name, figures in rows.items()])


def all_worked(results: dict[str, Costs]) -> bool:
    return not any(FAILED in costs.values() for costs in results.values())


def compare_engines(engines: Engines, programs: Sequence[Path], runs: int) -> bool:
    results = {program.stem: run_program(engines, program, runs) for program in programs}
    pairs = [("vjit", "cpython"), ("vjit-off", "cpython"), ("pypy", "cpython"), ("vjit", "pypy"), ("vjit", "vjit-off")]
    speedups = {f"{engine} vs {baseline}": time_ratio(baseline, engine)
                for engine, baseline in pairs if engine in engines and baseline in engines}
    report(f"CPU seconds, best of {runs}", "{:.3f}", {engine: seconds(engine) for engine in engines}, results)
    report("Peak memory in MiB", "{:.1f}", {engine: memory(engine) for engine in engines}, results)
    report("Speed-up in CPU time (higher is faster)", "{:.2f}x", speedups, results)
    return all_worked(results)


def compare_passes(vjit: Path, programs: Sequence[Path], runs: int) -> bool:
    engines = {"vjit": [str(vjit)]} | {name: [str(vjit), f"--jit-param=disable={name}"] for name in OPTIMIZER_PASSES}
    results = {program.stem: run_program(engines, program, runs) for program in programs}
    report(f"Slowdown in CPU time with one optimizer pass disabled, best of {runs}", "{:.2f}x",
           {name: time_ratio(name, "vjit") for name in OPTIMIZER_PASSES}, results)
    return all_worked(results)

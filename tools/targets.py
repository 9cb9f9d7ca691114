"""The project's speed and memory targets, and how benchmark results compare with them."""

from dataclasses import dataclass
from fractions import Fraction

from bench import select_programs
from results import NOT_RUN, UNABLE, Figure, Job, Results, ratio, summarise
from tables import print_table

EVERYDAY = ("core", "idiomatic")
SCALABLE = (*EVERYDAY, "classic")


@dataclass(frozen=True)
class Target:
    """Each figure is a ratio for which more is better. Without a baseline, vjit is compared with linear growth."""
    baseline: str | None
    suites: tuple[str, ...]
    mean: float | None = None
    worst: float | None = None
    engine: str = "vjit"
    quantity: str = "cpu_seconds"
    scale: Fraction = Fraction(1)

    def figure(self, results: Results, job: Job) -> Figure:
        if self.baseline is None:
            return ratio(float(self.scale), results.growth(job, self.quantity))
        return results.advantage(job, self.engine, self.baseline, self.quantity)


TARGETS = (
    Target("pypy", EVERYDAY, mean=3, worst=1),
    Target("pypy", EVERYDAY, mean=3, quantity="peak_mib"),
    Target("cpython", ("idiomatic",), mean=3, worst=1),
    Target("pypy", ("classic",), mean=2, worst=1),
    Target("luajit", ("classic",), mean=1),
    Target("node", ("classic",), mean=1),
    Target("cpython", ("cliffs",), worst=1),
    Target("vjit-off", ("cliffs",), worst=1 / 1.1),
    Target("cpython", (*SCALABLE, "cliffs"), mean=1.5, engine="vjit-off"),
    Target("cpython", SCALABLE, worst=1, scale=Fraction(1, 20)),
    Target(None, SCALABLE, worst=1, scale=Fraction(10)),
    Target(None, SCALABLE, worst=1, scale=Fraction(10), quantity="peak_mib"),
)


def judge(target: Target, results: Results) -> list[str]:
    """The mean, the worst program, and the verdict."""
    measured = {job.program: target.figure(results, job) for job in results.select(target.suites, target.scale)}
    figures = {program: figure for program, figure in measured.items() if figure not in (NOT_RUN, UNABLE)}
    mean = summarise(list(figures.values()))
    if isinstance(mean, str):
        return [mean, mean, "not measured" if mean == NOT_RUN else mean]
    worst, program = min((float(figure), program) for program, figure in figures.items())
    verdict = "met" if mean >= (target.mean or 0) and worst >= (target.worst or 0) else "missed"
    total = len(select_programs(target.suites))
    coverage = f" on {len(figures)} of {total}" if len(figures) < total else ""
    if left_out := [program for program, figure in measured.items() if figure == UNABLE]:
        coverage += f"; {target.baseline} cannot run {', '.join(left_out)}"
    return [f"{mean:.2f}x", f"{worst:.2f}x {program}", verdict + coverage]


def describe(target: Target) -> list[str]:
    """The comparison, its programs, and the goal."""
    quantity = "Time" if target.quantity == "cpu_seconds" else "Memory"
    goals = [f"{name} {goal:.2g}x" for name, goal in (("mean", target.mean), ("worst", target.worst)) if goal]
    return [f"{quantity}: {target.engine} vs {target.baseline or 'linear growth'}",
            ", ".join(target.suites) + ("" if target.scale == 1 else f" at scale {target.scale}"), ", ".join(goals)]


def print_targets(results: Results) -> None:
    print_table("### Targets\n\nA figure above 1 means that vjit needs less.",
                ["comparison", "programs", "at least", "geometric mean", "worst", "verdict"],
                [[*describe(target), *judge(target, results)] for target in TARGETS])

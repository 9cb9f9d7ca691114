"""Prints benchmark results as Markdown tables: a set for each suite at each scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import geometric_mean

from results import Figure, Job, Results, summarise
from tables import print_table

COUNTERS = {  # The heading of each, and the factor to its unit.
    "compile_seconds": ("compile ms", 1000), "pause_seconds": ("all pauses ms", 1000),
    "longest_pause_seconds": ("longest pause ms", 1000), "code_bytes": ("code KiB", 1 / 1024),
}


@dataclass(frozen=True)
class Column:
    heading: str
    figure: Callable[[Job], Figure]
    layout: str
    spread: Callable[[Job], str] = lambda job: ""
    unit: float = 1

    def show(self, figure: Figure) -> str:
        return figure if isinstance(figure, str) else self.layout.format(figure * self.unit)


def measured(results: Results, heading: str, engine: str, quantity: str, layout: str, unit: float = 1) -> Column:
    def spread(job: Job) -> str:
        values, typical = results.values(job, engine, quantity), results.figure(job, engine, quantity)
        if isinstance(values, str) or isinstance(typical, str) or len(values) < 2 or typical == 0:
            return ""
        extent = (max(values) - min(values)) / typical
        return f" +{extent:.0%}" if quantity == "cpu_seconds" else f" ±{extent / 2:.0%}"

    return Column(heading, lambda job: results.figure(job, engine, quantity), layout, spread, unit)


def speedup(results: Results, engine: str, baseline: str) -> Column:
    heading = f"vs {baseline}" if engine == "vjit" else f"{engine} vs {baseline}"
    return Column(heading, lambda job: results.advantage(job, engine, baseline), "{:.2f}x")


def growth(results: Results, heading: str, quantity: str) -> Column:
    return Column(heading, lambda job: results.growth(job, quantity), "{:.2f}x")


def print_columns(title: str, columns: Sequence[Column], jobs: Sequence[Job], largest: bool = False) -> None:
    if not columns:
        return
    rows = [[job.program, *(column.show(column.figure(job)) + column.spread(job) for column in columns)] for job in jobs]
    if len(jobs) > 1:
        summary: Callable[[list[float]], float] = geometric_mean
        if largest:
            summary = max
        summaries = (column.show(summarise([column.figure(job) for job in jobs], summary)) for column in columns)
        rows.append(["largest" if largest else "geometric mean", *summaries])
    print_table(title, ["program", *(column.heading for column in columns)], rows)


def print_suite(results: Results, suite: str, scale: Fraction) -> None:
    jobs = results.select([suite], scale)
    engines = results.engines(jobs)
    print(f"### {suite}\n" if scale == 1 else f"### {suite} at scale {scale}\n")
    for engine in engines:
        if programs := results.beyond(engine, jobs):
            print(f"Left out of the means for {engine}, which cannot run them: {', '.join(programs)}.\n")
    pairs = [*(("vjit", engine) for engine in engines if engine != "vjit"), ("vjit-off", "cpython")]
    print_columns("Speed-up of vjit in CPU time (higher is faster)",
                  [speedup(results, *pair) for pair in pairs if set(pair) <= set(engines)], jobs)
    print_columns("CPU seconds", [measured(results, name, name, "cpu_seconds", "{:.3f}") for name in engines], jobs)
    print_columns("Peak memory in MiB", [measured(results, name, name, "peak_mib", "{:.1f}") for name in engines], jobs)
    for build in ("vjit", "other"):
        if build in engines:
            print_columns(f"Compiler and collector: {build}",
                          [measured(results, heading, build, counter, "{:.1f}", unit)
                           for counter, (heading, unit) in COUNTERS.items()], jobs, largest=True)
    if scale > 1 and "vjit" in engines and results.select([suite]):
        print_columns("Growth of vjit's costs from the usual size",
                      [growth(results, "time", "cpu_seconds"), growth(results, "memory", "peak_mib"),
                       growth(results, "code", "code_bytes")], jobs, largest=True)


def print_results(results: Results) -> None:
    print(*(f"- {name}: {description}" for name, description in results.setting.items()), "", sep="\n")
    for suite, scale in dict.fromkeys((job.suite, job.scale) for job in results.jobs):
        print_suite(results, suite, scale)

"""What a benchmark run found, and its JSON form."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from project import Failure

# Why there is no figure: the engine is not installed, it went wrong, it is a peer that stops with an error on this
# program, or it was not given the program.
MISSING, FAILED, UNABLE, NOT_RUN = "missing", "failed", "cannot run", "-"
Figure = float | str
Sample = dict[str, float]  # One run: cpu_seconds, peak_mib and, from vjit, its counters.
Samples = list[Sample] | str


class Job(NamedTuple):
    suite: str
    program: str
    scale: Fraction


@dataclass
class Results:
    setting: dict[str, str] = field(default_factory=dict)  # The machine, and each engine's version.
    jobs: dict[Job, dict[str, Samples]] = field(default_factory=dict)

    def all_worked(self) -> bool:
        return not any(FAILED in by_engine.values() for by_engine in self.jobs.values())

    def select(self, suites: Sequence[str], scale: Fraction = Fraction(1)) -> list[Job]:
        return [job for job in self.jobs if job.suite in suites and job.scale == scale]

    def engines(self, jobs: Iterable[Job]) -> list[str]:
        return list(dict.fromkeys(engine for job in jobs for engine in self.jobs[job]))

    def beyond(self, engine: str, jobs: Iterable[Job]) -> list[str]:
        """The programs that a peer cannot run."""
        return [job.program for job in jobs if self.jobs[job].get(engine) == UNABLE]

    def values(self, job: Job, engine: str, quantity: str) -> list[float] | str:
        samples = self.jobs.get(job, {}).get(engine, NOT_RUN)
        if isinstance(samples, str):
            return samples
        return [sample[quantity] for sample in samples if quantity in sample] or NOT_RUN

    def figure(self, job: Job, engine: str, quantity: str) -> Figure:
        """Noise only ever adds CPU time, so the fastest run stands for it. Anything else is a median."""
        values = self.values(job, engine, quantity)
        if isinstance(values, str):
            return values
        return min(values) if quantity == "cpu_seconds" else median(values)

    def advantage(self, job: Job, engine: str, baseline: str, quantity: str = "cpu_seconds") -> Figure:
        """How many times less the engine needs than the baseline."""
        return ratio(self.figure(job, baseline, quantity), self.figure(job, engine, quantity))

    def growth(self, job: Job, quantity: str) -> Figure:
        """How many times more vjit needs than at the program's usual size."""
        usual = job._replace(scale=Fraction(1))
        return ratio(self.figure(job, "vjit", quantity), self.figure(usual, "vjit", quantity))

    def save(self, path: Path) -> None:
        jobs = [{**job._asdict(), "scale": str(job.scale), "engines": engines} for job, engines in self.jobs.items()]
        path.write_text(json.dumps({"setting": self.setting, "jobs": jobs}, indent=1) + "\n")

    @staticmethod
    def load(paths: Iterable[Path]) -> "Results":
        results = Results()
        for path in paths:
            try:
                saved = json.loads(path.read_text())
                results.setting |= saved["setting"]
                for entry in saved["jobs"]:
                    job = Job(entry["suite"], entry["program"], Fraction(entry["scale"]))
                    results.jobs.setdefault(job, {}).update(entry["engines"])
            except (ValueError, KeyError, TypeError):
                raise Failure(f"{path} was not written by ./dev bench --save") from None
        return results


def ratio(above: Figure, below: Figure) -> Figure:
    if FAILED in (above, below):
        return FAILED
    if isinstance(above, str):
        return above
    return below if isinstance(below, str) else above / below if below else NOT_RUN


def summarise(figures: Sequence[Figure], summary: Callable[[list[float]], float] = geometric_mean) -> Figure:
    """A summary of only the programs that worked would flatter an engine, so one gap leaves none.

    The exception is a program that a peer cannot run. It is left out, and whoever shows the summary must say so.
    """
    figures = [figure for figure in figures if figure != UNABLE] or figures
    gaps = [figure for figure in figures if isinstance(figure, str)]
    return gaps[0] if gaps else summary([float(figure) for figure in figures]) if figures else NOT_RUN

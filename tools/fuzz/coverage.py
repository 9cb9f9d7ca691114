"""`./dev fuzz coverage`: the share of the lines of jit/ that generated programs reach."""

import json
import subprocess
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from build import build_variant
from fuzz.programs import Campaign
from project import ROOT, short_name

GOAL = 90

# No program can reach these: only tests read traces as text, and only a sanitizer build verifies them.
UNREACHABLE = ("jit/trace/parser.cpp", "jit/trace/verifier.cpp")


def read_counts(directory: Path) -> dict[str, dict[int, int]]:
    """How often each line ran, by file. A header's counts are added up over the sources that include it."""
    command = ["gcov", "--json-format", "--stdout", *map(str, directory.rglob("*.gcno"))]
    counts: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for report in subprocess.run(command, cwd=directory, capture_output=True, check=True).stdout.splitlines():
        for file in json.loads(report)["files"]:
            name = short_name((directory / file["file"]).resolve())
            if name.startswith("jit/"):
                for line in file["lines"]:
                    counts[name][line["line_number"]] += line["count"]
    return counts


def spans(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return " ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def measure_coverage(seeds: range, jobs: int) -> bool:
    directory = build_variant("coverage", ["-DVJIT_COVERAGE=ON"], "vjit")
    for stale in directory.rglob("*.gcda"):
        stale.unlink()
    is_clean = Campaign(directory / "vjit", ROOT / "build" / "findings").run(seeds, jobs)

    reached = total = uncounted = 0
    for name, lines in sorted(read_counts(directory).items()):
        if name in UNREACHABLE:
            uncounted += len(lines)
            continue
        missed = sorted(number for number, count in lines.items() if count == 0)
        reached += len(lines) - len(missed)
        total += len(lines)
        print(f"{name:32} {1 - len(missed) / len(lines):6.1%}  {spans(missed)}")
    print(f"{reached} of {total} lines, {reached / total:.1%}; "
          f"{reached / (total + uncounted):.1%} with {' and '.join(UNREACHABLE)}")
    return is_clean and reached * 100 >= GOAL * total

"""`./dev fuzz soak`: memory and code must stay flat while functions, classes and VMs come and go."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from build import build
from fuzz.engines import Oracle
from fuzz.generator import generate
from project import Failure

DRIVER = Path(__file__).parent / "native" / "churn.vp"
PROGRAMS = 60
FEWEST_PASSES = 80  # A quarter of them must outlast the warming up.
PROGRESS_SECONDS = 10

# What native/soak.cpp prints, and by how many bytes each may differ without having grown.
MEASURES = {"resident memory": 1 << 20, "machine code": 32 << 10, "heap": 256 << 10}


def write_programs(folder: Path) -> list[Path]:
    paths = []
    with Oracle() as oracle:
        for seed in range(1, PROGRAMS + 1):
            if oracle.run(source := generate(seed)):
                paths.append(folder / f"{seed}.vp")
                paths[-1].write_text(source)
    return paths


def take_samples(command: list[Path], seconds: int) -> list[list[int]]:
    samples: list[list[int]] = []
    start = last_report = time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        try:
            for line in process.stdout or ():
                samples.append([int(word) for word in line.split()])
                now = time.monotonic()
                if now > start + seconds and len(samples) >= FEWEST_PASSES:
                    return samples
                if now > last_report + PROGRESS_SECONDS:
                    last_report = now
                    sizes = ", ".join(f"{name} {size >> 10} KiB" for name, size in zip(MEASURES, samples[-1]))
                    print(f"pass {len(samples)}: {sizes}", file=sys.stderr)
        finally:
            process.kill()
    raise Failure(f"the soak stopped after {len(samples)} passes, with status {process.returncode}")


def early_and_late(sizes: list[int]) -> tuple[int, int]:
    """The medians of the second quarter and of the last. The first is for warming up."""
    quarter = len(sizes) // 4
    return statistics.median_low(sizes[quarter:2 * quarter]), statistics.median_low(sizes[-quarter:])


def soak(seconds: int) -> bool:
    binary = build("vjit_fuzz_soak") / "vjit_fuzz_soak"
    with tempfile.TemporaryDirectory() as folder:
        programs = write_programs(Path(folder))
        samples = take_samples([binary, DRIVER, *programs], seconds)
    print(f"{len(samples)} passes over {len(programs)} programs")
    is_flat = True
    for column, (name, slack) in enumerate(MEASURES.items()):
        early, late = early_and_late([sample[column] for sample in samples])
        has_grown = late > early + slack
        print(f"{name}: {early >> 10} KiB, then {late >> 10} KiB: {'GROWING' if has_grown else 'flat'}")
        is_flat &= not has_grown
    return is_flat

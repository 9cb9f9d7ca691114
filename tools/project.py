"""Where the project's files are, and what every command shares."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("runtime", "interp", "jit", "embed", "cli", "cmake", "tests", "tools", "examples", "bench")
CORES = len(os.sched_getaffinity(0))

# Debian's build is profile-guided. A python3 found on PATH may be slower, or another version.
CPYTHON = "/usr/bin/python3"

OPTIMIZER_PASSES = ("rewrite", "bounds", "guards", "pure", "heap", "virtuals", "peeling", "dead_code")


class Failure(Exception):
    """Stops a command with a message for the user and no traceback."""


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def find_files(*patterns: str, under: Iterable[str] = FOLDERS) -> list[Path]:
    return sorted({path for folder in under for pattern in patterns for path in (ROOT / folder).rglob(pattern)})


def cpp_files() -> list[Path]:
    return find_files("*.h", "*.cpp")


def short_name(path: Path) -> str:
    return str(path.relative_to(ROOT) if path.is_relative_to(ROOT) else path)

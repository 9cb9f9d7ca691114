"""Measures one run of a whole process."""

import os
import platform
import re
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from project import CORES

CPU_LIMIT_SECONDS = 300


@dataclass(frozen=True)
class Run:
    status: int
    stdout: bytes
    stderr: bytes
    cpu_seconds: float
    peak_mib: float


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def limit_cpu() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT_SECONDS, CPU_LIMIT_SECONDS))


def measure(command: Sequence[str]) -> Run:
    # A child's peak memory starts from its parent's, so the parent must be tiny: GNU time, not this process.
    # GNU time rounds CPU time to 10 ms, so that figure comes from our own accounting.
    with tempfile.NamedTemporaryFile() as report:
        before = children_cpu_seconds()
        done = subprocess.run(["/usr/bin/time", "--quiet", "--format=%M", f"--output={report.name}", *command],
                              stdin=subprocess.DEVNULL, capture_output=True, preexec_fn=limit_cpu)
        cpu_seconds = children_cpu_seconds() - before
        peak_kib = int(Path(report.name).read_text() or 0)
    return Run(done.returncode, done.stdout, done.stderr, cpu_seconds, peak_kib / 1024)


def wall_seconds(command: Sequence[str]) -> float:
    """Times a very short run, with no wrapper process or pipe to blur it."""
    discard_stdout = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(command[0], list(command), os.environ, file_actions=[discard_stdout]), 0)
    return time.perf_counter() - start


def describe_machine() -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{processor[1] if processor else platform.machine()}, {CORES} cores, {system}"

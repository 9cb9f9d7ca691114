"""Runs one program on CPython or on vjit."""

import contextlib
import json
import random
import resource
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from project import CPYTHON, OPTIMIZER_PASSES

Mode = tuple[str, ...]
INTERPRETER: Mode = ("--jit=off",)

MOST_BYTES = 2 << 30
ELAPSED_SECONDS = 300  # Only for a process that sleeps: the limit that counts is on CPU time.


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str

    @property
    def portable_output(self) -> str:
        """Without the lines that start with a tilde. They hold what only vjit's modes must agree on."""
        return "".join(line for line in self.output.splitlines(keepends=True) if not line.startswith("~"))

    @property
    def ending(self) -> str:
        if self.status == -signal.SIGXCPU:
            return "hang"
        return signal.Signals(-self.status).name if self.status < 0 else f"exit code {self.status}"


class Oracle:
    """One CPython process for many programs."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        command = [CPYTHON, "-E", "-S", "-B", str(Path(__file__).with_name("oracle.py"))]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self) -> "Oracle":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def run(self, source: str) -> Outcome | None:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(source), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            self.process.communicate()
            self.start()
            return None
        output = json.loads(answer)
        return None if output is None else Outcome(0, output, "")


@cache
def is_sanitized(vjit: Path) -> bool:
    return b"__asan_init" in vjit.read_bytes()


def run_vjit(vjit: Path, mode: Sequence[str], source: str, cpu_seconds: int = 5) -> Outcome:
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: cpu_seconds * (10 if is_sanitized(vjit) else 1)}
    if not is_sanitized(vjit):
        limits[resource.RLIMIT_DATA] = MOST_BYTES
    with subprocess.Popen([vjit, *mode, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          errors="replace", encoding="utf-8") as process:
        with contextlib.suppress(ProcessLookupError):  # It is waiting for its program, unless it refused the flags.
            for kind, most in limits.items():
                resource.prlimit(process.pid, kind, (most, most + 1))
        try:
            output, errors = process.communicate(source, timeout=ELAPSED_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            return Outcome(-signal.SIGXCPU, "", "")
    return Outcome(process.returncode, output, errors)


def modes_for(seed: int, with_host: bool = False) -> list[Mode]:
    """Two ways to run the JIT: as it ships but sooner, and with something switched off, limited or stressed."""
    chance = random.Random(f"modes {seed}")

    def thresholds() -> list[str]:
        return [f"--jit-param=threshold={chance.choice((1, 2, 3, 3, 5, 5, 9, 12))}",
                f"--jit-param=bridge_threshold={chance.choice((1, 2, 2, 3, 5))}"]

    oddities = [
        (0.35, "--stress=gc"),
        (0.25, "--stress=guards"),
        (0.35, "--jit-param=disable=" + ",".join(chance.sample(OPTIMIZER_PASSES, chance.choice((1, 1, 1, 2, 4))))),
        (0.2, f"--jit-param=trace_limit={chance.choice((20, 60, 200))}"),
        (0.2, f"--jit-param=retrace_limit={chance.choice((0, 1, 20))}"),
        (0.1, f"--jit-param=max_retrace_guards={chance.choice((0, 10))}"),
        (0.02, "--jit-dump=recorded,optimized,asm"),
    ]
    if not with_host:  # These are the command's own. A profiler must leave a program's output as it is.
        oddities += [(0.1, "--jit-report=/dev/null"), (0.04, "--profile"), (0.03, "--jit-log"), (0.03, "--gdb-frames")]
    return [tuple(thresholds()), (*thresholds(), *(flag for share, flag in oddities if chance.random() < share))]

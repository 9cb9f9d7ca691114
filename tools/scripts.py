"""Script tests: a .vp file must exit with 0 and print the .out file beside it, in every execution mode."""

import difflib
import itertools
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from project import CPYTHON, OPTIMIZER_PASSES, ROOT, Failure, find_files

TIMEOUT_SECONDS = 120
REPORTED_LINES = 12

SANITIZER_MODES = ("--jit=off", "--jit=eager", "--jit=eager --stress=gc")
COMMON_MODES = ("--jit=off", "--jit=on", "--jit=eager", "--jit=eager --stress=gc", "--jit=eager --stress=guards")
# Only the scripts written for the JIT loop long enough to be compiled at the default thresholds.
HOT_LOOP_MODES = ("--jit=on --stress=gc", "--jit=on --stress=guards",
                  *(f"--jit-param=disable={name}" for name in OPTIMIZER_PASSES))


def find_scripts() -> list[Path]:
    """A .vp file without a .out is a module that some test imports."""
    sources = find_files("*.vp", under=["tests/scripts", "examples"])
    return [source for source in sources if source.with_suffix(".out").exists()]


def modes_of(script: Path, sanitize: bool) -> Sequence[str]:
    if sanitize:
        return SANITIZER_MODES
    return COMMON_MODES + HOT_LOOP_MODES if script.is_relative_to(ROOT / "tests/scripts/jit") else COMMON_MODES


def run_script(command: Sequence[str], script: Path) -> subprocess.CompletedProcess[bytes]:
    # From the script's own folder, so that no output depends on where the project is checked out.
    return subprocess.run([*command, script.name], cwd=script.parent, stdin=subprocess.DEVNULL, capture_output=True,
                          timeout=TIMEOUT_SECONDS)


def lines_of(output: bytes) -> list[str]:
    return output.decode(errors="backslashreplace").split("\n")


def describe_exit(status: int, stderr: bytes) -> str:
    headline = f"killed: {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
    lines = lines_of(stderr.rstrip()) if stderr else []
    if len(lines) > 2 * REPORTED_LINES:  # A sanitizer's report opens with the cause; a traceback ends with it.
        lines[REPORTED_LINES:-REPORTED_LINES] = ["..."]
    return "\n".join([headline, *lines])


def describe_difference(expected: bytes, actual: bytes) -> str:
    difference = difflib.unified_diff(lines_of(expected), lines_of(actual), "expected", "actual", n=0, lineterm="")
    return "\n".join(["wrong output", *itertools.islice(difference, REPORTED_LINES)])


def find_fault(vjit: Path, script: Path, mode: str) -> str | None:
    try:
        done = run_script([str(vjit), *mode.split()], script)
    except subprocess.TimeoutExpired:
        return f"no answer in {TIMEOUT_SECONDS} s"
    if done.returncode:
        return describe_exit(done.returncode, done.stderr)
    expected = script.with_suffix(".out").read_bytes()
    return None if done.stdout == expected else describe_difference(expected, done.stdout)


def write_expected_output(script: Path) -> None:
    if script.suffix != ".vp" or not script.is_file():
        raise Failure(f"{script} is not a .vp file")
    try:
        done = run_script([CPYTHON, "-B", "-X", "utf8"], script.resolve())
    except subprocess.TimeoutExpired:
        raise Failure(f"{script} did not finish on CPython in {TIMEOUT_SECONDS} s") from None
    if done.returncode:
        raise Failure(f"{script} fails on CPython: {describe_exit(done.returncode, done.stderr)}")
    script.with_suffix(".out").write_bytes(done.stdout)
    print("wrote", script.with_suffix(".out"))

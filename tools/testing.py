"""Runs the C++, script and Python tests side by side and adds up their results."""

import os
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import packages
import scripts
from build import build, build_variant
from project import CORES, ROOT, Failure, find_files, short_name

SUITE_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Outcome:
    name: str
    passed: int
    failed: int
    report: str


def run_suite(command: Sequence[str]) -> tuple[bool, str]:
    """Returns whether a test program succeeded, and all that it printed."""
    try:
        done = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, errors="replace", timeout=SUITE_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return False, f"no answer in {SUITE_TIMEOUT_SECONDS} s"
    return done.returncode == 0, done.stdout


def total(pattern: str, output: str) -> int:
    return sum(int(number) for number in re.findall(pattern, output, re.MULTILINE))


def suite_outcome(source: Path, succeeded: bool, passed: int, failed: int, output: str) -> Outcome:
    # A suite that crashed before its summary, or ran nothing, must still count as a failure.
    return Outcome(short_name(source), passed, failed if succeeded and passed else max(failed, 1), output)


def run_cpp_tests(binary: Path, source: Path) -> Outcome:
    # A process for each source file, so that a crash hides no other file's results.
    succeeded, output = run_suite([str(binary), f"--source-file=*{short_name(source)}", "--no-intro"])
    passed = total(r"^\[doctest\] test cases:.* (\d+) passed", output)
    failed = total(r"^\[doctest\] test cases:.* (\d+) failed", output)
    return suite_outcome(source, succeeded, passed, failed, output)


def run_python_tests(source: Path) -> Outcome:
    succeeded, output = run_suite([sys.executable, "-m", "unittest", "discover", str(source.parent), source.name])
    failed = len(set(re.findall(r"^(?:FAIL|ERROR): (\S+ \S+)", output, re.MULTILINE)))
    skipped = total(r"^(?:OK|FAILED) \(.*skipped=(\d+)", output)
    passed = max(total(r"^Ran (\d+) test", output) - failed - skipped, 0)
    return suite_outcome(source, succeeded, passed, failed, output)


def run_script_test(vjit: Path, script: Path, mode: str) -> Outcome:
    fault = scripts.find_fault(vjit, script, mode)
    return Outcome(f"{short_name(script)} [{mode}]", int(fault is None), int(fault is not None), fault or "")


def run_job(job: Callable[[], Outcome]) -> Outcome:
    return job()


def run_all(jobs: Sequence[Callable[[], Outcome]]) -> bool:
    passed = failed = 0
    with ThreadPoolExecutor(CORES) as pool:
        for outcome in pool.map(run_job, jobs):
            passed += outcome.passed
            failed += outcome.failed
            if outcome.failed:
                print(f"FAIL {outcome.name}\n{textwrap.indent(outcome.report.rstrip(), '    ')}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return failed == 0


def test_threads() -> bool:
    binary = build_variant("threads", ["-DVJIT_SANITIZE_THREADS=ON"], "vjit_tests") / "vjit_tests"
    sources = find_files("*threads_test.cpp", under=["tests"])
    return run_all([partial(run_cpp_tests, binary, source) for source in sources])


def test(path_filter: str, sanitize: bool) -> bool:
    cpp_tests, python_tests, script_tests = (
        [path for path in paths if path_filter in short_name(path)]
        for paths in (find_files("*_test.cpp", under=["tests"]), find_files("*_test.py", under=["tests"]),
                      scripts.find_scripts()))
    package_tests = [path for path in python_tests if path.is_relative_to(ROOT / "tests/package")]
    if sanitize:  # Their hosts are built as a user would build them, without the sanitizers.
        python_tests, package_tests = [path for path in python_tests if path not in package_tests], []
    if not (cpp_tests or python_tests or script_tests):
        raise Failure(f"no test has {path_filter!r} in its path")

    packages.require(packages.BUILD + packages.MEASURE + packages.ORACLE + (packages.PACKAGING if package_tests else ()))
    if any(path.name in ("profile_test.py", "report_test.py") for path in python_tests):
        packages.require(packages.PROFILING)
    directory = build("vjit", *(["vjit_tests"] if cpp_tests else []),
                      *(["vjit_shared", "vjit_static"] if package_tests else []), sanitize=sanitize)
    vjit = directory / "vjit"
    os.environ["VJIT"] = str(vjit)
    if sanitize:
        os.environ["VJIT_SANITIZE"] = "1"
        os.environ.setdefault("UBSAN_OPTIONS", "print_stacktrace=1")

    return run_all([
        *(partial(run_cpp_tests, directory / "vjit_tests", source) for source in cpp_tests),
        *(partial(run_python_tests, source) for source in python_tests),
        *(partial(run_script_test, vjit, script, mode)
          for script in script_tests for mode in scripts.modes_of(script, sanitize)),
    ])

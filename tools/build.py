"""Configures and builds with CMake. Progress goes to stderr, which leaves stdout to the script being run."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import packages
from project import CORES, ROOT, Failure

# What Ninja prints even when everything is up to date.
IDLE_MESSAGES = ("Re-checking globbed directories", "no work to do")


def configure(directory: Path, options: Sequence[str]) -> None:
    if (directory / "build.ninja").exists() or (directory / "Makefile").exists():
        return
    command = ["cmake", "-S", str(ROOT), "-B", str(directory), *options]
    if not (directory / "CMakeCache.txt").exists():
        command += ["-G", "Ninja"]
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise Failure("CMake could not configure the build")


def build(*targets: str, sanitize: bool = False) -> Path:
    """Brings the targets up to date and returns the directory that holds them."""
    if sanitize:
        return build_variant("sanitize", ["-DVJIT_SANITIZE=ON"], *targets)
    return build_variant("", ["-DVJIT_SANITIZE=OFF"], *targets)


def build_variant(name: str, options: Sequence[str], *targets: str) -> Path:
    """The same in build-NAME/, configured with these CMake options."""
    packages.require(packages.BUILD)
    directory = ROOT / (f"build-{name}" if name else "build")
    configure(directory, options)
    command = ["cmake", "--build", str(directory), "--parallel", str(CORES), "--target", *targets]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, errors="replace") as process:
        for line in process.stdout or ():
            if not any(message in line for message in IDLE_MESSAGES):
                sys.stderr.write(line)
    if process.returncode:
        raise Failure("the build failed")
    return directory


def build_vjit() -> Path:
    return build("vjit") / "vjit"

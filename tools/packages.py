"""Installs the Debian packages that a command needs and the machine lacks."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence

from project import Failure

BUILD = ("g++", "binutils", "cmake", "ninja-build", "ccache", "libasmjit-dev", "libmimalloc-dev", "libgmp-dev",
         "libpcre2-dev", "libutf8proc-dev", "zlib1g-dev", "libedit-dev", "doctest-dev")
FORMAT = ("clang-format-19",)
EMBEDDING_PEERS = ("libluajit-5.1-dev", "python3-dev")
LINT = (*BUILD, *FORMAT, *EMBEDDING_PEERS, "clang-tidy-19", "pyflakes3", "mypy")
LIBFUZZER = ("clang-19", "libclang-rt-19-dev", "llvm-19")
PROFILING = ("chromium", "gdb", "linux-perf")
MEASURE = ("time",)
PACKAGING = ("gcc", "git", "pkgconf", "dpkg-dev", "file")
ORACLE = ("python3",)


def missing(packages: Sequence[str]) -> list[str]:
    query = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status}\n", *packages]
    states = subprocess.run(query, capture_output=True, text=True).stdout.splitlines()
    return [package for package in packages if f"{package} installed" not in states]


def require(packages: Sequence[str]) -> None:
    if not shutil.which("dpkg-query"):
        return  # Another distribution: CMake, or the failed command, names whatever is absent.
    needed = missing(packages)
    if not needed:
        return
    print("dev: installing missing packages:", *needed, file=sys.stderr)
    advice = f"as root, run: apt-get update && apt-get install {' '.join(needed)}"
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if as_root and not shutil.which("sudo"):
        raise Failure(f"sudo is not installed; {advice}")
    apt_get = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-y", "-qq"]
    # One unreachable source fails the update, yet the packages may still install from the others.
    subprocess.run([*apt_get, "update"], stdin=subprocess.DEVNULL, stdout=sys.stderr)
    install = [*apt_get, "install", "--no-install-recommends", *needed]
    if subprocess.run(install, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise Failure(f"could not install the packages; {advice}")

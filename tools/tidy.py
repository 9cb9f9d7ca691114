"""Runs clang-tidy on each C++ source, except those that have passed before with the same text and headers."""

import hashlib
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from includes import with_project_includes
from project import CORES, ROOT, find_files, short_name

CLANG_TIDY = "clang-tidy-19"
# Not the build's own flags: those are for g++, and would make linting wait for CMake.
FLAGS = ("-std=c++20", "-I.", "-Iembed/include", "-DASMJIT_STATIC", '-DVJIT_VERSION="0"',
         "-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS")
PASSES_DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vjit/clang-tidy"
START_OF_FINDING = re.compile(r"^(?=\S+:\d+:\d+: error: )", re.MULTILINE)


def fingerprint(settings: bytes, source: Path) -> str:
    digest = hashlib.sha256(settings)
    for path in with_project_includes(source):
        digest.update(b"\0".join([short_name(path).encode(), path.read_bytes(), b""]))
    return digest.hexdigest()


def findings_in(settings: bytes, source: Path) -> list[str]:
    record = PASSES_DIRECTORY / fingerprint(settings, source)
    if record.exists():
        return []
    done = subprocess.run([CLANG_TIDY, "--quiet", short_name(source), "--", *FLAGS], cwd=ROOT, capture_output=True,
                          errors="replace")
    if done.returncode:
        findings = [finding.rstrip() for finding in START_OF_FINDING.split(done.stdout) if finding.strip()]
        return findings or [f"{short_name(source)}: {CLANG_TIDY} failed\n{done.stderr}"]
    with suppress(OSError):  # A read-only home only makes the next run slower.
        record.parent.mkdir(parents=True, exist_ok=True)
        record.touch()
    return []


def check_tidy() -> list[str]:
    version = subprocess.run([CLANG_TIDY, "--version"], capture_output=True, check=True).stdout
    settings = version + (ROOT / ".clang-tidy").read_bytes() + " ".join(FLAGS).encode()
    with ThreadPoolExecutor(CORES) as pool:
        per_source = pool.map(partial(findings_in, settings), find_files("*.cpp"))
        # A mistake in a header is found once for each source that includes it.
        return list(dict.fromkeys(finding for findings in per_source for finding in findings))

"""The static checks. Each returns the problems that it found, and any problem fails the command."""

import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import packages
from layering import check_layering
from library_types import check_library_types
from project import ROOT, Failure, cpp_files, find_files, short_name
from tidy import check_tidy

CLANG_FORMAT = "clang-format-19"


def problems_from(command: Sequence[str], files: Sequence[Path]) -> list[str]:
    done = subprocess.run([*command, *map(short_name, files)], cwd=ROOT, stdin=subprocess.DEVNULL,
                          capture_output=True, errors="replace")
    if done.returncode == 0:
        return []
    return (done.stdout + done.stderr).splitlines() or [f"{command[0]} failed"]


def check_format() -> list[str]:
    problems = problems_from([CLANG_FORMAT, "--dry-run", "--Werror", "--ferror-limit=1"], cpp_files())
    return [*problems, "Run ./dev format to fix these."] if problems else []


def check_pyflakes() -> list[str]:
    sources = [path for path in find_files("*.py", "*.vp") if "invalid" not in path.relative_to(ROOT).parts]
    return problems_from(["pyflakes3"], sources)


def check_tool_types() -> list[str]:
    return problems_from(["mypy", "--no-error-summary"], find_files("*.py", under=["tools"]))


CHECKS: dict[str, Callable[[], list[str]]] = {
    "format": check_format,
    "layering": check_layering,
    "pyflakes": check_pyflakes,
    "tool-types": check_tool_types,
    "library-types": check_library_types,
    "tidy": check_tidy,
}


def lint(names: Sequence[str]) -> bool:
    for name in names:
        if name not in CHECKS:
            raise Failure(f"there is no check named {name!r}; choose from {', '.join(CHECKS)}")
    packages.require(packages.LINT)
    clean = True
    for name in names or CHECKS:
        problems = CHECKS[name]()
        print(*problems, f"{name}: {'FAILED' if problems else 'ok'}", sep="\n", flush=True)
        clean = clean and not problems
    return clean


def format_sources() -> bool:
    packages.require(packages.FORMAT)
    return subprocess.run([CLANG_FORMAT, "-i", *cpp_files()]).returncode == 0

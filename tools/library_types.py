"""Type-checks the library's Viper source with mypy, by way of .py copies."""

import re
import subprocess
import tempfile
from collections.abc import Container
from pathlib import Path

from project import ROOT, find_files, short_name

MYPY = ("mypy", "--config-file=", "--python-version=3.11", "--disallow-untyped-defs", "--disallow-incomplete-defs",
        "--ignore-missing-imports", "--allow-redefinition", "--no-error-summary",
        f"--cache-dir={ROOT / '.mypy_cache/library'}")


def hide_native_modules(text: str) -> str:
    """Renames imports such as `_random`, which mypy would take for CPython's private module of that name."""
    text = re.sub(r"^([ \t]*(?:from|import) )(_[a-z]\w* (?:import|as) )", r"\1native\2", text, flags=re.MULTILINE)
    return re.sub(r"^([ \t]*import )(_[a-z]\w*)", r"\1native\2 as \2", text, flags=re.MULTILINE)


def resolve_private_imports(text: str, copies: Container[str]) -> str:
    """An import that takes a private name from a module of the library means that module, not mypy's stub of it."""
    def redirect(statement: re.Match[str]) -> str:
        module, names = f"runtime__modules__{statement[1]}", statement[2]
        is_ours = f"{module}.py" in copies and re.search(r"\b_\w", names)
        return f"from {module} import {names}" if is_ours else statement[0]

    return re.sub(r"from ([a-z]\w*) import (\([^)]*\)|.*)", redirect, text)


def check_library_types() -> list[str]:
    # Flat names such as runtime__modules__os.py shadow none of the standard modules that mypy relies on.
    sources = {"__".join(source.relative_to(ROOT).with_suffix(".py").parts): source
               for source in find_files("*.vp", under=["runtime"])}
    if not sources:
        return []
    with tempfile.TemporaryDirectory() as directory:
        for copy, source in sources.items():
            Path(directory, copy).write_text(resolve_private_imports(hide_native_modules(source.read_text()), sources))
        done = subprocess.run([*MYPY, *sources], cwd=directory, capture_output=True, text=True)
    if done.returncode == 0:
        return []
    report = done.stdout + done.stderr
    for copy, source in sources.items():
        report = report.replace(copy, short_name(source))
    return report.splitlines() or ["mypy failed"]

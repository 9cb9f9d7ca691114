"""Reads the #include lines of C++ files."""

import re
from functools import cache
from pathlib import Path

from project import ROOT

SEARCH_PATH = (ROOT, ROOT / "embed/include")
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_names(text: str) -> list[tuple[int, str]]:
    """The line number and the name as written, for each include."""
    return [(number, match[1]) for number, line in enumerate(text.split("\n"), 1) if (match := INCLUDE.match(line))]


@cache
def direct_includes(source: Path) -> list[Path]:
    candidates = (folder / name for _, name in included_names(source.read_text())
                  for folder in (source.parent, *SEARCH_PATH))
    return [path.resolve() for path in candidates if path.is_file()]


def with_project_includes(source: Path) -> list[Path]:
    """The source and every project file that it includes, however indirectly."""
    found = [source]
    for path in found:
        found += [header for header in direct_includes(path) if header not in found]
    return found

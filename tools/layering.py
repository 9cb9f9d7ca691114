"""Checks that includes point one way: cli -> embed -> jit -> interp -> runtime."""

from includes import included_names
from project import find_files, short_name

LAYERS = ("runtime", "interp", "jit", "embed", "cli", "tests")  # Each may include those before it.


def layer_of(name: str) -> str:
    folder = name.partition("/")[0]
    return "embed" if folder == "vjit" else folder  # The public headers are in embed/include/vjit/.


def broken_rule(source: str, included: str) -> str | None:
    if ".." in included.split("/"):
        return "write includes from the repository root"
    if layer_of(included) == "asmjit" and not source.startswith("jit/backend/"):
        return "only jit/backend/ may include asmjit"
    own, other = layer_of(source), layer_of(included)
    if other in LAYERS and LAYERS.index(other) > LAYERS.index(own):
        return f"{own}/ may not include {other}/"
    return None


def check_layering() -> list[str]:
    return [f"{short_name(source)}:{line}: {included}: {rule}"
            for source in find_files("*.h", "*.cpp", under=LAYERS)
            for line, included in included_names(source.read_text())
            if (rule := broken_rule(short_name(source), included))]

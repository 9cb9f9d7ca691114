"""Compares the cost of crossing between a host and its scripts, and of a fresh VM, with LuaJIT and CPython."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import packages
from build import build
from project import ROOT, Failure
from tables import print_table

Figures = dict[tuple[str, str], float]  # By engine and case.

ENGINES = {"vjit": "vjit", "luajit-ffi": "LuaJIT FFI", "luajit": "LuaJIT C API", "cpython": "CPython"}
CASES = {
    "distance": "script calls hypot, ns",
    "add": "script calls x + y, ns",
    "field": "script updates a field, ns",
    "update": "host calls script, ns",
    "create": "fresh VM, µs",
    "memory": "fresh VM, KiB",
}
# A case, the peer that it is held against, and the ratio to stay under.
TARGETS = (("distance", "luajit-ffi", 1.5), ("add", "luajit-ffi", 1.5), ("distance", "luajit", 1), ("add", "luajit", 1),
           ("update", "luajit", 1), ("update", "cpython", 1), ("create", "luajit", 4))
MOST_KIBIBYTES = 256


def output_of(command: Sequence[str | Path]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise Failure(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def build_hosts() -> list[Path]:
    """All three link their engine as a shared library."""
    directory = build("vjit_shared")
    flags = {
        "vjit": [f"-I{ROOT}/embed/include", f"-L{directory}", f"-Wl,-rpath,{directory}", "-lvjit"],
        "luajit": ["-rdynamic", "-lluajit-5.1"],  # The FFI looks the host's functions up by name.
        "cpython": ["-lpython3.11"],
    }
    for name, libraries in flags.items():
        output_of(["g++", "-std=c++20", "-O2", "-DNDEBUG", ROOT / f"bench/embedding/{name}_host.cpp",
                   "-o", directory / f"{name}_host", *libraries])
    return [directory / f"{name}_host" for name in flags]


def measure_hosts(hosts: list[Path], runs: int) -> Figures:
    best: Figures = {}
    for host in hosts * runs:
        for line in output_of([host]).splitlines():
            engine, case, figure = line.split("\t")
            best[engine, case] = min(float(figure), best.get((engine, case), float("inf")))
    return best


def print_figures(figures: Figures, runs: int) -> None:
    rows = [[title, *(f"{figures[engine, case]:.1f}" if (engine, case) in figures else "" for engine in ENGINES)]
            for case, title in CASES.items()]
    print_table(f"Embedding, best of {runs} runs, CPU time", ["case", *ENGINES.values()], rows)

    checks = [(f"{CASES[case].rpartition(',')[0]}: vjit / {ENGINES[peer]}",
               figures["vjit", case] / figures[peer, case], limit) for case, peer, limit in TARGETS]
    checks.append((CASES["memory"], figures["vjit", "memory"], MOST_KIBIBYTES))
    print_table("Targets", ["figure", "measured", "under", "met"],
                [[title, f"{figure:.2f}", f"{limit:g}", "yes" if figure < limit else "NO"]
                 for title, figure, limit in checks])


def compare_embedding(runs: int) -> None:
    packages.require(packages.EMBEDDING_PEERS)
    print_figures(measure_hosts(build_hosts(), runs), runs)

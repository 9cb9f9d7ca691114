"""Compares what a one-line script costs on vjit and on LuaJIT."""

import shutil
import tempfile
from pathlib import Path
from statistics import median

from measure import measure, wall_seconds
from project import Failure
from scripts import describe_exit
from tables import print_table

SCRIPT = 'print("hello")\n'  # Both Viper and Lua.


def peak_mib(command: list[str]) -> float:
    run = measure(command)
    if run.status or run.stdout != b"hello\n":
        raise Failure(f"{command[0]} did not print hello: {describe_exit(run.status, run.stderr)}")
    return run.peak_mib


def compare_startup(vjit: Path, runs: int) -> None:
    engines = {"vjit": str(vjit), "luajit": shutil.which("luajit")}
    with tempfile.TemporaryDirectory() as directory:
        script = Path(directory, "hello.vp")
        script.write_text(SCRIPT)
        commands = {name: [path, str(script)] for name, path in engines.items() if path}
        peaks = {name: peak_mib(command) for name, command in commands.items()}
        rounds = [[1000 * wall_seconds(command) for command in commands.values()] for _ in range(runs)]

    figures = {name: (min(times), median(times), peaks[name]) for name, times in zip(commands, zip(*rounds))}
    rows = [[name, *(f"{figure:.2f}" for figure in row)] for name, row in figures.items()]
    if "luajit" in figures:
        rows.append(["vjit / luajit", *(f"{ours / theirs:.2f}x" for ours, theirs in zip(*figures.values()))])
    else:
        rows.append(["luajit", "missing", "missing", "missing"])
    print_table(f"A one-line script, {runs} runs, elapsed time", ["engine", "best ms", "median ms", "peak MiB"], rows)

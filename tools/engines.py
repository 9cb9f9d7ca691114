"""The programs that can run a benchmark: builds of vjit, and its peers."""

import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from project import CPYTHON, OPTIMIZER_PASSES, Failure


@dataclass(frozen=True)
class Engine:
    name: str
    command: Sequence[str]
    suffix: str = ".vp"  # Of the source that it runs: the program, or a twin.
    is_vjit: bool = False
    version_flag: str = "--version"

    def is_installed(self) -> bool:
        return shutil.which(self.command[0]) is not None

    def version(self) -> str:
        done = subprocess.run([self.command[0], self.version_flag], stdin=subprocess.DEVNULL, capture_output=True,
                              text=True)
        return " ".join(done.stdout.partition("Copyright")[0].split()).removesuffix(" --")

    def command_for(self, program: Path, scratch: Path) -> list[str]:
        """A C++ twin is compiled here, so that only running it is measured."""
        source = program.with_suffix(self.suffix)
        if self.suffix != ".cpp":
            return [*self.command, str(source)]
        binary = scratch / program.stem
        if subprocess.run([*self.command, source, "-o", binary]).returncode:
            raise Failure(f"{source} does not compile")
        return [str(binary)]


ORACLE = Engine("cpython", [CPYTHON])
PEERS = (ORACLE, Engine("pypy", ["pypy3"]), Engine("luajit", ["luajit"], ".lua", version_flag="-v"),
         Engine("node", ["node"], ".js"), Engine("c++", ["g++", "-std=c++20", "-O2"], ".cpp"))
NAMES = ("vjit", "vjit-off", *(peer.name for peer in PEERS))


def build_of_vjit(name: str, binary: Path, *flags: str) -> Engine:
    return Engine(name, [str(binary), *flags], is_vjit=True)


def select(vjit: Path, names: Sequence[str]) -> list[Engine]:
    engines = [build_of_vjit("vjit", vjit), build_of_vjit("vjit-off", vjit, "--jit=off"), *PEERS]
    return [engine for engine in engines if engine.name in names]


def two_builds(vjit: Path, other: Path) -> list[Engine]:
    return [build_of_vjit("vjit", vjit), build_of_vjit("other", other)]


def without_each_pass(vjit: Path) -> list[Engine]:
    return [build_of_vjit("vjit", vjit),
            *(build_of_vjit(f"no {name}", vjit, f"--jit-param=disable={name}") for name in OPTIMIZER_PASSES)]

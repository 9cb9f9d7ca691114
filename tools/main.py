"""The command line of ./dev."""

import argparse
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import bench
import lint
import packages
from build import build_vjit
from fuzz.command import add_subcommands, fuzz
from project import Failure, positive
from scripts import write_expected_output
from startup import compare_startup
from testing import test


def engine_names(text: str) -> list[str]:
    names = text.split(",")
    if not set(names) <= set(bench.ENGINE_NAMES):
        raise argparse.ArgumentTypeError(f"choose from {','.join(bench.ENGINE_NAMES)}")
    return names


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev", description="Build, run, test, check and measure vjit. "
                                     "Missing Debian packages are installed. The manual is docs/development.md.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands.add_parser("build", help="build build/vjit")
    commands.add_parser("run", help="build, then pass all the arguments to vjit: [flags] FILE [args]")

    command = commands.add_parser("test", help="build and run the tests")
    command.add_argument("filter", nargs="?", default="", help="run only the tests with this text in their path")
    command.add_argument("--sanitize", action="store_true", help="under ASan and UBSan, in build-sanitize/")

    command = commands.add_parser("expect", help="write each script's .out file with CPython")
    command.add_argument("scripts", nargs="+", type=Path, metavar="FILE")

    command = commands.add_parser("lint", help="run the static checks")
    command.add_argument("checks", nargs="*", metavar="CHECK", help=f"any of {', '.join(lint.CHECKS)} (default: all)")
    commands.add_parser("format", help="reformat the C++ files")

    add_subcommands(commands.add_parser("fuzz", help="run a fuzzer, or with none the slice that CI runs"))

    command = commands.add_parser("bench", help="compare vjit with CPython and PyPy")
    command.add_argument("names", nargs="*", metavar="NAME", help="suites or programs in bench/ (default: core)")
    command.add_argument("--runs", type=positive, metavar="N", help="keep the best of N (default: 3; --startup: 300)")
    command.add_argument("--vjit", type=Path, metavar="PATH", help="measure this binary and build nothing")
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("--only", type=engine_names, default=bench.ENGINE_NAMES, metavar="ENGINES",
                        help=f"some of {','.join(bench.ENGINE_NAMES)}")
    choice.add_argument("--passes", action="store_true", help="show the slowdown without each optimizer pass")
    choice.add_argument("--startup", action="store_true", help="compare a one-line script with luajit")
    return parser


def run_vjit(arguments: list[str]) -> NoReturn:
    vjit = build_vjit()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on.
    os.execv(vjit, [str(vjit), *arguments])


def run_benchmarks(options: argparse.Namespace) -> bool:
    programs = bench.select_programs(options.names)
    packages.require(packages.MEASURE)
    vjit = options.vjit.resolve() if options.vjit else build_vjit()
    if not (vjit.is_file() and os.access(vjit, os.X_OK)):
        raise Failure(f"{vjit} is not an executable file")
    if options.startup:
        compare_startup(vjit, options.runs or 300)
        return True
    if options.passes:
        return bench.compare_passes(vjit, programs, options.runs or 3)
    return bench.compare_engines(bench.select_engines(vjit, options.only), programs, options.runs or 3)


def run_command(arguments: list[str]) -> bool:
    if arguments[:1] == ["run"]:  # Before parsing, because the flags that follow belong to vjit.
        run_vjit(arguments[1:])
    options = make_parser().parse_args(arguments or ["--help"])
    match options.command:
        case "build":
            build_vjit()
        case "test":
            return test(options.filter, options.sanitize)
        case "expect":
            packages.require(packages.ORACLE)
            for script in options.scripts:
                write_expected_output(script)
        case "lint":
            return lint.lint(options.checks)
        case "format":
            return lint.format_sources()
        case "fuzz":
            return fuzz(options)
        case "bench":
            return run_benchmarks(options)
    return True


if __name__ == "__main__":
    try:
        sys.exit(0 if run_command(sys.argv[1:]) else 1)
    except (Failure, OSError) as failure:
        sys.exit(f"dev: {failure}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
